//! Simulated features, and short ways to audit them.

use ferulic_audit::{Audit, AuditOptions, Finding};
use ferulic_spectra::Dataset;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Isolates about their class's centre, and replicates about their isolate. Classes take turns.
#[derive(Clone, Copy)]
pub struct Design {
    pub classes: usize,
    pub isolates: usize,
    pub replicates: usize,
    pub width: usize,
    /// The expected distance between two centres, in deviations of an isolate.
    pub separation: f32,
}

pub const PLAIN: Design = Design {
    classes: 2,
    isolates: 200,
    replicates: 1,
    width: 40,
    separation: 10.0,
};

pub fn normal(shape: (usize, usize), seed: u64) -> Array2<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn(shape, || random.sample(StandardNormal))
}

impl Design {
    pub fn rows(&self) -> usize {
        self.isolates * self.replicates
    }

    pub fn features(&self, seed: u64) -> Array2<f32> {
        let [centres, isolates, own] = [(self.classes, 0), (self.isolates, 1), (self.rows(), 2)]
            .map(|(rows, part)| normal((rows, self.width), 3 * seed + part));
        let scale = self.separation / (2.0 * self.width as f32).sqrt();
        Array2::from_shape_fn(own.dim(), |(row, bin)| {
            let isolate = row / self.replicates;
            20.0 + scale * centres[[isolate % self.classes, bin]]
                + isolates[[isolate, bin]]
                + 0.2 * own[[row, bin]]
        })
    }

    pub fn labels(&self) -> Vec<String> {
        self.cells(|row| format!("c{}", row / self.replicates % self.classes))
    }

    pub fn isolate_names(&self) -> Vec<String> {
        self.cells(|row| format!("i{}", row / self.replicates))
    }

    pub fn cells<T: ToString>(&self, of_row: impl Fn(usize) -> T) -> Vec<String> {
        (0..self.rows())
            .map(|row| of_row(row).to_string())
            .collect()
    }

    /// With each isolate named as a sample.
    pub fn dataset_of(&self, features: Array2<f32>, labels: Vec<String>) -> Dataset {
        let dataset = Dataset::new(features, labels).unwrap();
        dataset.with_samples(self.isolate_names()).unwrap()
    }

    pub fn dataset(&self, seed: u64) -> Dataset {
        self.dataset_of(self.features(seed), self.labels())
    }
}

pub fn audit_by(dataset: &Dataset, columns: &[&str]) -> Audit {
    let mut options = AuditOptions::default();
    options.by = columns.iter().map(ToString::to_string).collect();
    Audit::new(dataset, &Default::default(), &[], &options).unwrap()
}

pub fn audit(dataset: &Dataset) -> Audit {
    audit_by(dataset, &[])
}

pub fn rows_with(audit: &Audit, finding: Finding) -> Vec<usize> {
    (0..audit.rows.len())
        .filter(|&row| audit.rows[row].finding == Some(finding))
        .collect()
}

#[track_caller]
pub fn assert_warns(audit: &Audit, words: &str) {
    let is_said = audit.warnings.iter().any(|warning| warning.contains(words));
    assert!(is_said, "{words}: {:#?}", audit.warnings);
}
