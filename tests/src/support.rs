//! Simulated data, tiny models, and a way to run the program.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use ferulic_answers::{Answer, Subject};
use ferulic_classifier::DeviceChoice;
use ferulic_pipeline::{Block, Pipeline, ScoringOptions, Session};
use ferulic_spectra::Dataset;
use ferulic_training::{Settings, Trainer};
use ferulic_uncertainty::{Method, UncertaintyResult};
use ndarray::{Array2, ArrayView2};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const WIDTH: usize = 24;
pub const MLP: &str = "network = { kind = 'mlp', hidden = [16, 8], dropout = 0.2 }\n";
pub const CNN: &str = "network = { kind = 'cnn', channels = [3, 4], kernel = 3, dense = 6 }\n";
pub const RESNET: &str =
    "network = { kind = 'resnet', stem_channels = 3, channels = [4, 6], blocks = 1, kernel = 3 }\n";
pub const TRANSFORMER: &str = "network = { kind = 'transformer', patch = 5, width = 8, depth = 2, heads = 2, feed_forward = 12, dense = 6, pooling = 'class-token', attention_dropout = 0.1, layer_scale = 0.5 }\n";
pub const FORMAT_1_MODELS: [&str; 5] = ["spectra", "mlp", "cnn", "resnet", "imported"];
pub const BRIEF: &str = "training = { epochs = 6, learning_rate = 0.01 }\n";

/// Simulated features with `counts[c]` rows of class `c`, which has a peak of `height` in bin
/// `3 + 6c`, over noise of deviation 1.
pub fn simulated(counts: &[usize], height: f32, seed: u64) -> Dataset {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let classes: Vec<usize> = counts
        .iter()
        .enumerate()
        .flat_map(|(class, &count)| vec![class; count])
        .collect();
    let features = Array2::from_shape_fn((classes.len(), WIDTH), |(row, bin)| {
        let peak = if bin == 3 + 6 * classes[row] {
            height
        } else {
            0.0
        };
        5.0 + peak + random.sample::<f32, _>(rand_distr::StandardNormal)
    });
    Dataset::new(
        features,
        classes
            .iter()
            .map(|&class| ["a", "b", "c", "d"][class].into())
            .collect(),
    )
    .unwrap()
}

pub fn noise(random: &mut ChaCha8Rng) -> f32 {
    random.sample(rand_distr::StandardNormal)
}

/// Each row of `data` so many times under ids of its own, with this much noise added to each copy.
pub fn replicated(data: &Dataset, times: usize, deviation: f32, seed: u64) -> Dataset {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let copies = data.subset(
        &(0..times * data.len())
            .map(|row| row / times)
            .collect::<Vec<_>>(),
    );
    let features = copies
        .features()
        .mapv(|value| value + deviation * noise(random));
    Dataset::new(features, copies.labels().to_vec()).unwrap()
}

pub fn trainer(toml: &[&str]) -> Trainer {
    Trainer::new(Settings::from_toml(&toml.concat()).unwrap())
        .unwrap()
        .with_device(DeviceChoice::Cpu)
}

pub fn train(toml: &[&str], dataset: &Dataset) -> Pipeline {
    trainer(toml).fit(dataset).unwrap()
}

pub fn options(method: Option<Method>) -> ScoringOptions {
    let mut options = ScoringOptions::default();
    options.method = method;
    options
}

pub fn score(model: &Pipeline, method: Method, features: ArrayView2<f32>) -> UncertaintyResult {
    model
        .estimator(0, &options(Some(method)))
        .unwrap()
        .predict_with_uncertainty(features)
        .unwrap()
}

pub fn answers(
    model: &Pipeline,
    options: &ScoringOptions,
    features: ArrayView2<f32>,
) -> ferulic_pipeline::Result<Vec<Answer>> {
    let subjects = (0..features.nrows())
        .map(|row| Subject::new(row.to_string()))
        .collect();
    let (mut session, mut answers) = (Session::new(model, options)?, Vec::new());
    let take = &mut |block: Block| {
        answers.extend(block.answers);
        Ok::<_, ferulic_pipeline::Error>(())
    };
    session.add(subjects, features, take)?;
    session.finish(take)?;
    Ok(answers)
}

pub fn evaluate(model: &Pipeline, dataset: &Dataset) -> ferulic_statistics::Evaluation {
    let mut session = Session::new(model, &options(None)).unwrap();
    let (targets, _) = session.assess(dataset, dataset.groups()).unwrap();
    targets[0].metrics(None).unwrap().evaluation
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
pub fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
    what: impl std::fmt::Debug,
) {
    let (found, expected): (Vec<_>, Vec<_>) =
        (found.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(found.len(), expected.len(), "{what:?}");
    for (found, expected) in found.into_iter().zip(expected) {
        assert!(
            (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "{what:?}: {found} against {expected}"
        );
    }
}

/// Every number and set of two results agrees.
#[track_caller]
pub fn assert_same_answers(
    found: &UncertaintyResult,
    expected: &UncertaintyResult,
    tolerance: f64,
    what: impl std::fmt::Debug,
) {
    let numbers = |result: &UncertaintyResult| -> Vec<f64> {
        let optional = [&result.epistemic, &result.aleatoric]
            .into_iter()
            .flatten()
            .flatten();
        result
            .proba_mean
            .iter()
            .chain(&result.uncertainty)
            .chain(optional)
            .copied()
            .collect()
    };
    assert_close(&numbers(found), &numbers(expected), tolerance, &what);
    assert_eq!(found.sets, expected.sets, "{what:?}");
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

/// A table with ids, labels, groups of three rows and features.
pub fn table(dataset: &Dataset, id_prefix: &str) -> String {
    let mut text =
        (0..dataset.features().ncols()).fold("id,label,patient".to_owned(), |text, bin| {
            format!("{text},bin{bin}")
        }) + "\n";
    for (row, features) in dataset.features().rows().into_iter().enumerate() {
        write!(
            text,
            "{id_prefix}{row},{},{id_prefix}-p{}",
            dataset.labels()[row],
            row / 3
        )
        .unwrap();
        features
            .iter()
            .for_each(|value| write!(text, ",{value}").unwrap());
        text.push('\n');
    }
    text
}

/// A table with ids, a column for each target, and features.
pub fn panel_table(dataset: &Dataset) -> String {
    let names = dataset
        .targets()
        .iter()
        .flat_map(|target| target.name())
        .map(String::from);
    let bins = (0..dataset.features().ncols()).map(|bin| format!("bin{bin}"));
    let mut text = format!("id,{}\n", Vec::from_iter(names.chain(bins)).join(","));
    for (row, features) in dataset.features().rows().into_iter().enumerate() {
        let labels = dataset
            .targets()
            .iter()
            .map(|target| target.labels()[row].clone());
        let cells = Vec::from_iter(labels.chain(features.iter().map(f32::to_string)));
        writeln!(text, "{},{}", dataset.ids()[row], cells.join(",")).unwrap();
    }
    text
}

#[track_caller]
pub fn number(value: &serde_json::Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

/// A temporary folder in which the program runs.
pub struct Folder(tempfile::TempDir);

/// What one run of the program gave.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `train.csv`, `test.csv`, `tiny.toml`, and `m.ferulic` trained from them with `flags`.
    pub fn with_model(flags: &str) -> Self {
        let folder = Self::new();
        folder.write("train.csv", table(&simulated(&[120, 120], 2.5, 1), "train"));
        folder.write("test.csv", table(&simulated(&[90, 90], 2.5, 2), "test"));
        folder.write("tiny.toml", [MLP, BRIEF].concat());
        folder.ok(&format!(
            "train train.csv --label label --model tiny.toml --out m.ferulic {flags}"
        ));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The program, with `line` split at spaces as its arguments and `{}` standing for `paths`.
    pub fn command(&self, line: &str, paths: &[&Path]) -> Command {
        let tests = std::env::current_exe().unwrap();
        let program = tests
            .parent()
            .unwrap()
            .with_file_name(format!("ferulic{}", std::env::consts::EXE_SUFFIX));
        let (mut command, mut paths) = (Command::new(program), paths.iter());
        for word in line.split_whitespace() {
            command.arg(if word == "{}" {
                paths.next().unwrap()
            } else {
                Path::new(word)
            });
        }
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(self.command(line, &[]))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        self.ok_on(line, &[])
    }

    #[track_caller]
    pub fn ok_on(&self, line: &str, paths: &[&Path]) -> Run {
        let run = Run::of(self.command(line, paths));
        assert_eq!(run.code, 0, "{line}: {}", run.err);
        run
    }

    /// Checks the exit code, and that the message holds each of `words`.
    #[track_caller]
    pub fn fails(&self, line: &str, code: i32, words: &[&str]) {
        let run = self.run(line);
        assert!(
            run.code == code && words.iter().all(|word| run.err.contains(word)),
            "{line}: {} {}",
            run.code,
            run.err
        );
    }
}

impl Run {
    pub fn of(mut command: Command) -> Self {
        let output = command
            .output()
            .expect("`cargo test --workspace` builds the program");
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap_or(-1),
            out,
            err,
        }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }

    pub fn rows(&self) -> Vec<HashMap<String, String>> {
        rows_of(&self.out)
    }
}

pub fn rows_of(csv: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}
