//! Tables of probabilities, as their owners save them.

mod columns;
mod joins;
mod panels;
mod public_data;

use std::path::PathBuf;

use ferulic_given::{GivenOptions, Result, Unlabelled};
use ferulic_labels::{LabelOptions, Labelled};

/// A folder of made-up files, and the options to read them with.
struct Call {
    folder: tempfile::TempDir,
    given: GivenOptions,
    options: LabelOptions,
}

impl Call {
    /// With the labels in these columns.
    fn new(labels: &str) -> Self {
        let mut options = LabelOptions::default();
        options.labels = strings(labels);
        Self {
            folder: tempfile::tempdir().unwrap(),
            given: GivenOptions::default(),
            options,
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn only(self, condition: &str) -> Self {
        self.with(|call| call.options.filters.push(condition.parse().unwrap()))
    }

    fn long(self) -> Self {
        self.with(|call| call.options.target_column = Some("drug".into()))
    }

    fn sheet(self, contents: &str) -> Self {
        self.with(|call| call.options.sheet = Some(call.write("sheet.csv", contents)))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path
    }

    fn load_files(&self, paths: &[PathBuf]) -> Result<Labelled> {
        ferulic_given::load(paths, &self.given, &self.options, None)
    }

    fn load(&self, table: &str) -> Result<Labelled> {
        self.load_files(&[self.write("t.csv", table)])
    }

    fn load_for(&self, model: &Labelled, table: &str) -> Result<Labelled> {
        let (paths, classes) = ([self.write("t.csv", table)], classes(model));
        ferulic_given::load(
            &paths,
            &self.given,
            &self.options,
            Some((&model.rules, &classes)),
        )
    }

    fn read_for(&self, model: &Labelled, table: &str) -> Result<Unlabelled> {
        // As a model's file keeps them.
        let rules = serde_json::from_value(serde_json::to_value(&model.rules).unwrap()).unwrap();
        let paths = [self.write("t.csv", table)];
        ferulic_given::read(&paths, &self.given, &self.options, &rules, &classes(model))
    }
}

fn classes(model: &Labelled) -> Vec<Vec<String>> {
    let targets = model.dataset.targets().iter();
    targets.map(|target| target.classes().to_vec()).collect()
}

fn strings(cells: &str) -> Vec<String> {
    cells.split_whitespace().map(String::from).collect()
}

/// Rows of probabilities, in hundredths, with a dot for none.
fn hundredths(values: ndarray::ArrayView2<f64>) -> String {
    let cell = |p: &f64| {
        if p.is_nan() {
            ".".into()
        } else {
            format!("{:.0}", 100.0 * p)
        }
    };
    let rows = values
        .rows()
        .into_iter()
        .map(|row| Vec::from_iter(row.iter().map(cell)).join(" "));
    Vec::from_iter(rows).join("|")
}

/// The classes of each target, and then the probabilities.
#[track_caller]
fn shown(data: Result<Labelled>) -> String {
    let data = data.unwrap();
    let classes = Vec::from_iter(classes(&data).iter().map(|it| it.join(" "))).join(", ");
    format!(
        "{classes}: {}",
        hundredths(data.dataset.probabilities().unwrap())
    )
}

#[track_caller]
fn assert_noted(notes: impl AsRef<[String]>, words: &str) {
    let notes = notes.as_ref();
    assert!(notes.iter().any(|note| note.contains(words)), "{notes:#?}");
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}
