//! Answers for labelled spectra.

use ferulic_answers::{Assessment, BatchSummary, Samples, Subject, Tested};
use ferulic_spectra::Dataset;

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::session::{Block, Session};

impl Session {
    /// Scores a whole labelled data set as one batch. `groups` names each row's group.
    pub fn assess(
        &mut self,
        dataset: &Dataset,
        groups: &[String],
    ) -> Result<(Assessment, BatchSummary)> {
        self.assess_with(dataset, groups, |_| ())
    }

    /// As [`assess`](Self::assess), showing each block to `watch`.
    pub(crate) fn assess_with(
        &mut self,
        dataset: &Dataset,
        groups: &[String],
        mut watch: impl FnMut(&Block),
    ) -> Result<(Assessment, BatchSummary)> {
        let model = self.model();
        model.check_space(dataset)?;
        let (classes, labels) = (
            model.classifier.classes().to_vec(),
            model.classifier.encode(dataset.labels())?,
        );
        let mut assessment = Assessment {
            method: self.method().name(),
            promises: model.promises().map(|_| self.promises().clone()),
            basis: self.referee().basis(),
            resistant: self.referee().bounds().map(|bounds| bounds.resistant()),
            intermediate: model.label_rules().intermediate_class(&classes),
            tested: Vec::new(),
            classes,
        };
        let all_rows: Vec<usize> = (0..dataset.len()).collect();
        let mut rows = match self.promises().pooled {
            true => Samples::by_name(dataset.samples())
                .first(&all_rows)
                .into_iter(),
            false => all_rows.into_iter(),
        };
        let subject = |row: usize| {
            let mut subject = Subject::new(&dataset.ids()[row]);
            subject.sample = Some(dataset.samples()[row].clone());
            subject.positions.extend(dataset.positions()[row].clone());
            subject
        };
        self.score(
            (0..dataset.len()).map(subject).collect(),
            dataset.features(),
            &mut |block| {
                watch(&block);
                let tested = block.answers.into_iter().zip(&mut rows);
                let tested = tested.map(|(answer, row)| Tested {
                    answer,
                    label: labels[row],
                    group: groups[row].clone(),
                    row,
                });
                assessment.tested.extend(tested);
                Ok::<_, Error>(())
            },
        )?;
        self.regroup(
            assessment
                .tested
                .iter()
                .map(|one| one.group.clone())
                .collect(),
        );
        let summary = self.finish(&mut |_| Ok::<_, Error>(()))?;
        Ok((assessment, summary))
    }
}

impl Pipeline {
    /// Warnings for a data set that is meant to be new to the model, and is not.
    pub fn overlap_warnings(&self, dataset: &Dataset) -> Vec<String> {
        self.seen
            .spectra_warning(dataset)
            .into_iter()
            .chain(self.seen.group_warning(dataset))
            .collect()
    }
}
