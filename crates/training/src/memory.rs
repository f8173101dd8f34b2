//! Whether a fit has room, judged before it starts.

use ferulic_classifier::{Component, Network, Pointwise, Transform};
use ferulic_uncertainty::{Hessian, Posterior, Subset};

use crate::fit::Task;
use crate::mixture::Kind;
use crate::plan::Plan;
use crate::{Error, Result};

/// Weights, gradients, two moments, the best epoch and a checkpoint.
const COPIES_IN_TRAINING: f64 = 7.0;
/// The model, the arrays of its file, and the file.
const COPIES_IN_SAVING: f64 = 3.0;
/// Of the largest tensor of a batch, for all that the backward pass keeps.
const COPIES_OF_A_BATCH: f64 = 4.0;
/// A system may promise any amount and then kill the process, so this much is never asked for.
const MOST_BYTES: f64 = 64e9;
/// Less than this is not worth asking the system about.
const SMALL_BYTES: f64 = 256e6;

/// How many networks can be trained at once, up to `most`. Refuses a fit that has no room for one.
pub(crate) fn workers_that_fit(
    task: &Task,
    kinds: &[Kind],
    plan: &Plan,
    most: usize,
) -> Result<usize> {
    let (settings, members) = (task.settings, plan.members.len());
    let shape = [task.features.ncols(), task.strata.outputs()];
    let networks = || kinds.iter().map(|kind| &kind.settings.network);
    let sizes = || networks().map(|network| 4.0 * network.weight_count(shape));
    let (weights, largest) = (sizes().sum::<f64>(), sizes().fold(0.0, f64::max));
    let batch = settings.training.batch_size.min(plan.fitting.len()) as f64;
    let tensors = 4.0
        * batch
        * networks()
            .map(|it| it.largest_tensor(shape[0]))
            .max()
            .unwrap_or(0) as f64;
    let remedy = "use fewer features, fewer members, a smaller network or a smaller batch";
    let needed = |workers: usize| {
        let training =
            workers as f64 * (COPIES_IN_TRAINING * largest + COPIES_OF_A_BATCH * tensors);
        members as f64 * weights + training.max(members as f64 * weights * (COPIES_IN_SAVING - 1.0))
    };
    let workers = (1..=most.min(members))
        .rev()
        .find(|&workers| has_room(needed(workers)));
    let workers = workers.ok_or(Error::TooLarge {
        bytes: needed(1),
        remedy,
    })?;

    let laplace = &settings.laplace;
    if settings.calibration.laplace
        && (laplace.subset, laplace.hessian) != (Subset::LastLayer, Hessian::Diag)
    {
        let first = &kinds[0].settings.network;
        let network = Network::random(first, shape, 0, task.device)?;
        let transform = Transform::unscaled(Pointwise::Identity, shape[0]);
        let blank = Component::new(first.clone(), network, transform, task.device)?;
        let rows = plan
            .members
            .iter()
            .map(|member| member.training.len())
            .max()
            .unwrap_or(0);
        let trained = kinds.iter().filter(|kind| !kind.is_solved).count();
        let curvature = 8.0 * trained as f64 * Posterior::size(&blank, laplace, rows)? as f64;
        let bytes = COPIES_IN_SAVING * members as f64 * (weights + curvature);
        if !has_room(bytes) {
            return Err(Error::TooLarge {
                bytes,
                remedy: "use the diag Hessian of the last layer, or fewer members",
            });
        }
    }
    Ok(workers)
}

/// Asks the allocator, which knows of any cap on the process. No page is touched.
fn has_room(bytes: f64) -> bool {
    let mut room = Vec::<u8>::new();
    let fits =
        bytes < SMALL_BYTES || bytes < MOST_BYTES && room.try_reserve_exact(bytes as usize).is_ok();
    std::hint::black_box(room);
    fits
}
