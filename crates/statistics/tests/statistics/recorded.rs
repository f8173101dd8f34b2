//! The peers' results, as `fixtures/peers.py` recorded them.

use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::simulation::Answers;

pub fn fixture() -> Value {
    serde_json::from_str(include_str!("fixtures/peers.json")).unwrap()
}

pub fn field<T: DeserializeOwned>(case: &Value, name: &str) -> T {
    T::deserialize(&case[name]).unwrap()
}

pub fn answers(case: &Value) -> Answers {
    let counts: Vec<Vec<f64>> = field(case, "counts");
    let resolution: f64 = counts[0].iter().sum();
    let probabilities = Array2::from_shape_fn((counts.len(), counts[0].len()), |(row, class)| {
        counts[row][class] / resolution
    });
    Answers::new(probabilities, field(case, "labels"))
}
