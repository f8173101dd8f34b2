//! Answers for labelled spectra.

use ferulic_answers::{Assessment, BatchSummary, Samples, Subject, Tested};
use ferulic_labels::LabelRules;
use ferulic_spectra::Dataset;

use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::pipeline::Pipeline;
use crate::provenance::Provenance;
use crate::session::{Block, Session};
use crate::target::Target;

impl Session {
    /// Scores a whole labelled data set as one batch, and gives each target's assessment. `groups`
    /// names each row's group.
    pub fn assess(
        &mut self,
        dataset: &Dataset,
        groups: &[String],
    ) -> Result<(Vec<Assessment>, BatchSummary)> {
        self.assess_with(dataset, groups, |_| ())
    }

    /// As [`assess`](Self::assess), showing each block to `watch`.
    pub(crate) fn assess_with(
        &mut self,
        dataset: &Dataset,
        groups: &[String],
        mut watch: impl FnMut(&Block),
    ) -> Result<(Vec<Assessment>, BatchSummary)> {
        let model = self.model();
        model.check_space(dataset)?;
        let labels = model.encode(dataset)?;
        let assessment = |(place, target): (usize, &Target)| Assessment {
            target: target.name.clone(),
            classes: target.classes().to_vec(),
            method: self.method().name(),
            promises: model.promises().map(|_| self.promises()[place].clone()),
            basis: self.jury().referee(place).basis(),
            resistant: self
                .jury()
                .referee(place)
                .bounds()
                .map(|bounds| bounds.resistant()),
            intermediate: model.label_rules().intermediate_class(target.classes()),
            taxonomy: target.taxonomy.clone(),
            tested: Vec::new(),
        };
        let mut assessments: Vec<_> = model.targets().iter().enumerate().map(assessment).collect();
        let mut rows: Vec<usize> = (0..dataset.len()).collect();
        if self.pools() {
            rows = Samples::by_name(dataset.samples()).first(&rows);
        }
        let subject = |row: usize| {
            let mut subject = Subject::new(&dataset.ids()[row]);
            subject.sample = Some(dataset.samples()[row].clone());
            subject.positions.extend(dataset.positions()[row].clone());
            subject.run.clone_from(&dataset.runs()[row]);
            subject.acquired.clone_from(&dataset.acquired()[row]);
            subject
        };
        let mut places = rows
            .iter()
            .flat_map(|&row| std::iter::repeat_n(row, labels.len()));
        self.is_assessing = true;
        let scored = self.score(
            (0..dataset.len()).map(subject).collect(),
            &Inputs::of(dataset),
            &mut |block| {
                watch(&block);
                for (answer, row) in block.answers.into_iter().zip(&mut places) {
                    let Some(label) =
                        labels[answer.target][row].filter(|_| answer.estimate.is_some())
                    else {
                        continue;
                    };
                    let group = groups[row].clone();
                    assessments[answer.target].tested.push(Tested {
                        answer,
                        label,
                        group,
                        row,
                    });
                }
                Ok::<_, Error>(())
            },
        );
        self.is_assessing = false;
        scored?;
        self.regroup(rows.iter().map(|&row| groups[row].clone()).collect());
        let summary = self.finish(&mut |_| Ok::<_, Error>(()))?;
        Ok((assessments, summary))
    }
}

impl Pipeline {
    /// Each target's assessment of someone else's probabilities as they are, with no calibration.
    pub fn assess_given(dataset: &Dataset, rules: LabelRules) -> Result<Vec<Assessment>> {
        let model = Self::of_given(dataset, rules, Provenance::new("given probabilities"))?;
        Ok(Session::new(&model, &Default::default())?
            .assess(dataset, dataset.groups())?
            .0)
    }

    /// Warnings for a data set that is meant to be new to the model, and is not.
    pub fn overlap_warnings(&self, dataset: &Dataset) -> Vec<String> {
        self.seen
            .spectra_warning(dataset)
            .into_iter()
            .chain(self.seen.group_warning(dataset))
            .collect()
    }
}
