//! One thing to predict.

use std::collections::BTreeSet;

/// A name, its classes, and a label or none for each row of a [`Dataset`](crate::Dataset).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    name: Option<String>,
    classes: Vec<String>,
    labels: Vec<String>,
    has_stated_classes: bool,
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
            has_stated_classes: false,
        }
    }

    /// Has these `classes`, in this order, whether or not they occur. Any label that is not among
    /// them follows as a further class.
    pub fn with_classes(mut self, classes: Vec<String>) -> Self {
        let found = std::mem::take(&mut self.classes).into_iter();
        let found = found.filter(|class| !self.has_stated_classes || self.labels.contains(class));
        let mut seen = BTreeSet::new();
        let all = classes.into_iter().chain(found);
        self.classes = all.filter(|class| seen.insert(class.clone())).collect();
        self.has_stated_classes = true;
        self
    }

    pub(super) fn select(&self, rows: &[usize], keeps_classes: bool) -> Self {
        let name = self.name.clone();
        let labels = rows.iter().map(|&row| self.labels[row].clone()).collect();
        match keeps_classes || self.has_stated_classes {
            true => Self {
                name,
                classes: self.classes.clone(),
                labels,
                ..*self
            },
            false => Self::new(name, labels),
        }
    }

    /// Gives the row `to`, if it has no label, that of the row `from`.
    pub(super) fn fill(&mut self, from: usize, to: usize) {
        if self.labels[to].is_empty() {
            self.labels[to] = self.labels[from].clone();
        }
    }

    /// The column that the labels came from, if any.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Those [stated](Self::with_classes), or else the distinct labels: in numerical order if all are
    /// numbers, else in that of their text.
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
