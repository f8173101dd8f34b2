//! Members written to a temporary folder, and the table that comes back.

use std::path::PathBuf;

use ferulic_decompose::{Ensemble, MemberFile, Options, Summary};
use ferulic_tables::Sheet;
use tempfile::TempDir;

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

pub struct Case {
    folder: TempDir,
    pub files: Vec<MemberFile>,
    pub options: Options,
}

impl Case {
    /// One table for each text, called `m0.csv`, `m1.csv` and so on.
    pub fn of(tables: &[&str]) -> Self {
        let mut case = Self {
            folder: TempDir::new().unwrap(),
            files: Vec::new(),
            options: Options::default(),
        };
        for (number, table) in tables.iter().enumerate() {
            case.add(&format!("m{number}.csv"), table);
        }
        case
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn add(&mut self, name: &str, content: impl AsRef<[u8]>) {
        self.files.push(MemberFile::new(self.write(name, content)));
    }

    pub fn run(&self) -> Output {
        Output::of(&Ensemble::open(&self.files, &self.options).unwrap())
    }

    #[track_caller]
    pub fn assert_refused(&self, parts: &[&str]) {
        let result =
            Ensemble::open(&self.files, &self.options).and_then(|ensemble| ensemble.decompose());
        let message = result.unwrap_err().to_string();
        for part in parts {
            assert!(message.contains(part), "{part:?} is not in: {message}");
        }
    }
}

pub struct Output {
    pub csv: String,
    pub summary: Summary,
}

impl Output {
    pub fn of(ensemble: &Ensemble) -> Self {
        let mut csv = Vec::new();
        let summary = ensemble.write_csv(&mut csv, |_| ()).unwrap();
        Self {
            csv: String::from_utf8(csv).unwrap(),
            summary,
        }
    }

    pub fn texts(&self, column: &str) -> Vec<String> {
        let sheet = Sheet::from_reader(
            self.csv.as_bytes(),
            "output",
            ferulic_tables::Hints::expecting(&["id"]),
        )
        .unwrap();
        sheet
            .column(column)
            .unwrap()
            .into_iter()
            .map(str::to_owned)
            .collect()
    }

    pub fn numbers(&self, column: &str) -> Vec<f64> {
        self.texts(column)
            .iter()
            .map(|text| text.parse().unwrap())
            .collect()
    }

    #[track_caller]
    pub fn assert_column(&self, column: &str, expected: &[f64]) {
        let found = self.numbers(column);
        assert_eq!(found.len(), expected.len());
        for (found, &expected) in found.into_iter().zip(expected) {
            assert_near(found, expected, 1e-12);
        }
    }

    #[track_caller]
    pub fn assert_warns(&self, part: &str) {
        let warnings = &self.summary.warnings;
        assert!(
            warnings.iter().any(|warning| warning.contains(part)),
            "{part:?} is not in {warnings:?}"
        );
    }
}
