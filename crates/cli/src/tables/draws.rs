//! The probabilities behind each answer: of every member, or of every MC dropout pass.

use std::io::Write;

use anyhow::Result;
use ferulic_pipeline::Block;
use ferulic_tables::CsvRows;
use ferulic_uncertainty::Details;
use ndarray::ArrayView2;

use super::layout::{Layout, TargetColumns};
use crate::output::Output;

/// A failure to write is kept until the finish, so that it does not cost the answers themselves.
pub(crate) struct DrawTable {
    out: Result<Output>,
    targets: Vec<TargetColumns>,
}

impl DrawTable {
    /// `unit` names the column that numbers the draws, from 1.
    pub fn new(mut out: Output, unit: &str, layout: &Layout) -> Result<Self> {
        let mut header = CsvRows::new();
        let names = layout
            .probability_columns()
            .chain(layout.is_panel().then(|| "target".into()));
        names
            .fold(header.text("id").text(unit), |header, name| {
                header.text(&name)
            })
            .end_row();
        out.write_all(header.as_bytes())?;
        Ok(Self {
            out: Ok(out),
            targets: layout.targets.clone(),
        })
    }

    pub fn write(&mut self, block: &Block) {
        for (place, (result, target)) in block.results.iter().zip(&self.targets).enumerate() {
            let draws: Vec<ArrayView2<f64>> = match &result.details {
                Details::Ensemble { members, .. } => {
                    members.iter().map(|member| member.view()).collect()
                }
                Details::McDropout {
                    per_pass: Some(passes),
                    ..
                } => passes.outer_iter().collect(),
                _ => Vec::new(),
            };
            for (row, answer) in block.scored(place) {
                let mut lines = CsvRows::new();
                for (number, draw) in (1..).zip(&draws) {
                    let probabilities = target
                        .places
                        .iter()
                        .map(|class| class.map_or(f64::NAN, |class| draw[[row, class]]));
                    let line = probabilities.fold(
                        lines.text(&answer.subject.id).integer(number),
                        CsvRows::number,
                    );
                    target
                        .name
                        .iter()
                        .fold(line, |line, name| line.text(name))
                        .end_row();
                }
                if let Ok(Err(failure)) =
                    self.out.as_mut().map(|out| out.write_all(lines.as_bytes()))
                {
                    self.out = Err(failure.into());
                }
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        self.out?.finish()
    }
}
