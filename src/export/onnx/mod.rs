//! A model as an ONNX graph that predicts what the model does, in double precision; docs/export.md describes it.
//!
//! `TreeEnsemble` only adds up leaves. The mean, median, calibration and label follow as ordinary operators, because
//! the classifier operator works in single precision and picks the wrong one of two classes.

mod dates;
mod ensemble;
mod graph;
mod inputs;
mod proto;

use prost::Message;

use crate::forest::{Combine, Forest, Tree};
use crate::model::Model;
use crate::table::quoted;
use crate::uncertainty::Calibration;
use ensemble::Ensemble;
use graph::Builder;
use inputs::{Columns, Inputs};
use proto::{Attribute, DOUBLE, Entry, INT64, OperatorSet, STRING, Tensor};

/// ONNX Runtime recurses on depth, and overflows its stack somewhere past this.
pub const MOST_DEPTH: usize = 2000;
/// Protocol Buffers readers refuse more.
const MOST_BYTES: usize = i32::MAX as usize;
/// A split, with the leaf that comes with it, takes at least this much.
const SPLIT_BYTES: usize = 24;
/// Trees share an operator until their level orders add this many columns, which bounds the memory per row.
const MOST_EXTRA_COLUMNS: usize = 256;

const PREDICTION: &str = "prediction";
const PROBABILITIES: &str = "probabilities";

/// Why a graph would not predict what the model does.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// This column holds free text.
    #[error("column {} holds free text, which ONNX cannot split into the same words", quoted(.0))]
    Text(String),
    /// This column is named like an output.
    #[error("column {} has the name of one of the graph's outputs; rename it and train again", quoted(.0))]
    Name(String),
    /// A tree is this deep.
    #[error("a tree is {0} deep, and ONNX Runtime is only safe up to {MOST_DEPTH}")]
    Deep(usize),
    /// There is more than one prediction for each row.
    #[error("a graph gives one prediction, and this model has several targets")]
    Several,
    /// The file would pass 2 GiB.
    #[error("an ONNX file holds at most 2 GiB, and this one would be larger")]
    Large,
}

/// The bytes of an ONNX file that predicts what `model` does; for survival, its risk.
pub fn to_bytes(model: &Model) -> Result<Vec<u8>, Refusal> {
    let model = &*model.single(None).ok().filter(|_| model.schema().several().is_empty()).ok_or(Refusal::Several)?;
    check(model)?;
    let (mut builder, inputs) = Inputs::declare(model.schema());
    let mut parts = Vec::new();
    for (group, trees) in model.forest.group_ranges() {
        let answer = combine(&mut builder, &inputs, &model.forest, &model.forest.trees[trees])?;
        parts.push(builder.with("Mul", &answer, Tensor::doubles(&[group.weight]), Vec::new()));
    }
    let mut answer = builder.apply("Sum", &parts, Vec::new());
    if let Some([least, most]) = model.header.link.range {
        answer = builder.with("Max", &answer, Tensor::doubles(&[least]), Vec::new());
        answer = builder.with("Min", &answer, Tensor::doubles(&[most]), Vec::new());
    }
    if model.header.link.log_target {
        answer = builder.apply("Exp", &[answer], Vec::new());
        answer = builder.with("Sub", &answer, Tensor::doubles(&[1.0]), Vec::new());
    }
    if model.header.link.isolation {
        answer = builder.with("Mul", &answer, Tensor::doubles(&[-std::f64::consts::LN_2]), Vec::new());
        answer = builder.apply("Exp", &[answer], Vec::new());
    }
    let mut metadata_props = vec![Entry { key: "target".into(), value: model.schema().target_name().into() }];
    match model.schema().classes() {
        Some(classes) => {
            classify(&mut builder, model, classes, &answer);
            metadata_props.push(Entry { key: "classes".into(), value: serde_json::json!(classes).to_string() });
            if let Some((positive, threshold)) = model.header.threshold() {
                let entries = [("positive", classes[positive].clone()), ("threshold", threshold.to_string())];
                metadata_props.extend(entries.map(|(key, value)| Entry { key: key.into(), value }));
            }
        }
        None => {
            let number = builder.with("Squeeze", &answer, Tensor::ints(&[1]), Vec::new());
            builder.output(&number, PREDICTION, DOUBLE, None);
        }
    }
    // The releases of ONNX 1.16, which brought `TreeEnsemble`.
    let versions = [("", 21), (graph::ML_DOMAIN, 5)];
    let file = proto::Model {
        ir_version: 10,
        producer_name: env!("CARGO_PKG_NAME").into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: builder.graph,
        opset_import: versions.map(|(domain, version)| OperatorSet { domain: domain.into(), version }).into(),
        metadata_props,
    };
    if file.encoded_len() > MOST_BYTES { Err(Refusal::Large) } else { Ok(file.encode_to_vec()) }
}

fn check(model: &Model) -> Result<(), Refusal> {
    for column in model.schema().columns() {
        if column.kind.words().is_some() {
            return Err(Refusal::Text(column.name.clone()));
        }
        if column.name == PREDICTION || (column.name == PROBABILITIES && model.schema().classes().is_some()) {
            return Err(Refusal::Name(column.name.clone()));
        }
    }
    match model.forest.trees.iter().map(|tree| tree.shape.depth()).max() {
        Some(depth) if depth > MOST_DEPTH => Err(Refusal::Deep(depth)),
        _ if model.forest.node_count() / 2 * SPLIT_BYTES > MOST_BYTES => Err(Refusal::Large),
        _ => Ok(()),
    }
}

/// The answer of one group of `trees`, as a matrix with a column for each class, or one for the number.
fn combine(builder: &mut Builder, inputs: &Inputs, forest: &Forest, trees: &[Tree]) -> Result<String, Refusal> {
    let (mut rest, mut groups) = (trees, Vec::new());
    let keeps_trees_apart = forest.combine == Combine::Median;
    while !rest.is_empty() {
        let (mut columns, mut count) = (Columns::default(), 0);
        while count < rest.len() && columns.extra() < MOST_EXTRA_COLUMNS {
            columns.add(&rest[count].shape);
            count += 1;
        }
        let mut ensemble = Ensemble::default();
        for (index, tree) in rest[..count].iter().enumerate() {
            let places = columns.places(&tree.shape);
            ensemble.add(tree, forest.combine, if keeps_trees_apart { index } else { 0 }, |feature| places[&feature]);
            if builder.bytes + ensemble.splits() * SPLIT_BYTES > MOST_BYTES {
                return Err(Refusal::Large);
            }
        }
        let outputs = if keeps_trees_apart { count } else { forest.output.width() };
        let matrix = inputs.matrix(builder, &columns);
        groups.push(builder.apply("TreeEnsemble", &[matrix], ensemble.into_attributes(outputs)));
        rest = &rest[count..];
    }

    let trees = trees.len() as i64;
    if keeps_trees_apart {
        let values = builder.concat(&groups);
        let smallest =
            builder.with("TopK", &values, Tensor::ints(&[trees / 2 + 1]), vec![Attribute::of_int("largest", 0)]);
        let middle = Tensor::ints(&[(trees - 1) / 2, trees / 2]);
        let middle = builder.with("Gather", &smallest, middle, vec![Attribute::of_int("axis", 1)]);
        return Ok(builder.with("ReduceMean", &middle, Tensor::ints(&[1]), Vec::new()));
    }
    let sum = builder.apply("Sum", &groups, Vec::new());
    Ok(builder.with("Div", &sum, Tensor::doubles(&[trees as f64]), Vec::new()))
}

fn classify(builder: &mut Builder, model: &Model, classes: &[String], shares: &str) {
    let probabilities = match &model.header.link.calibration {
        Some(Calibration { slope, offsets }) => {
            let floored = builder.with("Add", shares, Tensor::doubles(&[Calibration::SHARE_FLOOR]), Vec::new());
            let logs = builder.apply("Log", &[floored], Vec::new());
            let scaled = builder.with("Mul", &logs, Tensor::doubles(&[*slope]), Vec::new());
            let shifted = builder.with("Add", &scaled, Tensor::doubles(offsets), Vec::new());
            builder.apply("Softmax", &[shifted], Vec::new())
        }
        None => shares.to_owned(),
    };
    let (axis, mut names) = (Attribute::of_int("axis", 1), classes.to_vec());
    let winner = match model.header.threshold() {
        Some((positive, threshold)) => {
            names.swap(positive, 1);
            let column = builder.with("Gather", &probabilities, Tensor::ints(&[positive as i64]), vec![axis]);
            let own = builder.with("Squeeze", &column, Tensor::ints(&[1]), Vec::new());
            let is_positive = builder.with("GreaterOrEqual", &own, Tensor::doubles(&[threshold]), Vec::new());
            builder.apply("Cast", &[is_positive], vec![Attribute::of_int("to", INT64.into())])
        }
        None => {
            let votes = if model.header.recipe.settings.balance { shares } else { &probabilities };
            builder.apply("ArgMax", &[votes], vec![axis, Attribute::of_int("keepdims", 0)])
        }
    };
    let names = builder.constant(Tensor::strings(&names));
    let label = builder.apply("Gather", &[names, winner], Vec::new());
    builder.output(&label, PREDICTION, STRING, None);
    builder.output(&probabilities, PROBABILITIES, DOUBLE, Some(classes.len()));
}
