mod annotating;
mod breakpoints;
mod conditions;
mod driams;
mod grouping;
mod joining;
mod long_sheets;
mod mutations;
mod panels;
mod public_data;
mod ranks;
mod shared_ids;
mod tables;

use std::path::PathBuf;

use ferulic_spectra::ReadOptions;

use crate::{LabelOptions, Labelled, Result};

/// A folder of made-up files.
struct Lab(tempfile::TempDir);

impl Lab {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Peak lists below `spectra`. The one peak of file `n` is in bin `n`.
    fn with_spectra(names: &[&str]) -> Self {
        let lab = Self::new();
        for (bin, name) in names.iter().enumerate() {
            lab.write(
                &format!("spectra/{name}"),
                format!("{} 5\n19000 0\n", 2001 + 3 * bin),
            );
        }
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// Options for a sheet with these contents, whose labels are in `result`.
    fn sheet(&self, contents: &str) -> LabelOptions {
        LabelOptions {
            sheet: Some(self.write("sheet.csv", contents)),
            ..labelled_by("result")
        }
    }

    fn load(&self, input: &str, options: &LabelOptions) -> Result<Labelled> {
        load(self.path(input), options)
    }
}

fn labelled_by(column: &str) -> LabelOptions {
    LabelOptions {
        labels: vec![column.into()],
        ..LabelOptions::default()
    }
}

fn load(path: PathBuf, options: &LabelOptions) -> Result<Labelled> {
    load_with(path, &ReadOptions::default(), options)
}

fn load_with(path: PathBuf, read: &ReadOptions, options: &LabelOptions) -> Result<Labelled> {
    Labelled::load(&[path], read, options, None, &|_| ())
}

/// Most assertions are about the data set.
impl std::ops::Deref for Labelled {
    type Target = ferulic_spectra::Dataset;

    fn deref(&self) -> &Self::Target {
        &self.dataset
    }
}

fn strings(cells: &str) -> Vec<String> {
    cells.split(' ').map(String::from).collect()
}

/// The first bin in use of each row, which says what file of a [`Lab`] it came from.
fn first_bins(features: ndarray::ArrayView2<f32>) -> Vec<usize> {
    let first = |row: ndarray::ArrayView1<f32>| row.iter().position(|&value| value > 0.0).unwrap();
    features.rows().into_iter().map(first).collect()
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

/// Spectra with the ids `a` to `f`, as a table.
fn six_spectra() -> Lab {
    let lab = Lab::new();
    let rows = "id,mz1,mz2,mz3\na,1,0,0\nb,2,0,1\nc,3,1,0\nd,4,1,1\ne,5,2,0\nf,6,2,1\n";
    lab.write("t.csv", rows);
    lab
}

/// Loads `t.csv` with a sheet of these `contents`, under a `model`'s rules if there is one.
fn with_sheet(
    lab: &Lab,
    contents: &str,
    options: &LabelOptions,
    model: Option<&Labelled>,
) -> Result<Labelled> {
    let options = LabelOptions {
        sheet: Some(lab.write("sheet.csv", contents)),
        ..options.clone()
    };
    let model = model.map(|model| (model.space(), &model.rules));
    Labelled::load(
        &[lab.path("t.csv")],
        &ReadOptions::default(),
        &options,
        model,
        &|_| (),
    )
}

fn panel() -> LabelOptions {
    LabelOptions {
        panel: true,
        ..LabelOptions::default()
    }
}

fn labels(columns: &str) -> LabelOptions {
    LabelOptions {
        labels: strings(columns),
        ..LabelOptions::default()
    }
}

fn long() -> LabelOptions {
    LabelOptions {
        target_column: Some("drug".into()),
        ..labelled_by("result")
    }
}

/// Each target as `name=labels`, with a dot for a missing label.
fn shown(data: &Labelled) -> Vec<String> {
    let show = |target: &ferulic_spectra::Target| {
        let labels = (0..data.len()).map(|row| target.label(row).unwrap_or("."));
        format!("{}={}", target.name().unwrap(), String::from_iter(labels))
    };
    data.targets().iter().map(show).collect()
}
