//! Naming the genus where the species is in doubt, on MicroMass.

use std::collections::BTreeSet;

use ferulic_shared_data::find;

use crate::support::*;

const FLAGS: &str =
    "--label species --group strain --ranks genus --alpha 0.03 --members 5 --epochs 40";

/// Run with `--nocapture` to see the figures.
#[test]
fn the_taxon_is_seldom_wrong_and_seldom_none() {
    let Some(data) = find("data/micromass") else {
        return;
    };
    let line =
        format!("cv {{}} --labels {{}} {FLAGS} --fold-column fold --json --predictions p.csv");
    let folder = Folder::new();
    let metrics = folder
        .ok_on(
            &line,
            &[&data.join("spectra.csv"), &data.join("labels.csv")],
        )
        .json();
    println!(
        "taxon coverage {}, by rank {}",
        metrics["taxon_coverage"], metrics["by_rank"]
    );
    assert!(
        number(&metrics["taxon_coverage"]) >= 0.96 && number(&metrics["by_rank"]["none"]) <= 0.1
    );
    for row in rows_of(&folder.read("p.csv")) {
        assert_eq!(
            row["rank"] == "species",
            row["referral"].is_empty(),
            "{row:?}"
        );
        assert!(
            row["set"]
                .split('|')
                .all(|class| class.starts_with(&row["taxon"])),
            "{row:?}"
        );
    }
}

/// Run with `--nocapture` to see the figures.
#[test]
fn an_unseen_sister_species_gets_its_genus_more_often_than_a_wrong_name() {
    let Some(data) = find("data/micromass") else {
        return;
    };
    let (spectra, sheet, folder) = (
        data.join("spectra.csv"),
        data.join("labels.csv"),
        Folder::new(),
    );
    let labels = rows_of(&std::fs::read_to_string(&sheet).unwrap());
    let (mut by_set_alone, mut named, mut genus) = (Vec::new(), Vec::new(), Vec::new());
    for species in BTreeSet::from_iter(labels.iter().map(|row| &row["species"])) {
        let line =
            format!("train {{}} --labels {{}} {FLAGS} --where species!={species} --out m.ferulic");
        folder.ok_on(&line, &[&spectra, &sheet]);
        let answers = folder.ok_on("predict m.ferulic {}", &[&spectra]).rows();
        for (answer, truth) in answers
            .iter()
            .zip(&labels)
            .filter(|(_, truth)| truth["species"] == *species)
        {
            let is_named = answer["rank"] == "species";
            let is_spared = answer["notes"].contains("relative");
            named.push(f64::from(is_named));
            genus.push(f64::from(answer["taxon"] == truth["genus"]));
            by_set_alone.push(
                [
                    is_named || is_spared,
                    answer["taxon"] == truth["genus"] && !is_spared,
                ]
                .map(f64::from),
            );
        }
    }
    let (named, genus) = (mean(named), mean(genus));
    let [named_before, genus_before] =
        [0, 1].map(|at| mean(by_set_alone.iter().map(|both| both[at])));
    println!(
        "a wrong species {named:.3}, the right genus {genus:.3}; by the set alone {named_before:.3} and {genus_before:.3}"
    );
    assert!(genus > named && named < named_before - 0.1);
}
