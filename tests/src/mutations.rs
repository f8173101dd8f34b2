//! A model file whose checksum is right but whose content is wrong, and damaged files to import,
//! give an error or finite answers, and never a panic.

use ferulic_fuzz::Case;
use ferulic_pipeline::Pipeline;
use ndarray::Array2;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

/// Every value below `value`, as a JSON pointer.
fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Object(entries) => {
            entries
                .iter()
                .for_each(|(key, inner)| pointers(inner, format!("{path}/{key}"), found));
        }
        // The first few stand for the rest.
        Value::Array(items) => {
            (0..3)
                .zip(items)
                .for_each(|(index, inner)| pointers(inner, format!("{path}/{index}"), found));
        }
        _ => {}
    }
    found.push(path);
}

fn change_one_value(document: &mut Value, case: &mut Case) {
    let mut found = Vec::new();
    pointers(document, String::new(), &mut found);
    let other = document
        .pointer(case.pick(&found).as_str())
        .unwrap()
        .clone();
    let value = document.pointer_mut(case.pick(&found).as_str()).unwrap();
    let numbers = json!([
        0,
        1,
        2,
        3,
        7,
        -1,
        0.5,
        1e-320,
        1e300,
        100_000,
        4_294_967_296_u64,
        u64::MAX
    ]);
    match (value, case.below(4)) {
        (Value::Array(items), 0) => drop(items.pop()),
        (Value::Array(items), 1) => items.extend(items.first().cloned()),
        (Value::Array(items), 2) => items.reverse(),
        (Value::Bool(flag), _) => *flag = !*flag,
        (value @ (Value::Number(_) | Value::Null), _) => {
            *value = case.pick(numbers.as_array().unwrap()).clone()
        }
        (value, 0) => *value = Value::Null,
        (value, _) => *value = other,
    }
}

/// The file with a changed setting, shape or number, under a checksum that hides it.
fn forged(file: &[u8], case: &mut Case) -> Vec<u8> {
    let length = u64::from_le_bytes(file[..8].try_into().unwrap()) as usize;
    let mut header: Value = serde_json::from_slice(&file[8..8 + length]).unwrap();
    let mut data = file[8 + length..].to_vec();
    let entry = header
        .as_object_mut()
        .unwrap()
        .remove("__metadata__")
        .unwrap();
    let mut metadata: Value = serde_json::from_str(entry["ferulic"].as_str().unwrap()).unwrap();
    for _ in 0..=case.below(2) {
        let names: Vec<String> = header.as_object().unwrap().keys().cloned().collect();
        let name = case.pick(&names);
        match case.below(8) {
            0 => header[name]["shape"].as_array_mut().unwrap().reverse(),
            1 => {
                let (tensors, other) = (header.as_object_mut().unwrap(), case.pick(&names));
                let replaced = tensors
                    .insert(other.clone(), tensors[name].clone())
                    .unwrap();
                tensors.insert(name.clone(), replaced);
            }
            2..4 => {
                let [start, end] = [0, 1]
                    .map(|side| header[name]["data_offsets"][side].as_u64().unwrap() as usize);
                let words = [
                    0,
                    5,
                    1 << 31,
                    u64::MAX,
                    f64::MAX.to_bits(),
                    (-1f64).to_bits(),
                    0x7f00_0000_7f00_0000,
                ];
                if end - start >= 8 {
                    let at = start + 8 * case.below((end - start) / 8);
                    data[at..at + 8].copy_from_slice(&case.pick(&words).to_le_bytes());
                }
            }
            _ => change_one_value(&mut metadata["model"], case),
        }
    }
    let mut with_checksum = |digits: String| {
        metadata["checksum"] = format!("sha256:{digits}").into();
        header["__metadata__"] = json!({ "ferulic": metadata.to_string() });
        let header = header.to_string();
        [
            &(header.len() as u64).to_le_bytes(),
            header.as_bytes(),
            &data,
        ]
        .concat()
    };
    let digest = Sha256::digest(with_checksum("0".repeat(64)));
    with_checksum(digest.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn assert_usable(model: &Pipeline) {
    let _ = model.describe().map(|description| description.to_string());
    let shape = (2, model.classifier().width());
    let features = Array2::from_shape_fn(shape, |(row, bin)| (1 + (row + bin) % 7) as f32);
    for method in model.methods().into_iter().map(Some).chain([None]) {
        let answers = answers(model, &options(method), features.view()).unwrap_or_default();
        for estimate in answers.into_iter().filter_map(|answer| answer.estimate) {
            let mut numbers = estimate.probabilities.iter().chain([&estimate.uncertainty]);
            assert!(numbers.all(|number| number.is_finite()), "{method:?}");
        }
    }
}

#[test]
fn fuzz_the_model_file() {
    let files = FORMAT_1_MODELS
        .map(|name| std::fs::read(fixture(&format!("format-1/{name}.ferulic"))).unwrap());
    let upgraded = files
        .each_ref()
        .map(|bytes| Pipeline::from_bytes(bytes).unwrap().to_bytes().unwrap());
    let files = [files, upgraded].concat();
    let opened = std::cell::Cell::new(0);
    ferulic_fuzz::run(300, |case| {
        let file = case.pick(&files);
        if let Ok(model) = Pipeline::from_bytes(&forged(file, case)) {
            opened.set(opened.get() + 1);
            assert_usable(&model);
        }
    });
    assert!(opened.get() > 0, "no forgery got past the checksum");
}

#[test]
fn fuzz_import() {
    let folder = Folder::new();
    ferulic_fuzz::run(60, |case| {
        let name = case.pick(&["mlp", "cnn", "resnet", "transformer"]);
        let [sidecar, mut weights] = ["json", "pt"]
            .map(|kind| std::fs::read(fixture(&format!("maldideepkit/{name}.{kind}"))).unwrap());
        let mut sidecar: Value = serde_json::from_slice(&sidecar).unwrap();
        match case.below(3) {
            0 => weights = case.damage(&weights),
            1 => {
                // The pickle comes first in the archive.
                let place = case.below(weights.len() / 4);
                weights[place] = case.below(256) as u8;
            }
            _ => change_one_value(&mut sidecar, case),
        }
        folder.write("model.json", sidecar.to_string());
        folder.write("model.pt", weights);
        if let Ok(model) = Pipeline::import_maldideepkit(folder.path("model.json"), None) {
            assert_usable(&model);
        }
    });
}
