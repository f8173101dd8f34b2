use ferulic_statistics::{Decision, Evaluation, Scored};
use ndarray::Array2;

use crate::simulation::names;

#[test]
fn clinical_rates_use_the_right_denominators() {
    use Decision::{Refer, Resistant, Susceptible};
    let (classes, p) = (names(2), Array2::from_elem((10, 2), 0.5));
    let mut scored = Scored::new(&classes, &[0, 0, 0, 0, 1, 1, 1, 1, 1, 1], p.view());
    scored.positive = Some(0);
    scored.decisions = Some(&[
        Resistant,
        Resistant,
        Susceptible,
        Refer,
        Susceptible,
        Susceptible,
        Susceptible,
        Resistant,
        Refer,
        Refer,
    ]);
    let found = Evaluation::new(&scored).unwrap();
    assert_eq!(found.very_major_error_rate, Some(1.0 / 4.0));
    assert_eq!(found.very_major_among_called, Some(1.0 / 3.0));
    assert_eq!(found.major_error_rate, Some(1.0 / 6.0));
    assert_eq!(found.major_among_called, Some(1.0 / 4.0));
    assert_eq!(found.referral_rate, Some(0.3));
    assert_eq!(found.categorical_agreement, Some(5.0 / 7.0));
}
