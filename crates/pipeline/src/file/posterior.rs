//! The arrays and metadata of a target's Laplace posterior.

use ferulic_classifier::Classifier;
use ferulic_uncertainty::{Block, Factor, LaplaceEstimator, LaplaceSettings, Posterior};
use serde::{Deserialize, Serialize};

use super::container::{Arrays, Fault, Writer};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LaplaceEntry {
    settings: LaplaceSettings,
    posteriors: Vec<PosteriorEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PosteriorEntry {
    /// What the names of its arrays start with.
    arrays: String,
    blocks: usize,
    prior_precision: f64,
    temperature: f64,
    log_marginal_likelihood: f64,
}

pub(super) fn write_laplace(
    file: &mut Writer,
    target: usize,
    laplace: &LaplaceEstimator,
) -> LaplaceEntry {
    let write_factor = |file: &mut Writer, path: String, factor: &Factor| {
        file.array(format!("{path}.basis"), factor.basis.view());
        file.list(format!("{path}.values"), &factor.values);
    };
    let mut posteriors = Vec::new();
    for (network, posterior) in laplace.posteriors().iter().enumerate() {
        let arrays = format!("targets.{target}.laplace.{network}");
        for (index, block) in posterior.blocks.iter().enumerate() {
            let path = |part| format!("{arrays}.{index}.{part}");
            match block {
                Block::Diagonal(values) => file.array(path("diagonal"), values.view()),
                Block::Full(factor) => write_factor(file, path("full"), factor),
                Block::Kronecker { inputs, outputs } => {
                    write_factor(file, path("inputs"), inputs);
                    write_factor(file, path("outputs"), outputs);
                }
            }
        }
        posteriors.push(PosteriorEntry {
            arrays,
            blocks: posterior.blocks.len(),
            prior_precision: posterior.prior_precision,
            temperature: posterior.temperature,
            log_marginal_likelihood: posterior.log_marginal_likelihood,
        });
    }
    LaplaceEntry {
        settings: *laplace.settings(),
        posteriors,
    }
}

pub(super) fn read_laplace(
    file: &Arrays,
    entry: LaplaceEntry,
    classifier: &Classifier,
) -> Result<LaplaceEstimator, Fault> {
    let read_block = |arrays: &str, index: usize| -> Result<Block, Fault> {
        let path = |part: &str| format!("{arrays}.{index}.{part}");
        let factor = |part: &str| -> Result<Factor, Fault> {
            Ok(Factor {
                basis: file.array(&format!("{}.basis", path(part)))?,
                values: file.list(&format!("{}.values", path(part)))?,
            })
        };
        Ok(if file.has(&path("diagonal")) {
            Block::Diagonal(file.array(&path("diagonal"))?)
        } else if file.has(&path("full.basis")) {
            Block::Full(factor("full")?)
        } else {
            Block::Kronecker {
                inputs: factor("inputs")?,
                outputs: factor("outputs")?,
            }
        })
    };
    let read_posterior = |entry: PosteriorEntry| -> Result<Posterior, Fault> {
        Ok(Posterior {
            blocks: (0..entry.blocks)
                .map(|index| read_block(&entry.arrays, index))
                .collect::<Result<_, _>>()?,
            prior_precision: entry.prior_precision,
            temperature: entry.temperature,
            log_marginal_likelihood: entry.log_marginal_likelihood,
        })
    };
    let posteriors = entry
        .posteriors
        .into_iter()
        .map(read_posterior)
        .collect::<Result<_, _>>()?;
    Ok(LaplaceEstimator::from_posteriors(
        classifier,
        entry.settings,
        posteriors,
    )?)
}
