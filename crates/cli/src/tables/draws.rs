//! The probabilities behind each answer: of every member, or of every MC dropout pass.

use std::io::Write;

use anyhow::Result;
use ferulic_pipeline::Block;
use ferulic_tables::CsvRows;
use ferulic_uncertainty::Details;
use ndarray::ArrayView2;

use super::answers::probability_columns;
use crate::output::Output;

/// A failure to write is kept until the finish, so that it does not cost the answers themselves.
pub(crate) struct DrawTable(Result<Output>);

impl DrawTable {
    /// `unit` names the column that numbers the draws, from 1.
    pub fn new(mut out: Output, unit: &str, classes: &[String]) -> Result<Self> {
        let mut header = CsvRows::new();
        probability_columns(classes)
            .fold(header.text("id").text(unit), |header, name| {
                header.text(&name)
            })
            .end_row();
        out.write_all(header.as_bytes())?;
        Ok(Self(Ok(out)))
    }

    pub fn write(&mut self, block: &Block) {
        let draws: Vec<ArrayView2<f64>> = match block.result.as_ref().map(|result| &result.details)
        {
            Some(Details::Ensemble { members, .. }) => {
                members.iter().map(|member| member.view()).collect()
            }
            Some(Details::McDropout {
                per_pass: Some(passes),
                ..
            }) => passes.outer_iter().collect(),
            _ => Vec::new(),
        };
        for (row, answer) in block.scored().enumerate() {
            let mut lines = CsvRows::new();
            for (number, draw) in (1..).zip(&draws) {
                let line = lines.text(&answer.subject.id).integer(number);
                draw.row(row)
                    .iter()
                    .fold(line, |line, &p| line.number(p))
                    .end_row();
            }
            if let Ok(Err(failure)) = self.0.as_mut().map(|out| out.write_all(lines.as_bytes())) {
                self.0 = Err(failure.into());
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        self.0?.finish()
    }
}
