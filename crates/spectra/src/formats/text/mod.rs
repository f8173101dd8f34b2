//! Spectra as text: two columns from any vendor, peak lists, and DRIAMS's binned files.

mod digits;
mod headings;
mod layout;
mod line;
mod order;
mod rows;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use layout::Layout;

use super::points::Points;
use super::refusal::Refusal;
use super::{mgf, spot};
use crate::warning::Warning;

/// What a text file holds.
#[derive(Debug, PartialEq)]
pub(crate) enum Text {
    Points(Points),
    /// Features, from a file headed `bin_index`.
    Bins(Vec<f32>),
}

/// Whether text that starts so is a spectrum.
pub(crate) fn recognise(head: &str) -> Result<(), Refusal> {
    locate(head).map(drop)
}

pub(crate) fn parse(text: &str) -> Result<Text, Refusal> {
    if mgf::recognise(text) {
        return Ok(Text::Points(only_list(text)?));
    }
    let layout = locate(text)?;
    let mut points = rows::read(text, &layout)?;
    if layout.binned {
        return Ok(Text::Bins(bins(&points)?));
    }
    let Points {
        mz,
        intensity,
        remarks,
    } = &mut points;
    if !layout.is_named && order::are_swapped(mz, intensity) {
        std::mem::swap(mz, intensity);
        remarks.warnings.push(Warning::SwappedColumns);
    }
    if rows::name_several_samples(text, &layout, mz) || order::restarts(mz) {
        return Err(Refusal::Damaged(rows::SEVERAL.into()));
    }
    if let Some(line) = layout.doubtful_line(text) {
        remarks
            .warnings
            .push(Warning::TakenForHeading(line.chars().take(40).collect()));
    }
    remarks.warnings.extend(
        layout
            .has_more_intensities
            .then_some(Warning::SeveralIntensities),
    );
    remarks.has_preprocessed_header = layout.preprocessed;
    // DRIAMS and flexAnalysis name the folder that the spectrum came from.
    let preamble = text[..layout.start].split(['\n', '\r']);
    remarks.position = preamble
        .filter(|line| line.contains(['/', '\\']))
        .find_map(spot::in_path);
    Ok(Text::Points(points))
}

fn locate(text: &str) -> Result<Layout, Refusal> {
    // Enough binary data, such as a model's weights, hold a line of two digits by chance.
    let is_binary = |preamble: &str| preamble.contains('\0') && preamble.contains('\u{fffd}');
    match Layout::find(text) {
        Ok(layout) if !is_binary(&text[..layout.start]) => Ok(layout),
        _ if text.trim().is_empty() => Err(Refusal::Foreign("an empty file".into())),
        Err(refusal) if !text.contains('\0') => Err(refusal),
        _ => Err(Refusal::Foreign(
            "not text, or UTF-16 without its mark, which needs the option `encoding`".into(),
        )),
    }
}

/// The peak list in MGF that has the name of a text spectrum.
fn only_list(text: &str) -> Result<Points, String> {
    let mut lists = Vec::new();
    mgf::read(text, &mut |_, points| {
        lists.push(points);
        if lists.len() > 1 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    match <[_; 1]>::try_from(lists) {
        Ok([only]) => only,
        Err(_) => Err("it holds several spectra in MGF; give it the extension .mgf".into()),
    }
}

fn bins(points: &Points) -> Result<Vec<f32>, String> {
    let rows = points.mz.iter().zip(&points.intensity).enumerate();
    rows.map(|(bin, (&index, &value))| match value as f32 {
        _ if index != bin as f64 => Err(format!("bin_index {index} stands where {bin} should")),
        single if !single.is_finite() => Err(format!("bin {bin} holds {value}")),
        single => Ok(single),
    })
    .collect()
}
