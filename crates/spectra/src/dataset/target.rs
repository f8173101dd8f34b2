//! One thing to predict.

use std::collections::BTreeSet;

/// A name, its classes, and a label or none for each row of a [`Dataset`](crate::Dataset).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    name: Option<String>,
    classes: Vec<String>,
    labels: Vec<String>,
}

impl Target {
    /// An empty label is a missing one.
    pub fn new(name: Option<String>, labels: Vec<String>) -> Self {
        let distinct: BTreeSet<&String> = labels.iter().filter(|label| !label.is_empty()).collect();
        let mut classes: Vec<String> = distinct.into_iter().cloned().collect();
        let number = |class: &String| class.parse().unwrap_or(f64::NAN);
        if classes.iter().all(|class| number(class).is_finite()) {
            classes.sort_by(|a, b| number(a).total_cmp(&number(b)));
        }
        Self {
            name,
            classes,
            labels,
        }
    }

    /// The column that the labels came from, if any.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The distinct labels: in numerical order if all are numbers, else in that of their text.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The label of one row, unless it is missing.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn label(&self, row: usize) -> Option<&str> {
        Some(self.labels[row].as_str()).filter(|label| !label.is_empty())
    }

    /// Each row's label, which is empty where it is missing.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }
}
