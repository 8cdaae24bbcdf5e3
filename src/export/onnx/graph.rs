//! Builds a graph step by step. Values inside it get names that no column has.

use prost::Message;

use super::proto::{Attribute, Graph, Node, Tensor, ValueInfo};

pub const ML_DOMAIN: &str = "ai.onnx.ml";

pub struct Builder {
    pub graph: Graph,
    /// About how long the nodes so far are once encoded.
    pub bytes: usize,
    prefix: String,
}

impl Builder {
    pub fn new(input: Vec<ValueInfo>, names: &[&str]) -> Self {
        let underscores = names.iter().map(|name| name.len() - name.trim_start_matches('_').len()).max();
        let prefix = "_".repeat(underscores.unwrap_or(0) + 1);
        Self { graph: Graph { name: "forest".into(), input, ..Graph::default() }, bytes: 0, prefix }
    }

    pub fn constant(&mut self, mut tensor: Tensor) -> String {
        tensor.name = format!("{}constant{}", self.prefix, self.graph.initializer.len());
        self.bytes += tensor.encoded_len();
        let name = tensor.name.clone();
        self.graph.initializer.push(tensor);
        name
    }

    /// Adds an operator, and returns the name of its first result.
    pub fn apply(&mut self, operator: &str, inputs: &[impl AsRef<str>], attribute: Vec<Attribute>) -> String {
        let name = format!("{}{operator}{}", self.prefix, self.graph.node.len());
        let unused = (operator == "TopK").then(|| format!("{name}places"));
        let node = Node {
            input: inputs.iter().map(|input| input.as_ref().to_owned()).collect(),
            output: [name.clone()].into_iter().chain(unused).collect(),
            op_type: operator.into(),
            attribute,
            domain: if matches!(operator, "TreeEnsemble" | "LabelEncoder") { ML_DOMAIN } else { "" }.into(),
        };
        self.bytes += node.encoded_len();
        self.graph.node.push(node);
        name
    }

    /// Adds an operator whose second input is a constant.
    pub fn with(&mut self, operator: &str, input: &str, constant: Tensor, attribute: Vec<Attribute>) -> String {
        let constant = self.constant(constant);
        self.apply(operator, &[input, &constant], attribute)
    }

    /// Sets matrices side by side.
    pub fn concat(&mut self, inputs: &[String]) -> String {
        self.apply("Concat", inputs, vec![Attribute::of_int("axis", 1)])
    }

    /// Makes `value` an output of the graph.
    pub fn output(&mut self, value: &str, name: &str, elem_type: i32, width: Option<usize>) {
        self.apply("Identity", &[value], Vec::new());
        self.graph.node.last_mut().expect("a node was just added").output = vec![name.into()];
        self.graph.output.push(ValueInfo::per_row(name, elem_type, width));
    }
}
