//! Any bytes as a model. One that loads must predict without a panic, and survive being saved.

#![no_main]

use rforest::internals::dataset::{Feature, Features};
use rforest::internals::model::{Ask, Model};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::from_bytes(bytes) else { return };
    let feature = |levels: Option<usize>| match levels {
        Some(levels) => Feature::category(vec![0.0, (levels - 1) as f64, f64::NAN, 0.0], levels),
        None => Feature::number(vec![1.5, f64::NEG_INFINITY, f64::NAN, f64::INFINITY]),
    };
    let features = Features::new(model.schema().feature_levels().into_iter().map(feature).collect());
    for (interval, quantiles) in [(None, vec![]), (Some(0.9), vec![]), (None, vec![0.0, 0.5, 1.0])] {
        if let Ok(predictor) = model.predictor(&Ask { interval, quantiles, ..Ask::default() }) {
            assert_eq!(predictor.predict(&features, 0..features.rows()).points.len(), features.rows());
            predictor.oob_evaluation();
        }
    }

    let mut saved = Vec::new();
    model.write_json(&mut saved).expect("writing to memory cannot fail");
    Model::from_bytes(&saved).expect("a saved model loads");
});
