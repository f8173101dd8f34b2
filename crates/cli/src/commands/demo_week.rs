//! What `ferulic demo` keeps for the tutorial: a simulated week of plates, and their later cultures.

use std::path::Path;

use anyhow::{Context, Result};
use ferulic_spectra::Simulator;
use ferulic_tables::CsvRows;

use super::demo::write_spectrum;
use crate::output::Output;

/// Each day, with the instrument's mass error in ppm.
const DAYS: [(&str, f64); 5] = [
    ("monday", 0.0),
    ("tuesday", 0.0),
    ("wednesday", 0.0),
    ("thursday", 0.0),
    ("friday", 1500.0),
];
/// Two rows of a plate, with one spot an isolate.
const SPOTS: usize = 24;
const SPOTS_IN_A_ROW: usize = 12;

/// New isolates of the classes that `simulator` makes from `seed`.
pub(super) fn keep(folder: &Path, simulator: &Simulator, seed: u64) -> Result<()> {
    let known = simulator.classes * simulator.samples_per_class;
    let mut longer = simulator.clone();
    longer.samples_per_class += (DAYS.len() * SPOTS).div_ceil(simulator.classes);
    longer.replicates = 1;
    let simulation = longer.simulate(seed);
    let (mut rows, mut cultures) = (known.., CsvRows::new());
    cultures.text("id").text("species").end_row();
    for (day, ppm) in DAYS {
        let plate = folder.join(day);
        std::fs::create_dir_all(&plate)
            .with_context(|| format!("cannot make {}", plate.display()))?;
        for (spot, row) in (0..SPOTS).zip(&mut rows) {
            let (id, letter) = (&simulation.samples[row], ["A", "B"][spot / SPOTS_IN_A_ROW]);
            // Bruker's text export names the spot in this way.
            let comment = format!(
                "# {id}/0_{letter}{}/1/1SLin/fid\n",
                spot % SPOTS_IN_A_ROW + 1
            );
            let path = plate.join(format!("{id}.csv"));
            write_spectrum(&path, &comment, &simulation.spectra[row], 1.0 + 1e-6 * ppm)?;
            cultures.text(id).text(&simulation.labels[row]).end_row();
        }
    }
    Output::file(&folder.join("cultures.csv"), &[])?.finish_with(cultures.as_bytes())
}
