//! Which peaks lie near a position, and how near.

/// The part of ascending `positions` within `radius` of `centre`.
pub(super) fn near(positions: &[f64], centre: f64, radius: f64) -> &[f64] {
    let rest = &positions[positions.partition_point(|&position| position < centre - radius)..];
    &rest[..rest.partition_point(|&position| position <= centre + radius)]
}

/// Tukey's biweight: 1 at no distance, falling smoothly to 0 at `radius`.
pub(super) fn closeness(distance: f64, radius: f64) -> f64 {
    (1.0 - (distance / radius).powi(2)).max(0.0).powi(2)
}
