//! What training by some settings asks of a device.

use ferulic_classifier::{Activity, Work};

use crate::Settings;

impl Settings {
    /// A step on data of `[features, classes]`, for a trial of a device.
    pub fn training_work(&self, shape: [usize; 2]) -> Work<'_> {
        Work {
            architecture: &self.network,
            shape,
            activity: Activity::Training {
                batch_size: self.training.batch_size,
                may_fuse: self.may_fuse(),
            },
        }
    }

    /// The fused step spends each gradient as it is made, and so never knows their length.
    pub(super) fn may_fuse(&self) -> bool {
        let training = &self.training;
        training.gradient_clip == 0.0 && training.sam_radius == 0.0 && !self.fine_tuning.head_only
    }
}
