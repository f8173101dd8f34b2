//! What a column of batches comes to, in sentences.

use ferulic_tables::{counted, name_some};

use super::{Batches, LabelsByBatch};

/// Of absences, and of a panel's targets. The tables have them all.
const MOST_NAMED: usize = 5;
/// The best of several penalties can beat chance by a little where there is nothing to tell.
const TELLING: f64 = 0.7;

impl Batches {
    /// What should be known before training.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let column = &self.column;
        let mut warnings = Vec::new();
        if self.count < 2 {
            let count = counted(self.count, "value", "values");
            warnings.push(format!(
                "the column {column:?} has {count}, so there are no batches to compare"
            ));
        }
        let kinds: [fn(&LabelsByBatch, &str) -> Option<String>; 3] = [confounding, absences, fall];
        for kind in kinds {
            let mut sentences = self
                .targets
                .iter()
                .filter_map(|target| kind(target, column));
            warnings.extend(sentences.by_ref().take(MOST_NAMED));
            if let rest @ 1.. = sentences.count() {
                warnings.push(format!(
                    "the like holds for {}",
                    counted(rest, "more target", "more targets")
                ));
            }
        }
        warnings
    }

    /// What was found besides.
    pub(crate) fn conclusions(&self) -> Vec<String> {
        let column = &self.column;
        let mut clauses = Vec::new();
        if !self.confounded && self.count > 1 {
            clauses.push(format!("the labels are not confounded with {column:?}"));
        }
        clauses.extend(self.batch_from_spectra.as_ref().map(|score| {
            match score.beats_chance && score.auroc >= TELLING {
                true => format!(
                    "the spectra give {column:?} away (AUROC {:.2})",
                    score.auroc
                ),
                false => format!(
                    "the spectra show little or nothing of {column:?} (AUROC {:.2})",
                    score.auroc
                ),
            }
        }));
        if let [only] = &self.targets[..]
            && !only.falls
        {
            clauses.extend(scores(only, column));
        }
        if self.missing > 0 {
            clauses.push(format!(
                "{} no {column:?}",
                counted(self.missing, "spectrum has", "spectra have")
            ));
        }
        Vec::from_iter((!clauses.is_empty()).then(|| clauses.join("; ")))
    }
}

fn whose(own: &LabelsByBatch) -> String {
    own.target
        .as_ref()
        .map_or(String::new(), |name| format!(" for {name:?}"))
}

fn confounding(own: &LabelsByBatch, column: &str) -> Option<String> {
    let mut present = own.counts.iter().flat_map(|batch| batch.spectra.keys());
    let classes = match own.confined.is_empty() || present.all(|class| own.confined.contains(class))
    {
        true => String::new(),
        false => format!(", as it largely sets apart {}", name_some(&own.confined)),
    };
    own.confounded.then(|| {
        format!(
            "the column {column:?} is confounded with the labels{}{classes}. A model can score well by learning \
             the batch alone, so measure each class in several batches, beside the others",
            whose(own)
        )
    })
}

/// Where the batch fixes the label, absences go without saying.
fn absences(own: &LabelsByBatch, column: &str) -> Option<String> {
    own.absent.first().filter(|_| !own.confounded)?;
    let mut clauses = Vec::from_iter(own.absent.iter().take(MOST_NAMED).map(|one| {
        format!(
            "{column} {} has no {:?} samples{}, where about {:.0} would be expected",
            one.batch,
            one.class,
            whose(own),
            one.expected
        )
    }));
    if let rest @ 1.. = own.absent.len() - clauses.len() {
        clauses.push(format!("and {rest} more like those"));
    }
    Some(clauses.join("; "))
}

fn scores(own: &LabelsByBatch, column: &str) -> Option<String> {
    let (usual, left_out) = own.random_folds.as_ref().zip(own.left_out.as_ref())?;
    Some(format!(
        "AUROC{} is {:.2} on random folds and {:.2} on a {column:?} that was left out, and balanced accuracy {:.2} and {:.2}",
        whose(own),
        usual.auroc,
        left_out.auroc,
        usual.balanced_accuracy,
        left_out.balanced_accuracy
    ))
}

fn fall(own: &LabelsByBatch, column: &str) -> Option<String> {
    let scores = scores(own, column).filter(|_| own.falls)?;
    Some(format!(
        "{scores}. So random folds overstate how a model will do on a new one"
    ))
}
