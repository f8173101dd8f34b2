//! Running many networks on the same spectra, without repeating what they share.

use burn::tensor::Tensor;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use crate::pass::Pass;
use crate::transform::{pointwise_rows, rows_of};
use crate::weights::read_matrix;
use crate::{Component, Error, Member, Result};

/// The whole networks behind `components`, each once, and the place of each component's among them.
pub fn distinct_networks<'a>(
    components: impl IntoIterator<Item = &'a Component>,
) -> (Vec<Component>, Vec<usize>) {
    let mut networks = Vec::<Component>::new();
    let place = |component: &Component| {
        let known = networks
            .iter()
            .position(|it| it.shares_network_with(component));
        known.unwrap_or_else(|| {
            networks.push(component.whole());
            networks.len() - 1
        })
    };
    let places = components.into_iter().map(place).collect();
    (networks, places)
}

/// Each member's logits `[rows, classes]` before its temperature, for these `rows` or else all. The
/// members may be of different targets: a network that several share is run once.
pub fn logits_of_members(
    members: &[&Member],
    features: ArrayView2<f32>,
    rows: Option<&[usize]>,
) -> Result<Vec<Array2<f64>>> {
    if members.iter().any(|member| member.components().is_empty()) {
        return Err(Error::NoNetwork);
    }
    let components = || members.iter().flat_map(|member| member.components());
    let (networks, places) = distinct_networks(components());
    let outputs = outputs_of(&Vec::from_iter(&networks), features, rows)?;
    let mut own = components()
        .zip(places)
        .map(|(component, place)| outputs[place].slice(s![.., component.columns()]).to_owned());
    let mixed =
        |member: &&Member| member.mix(own.by_ref().take(member.components().len()).collect());
    Ok(members.iter().map(mixed).collect())
}

/// Each component's logits. Rows are gathered a batch at a time, so that the features are never
/// copied whole, and a batch is read back once for all components.
pub(crate) fn outputs_of(
    components: &[&Component],
    features: ArrayView2<f32>,
    rows: Option<&[usize]>,
) -> Result<Vec<Array2<f64>>> {
    let all: Vec<usize> = (0..features.nrows()).filter(|_| rows.is_none()).collect();
    let rows = rows.unwrap_or(&all);
    let sizes = components.iter().map(|it| it.frozen_batch_size());
    let size = sizes.min().unwrap_or(1);
    let run = |rows: &[usize]| {
        let batch = rows_of(features, rows);
        let mut outputs = vec![None; components.len()];
        for first in 0..components.len() {
            let pointwise = components[first].transform().pointwise;
            let mut alike = (first..components.len())
                .filter(|&at| {
                    outputs[at].is_none() && components[at].transform().pointwise == pointwise
                })
                .collect::<Vec<_>>();
            let Some(last) = alike.pop() else { continue };
            let values = pointwise_rows(pointwise, batch.view());
            let mut forward = |at: usize, values| {
                let input = components[at].scaled_input(values);
                outputs[at] = Some(
                    components[at]
                        .network()
                        .forward(input, &mut Pass::predict()),
                );
            };
            alike.into_iter().for_each(|at| forward(at, values.clone()));
            forward(last, values);
        }
        read_matrix(Tensor::cat(outputs.into_iter().flatten().collect(), 1))
    };
    // One spectrum's operations are too short to share out, so threads then take whole spectra.
    let results: Vec<_> = match size == 1 && !components[0].device().is_gpu() {
        true => rows.par_chunks(size).map(run).collect::<Result<_>>()?,
        false => rows.chunks(size).map(run).collect::<Result<_>>()?,
    };
    let mut start = 0;
    let gather = |component: &&Component| {
        let columns = start..start + component.columns().len();
        start = columns.end;
        let mut logits = Array2::zeros((rows.len(), columns.len()));
        for (result, first) in results.iter().zip((0..).step_by(size)) {
            let mut part = logits.slice_mut(s![first..first + result.nrows(), ..]);
            part.assign(&result.slice(s![.., columns.clone()]));
        }
        logits
    };
    Ok(components.iter().map(gather).collect())
}
