//! Tells a table's features from its other numbers, by the way in which they are named.
//!
//! A result such as `MIC_24h` or `mic50` beside `mz2410`, `mz3125` and so on would give the label
//! away, so only the table's own family of names is used.

use std::collections::BTreeMap;

use crate::space::mz_of;

/// So many like names are no accident.
const SMALLEST_SURE_FAMILY: usize = 4;
/// So many masses are a spectrum even beside a larger one, as when two ion modes are joined.
const SMALLEST_SECOND_SPECTRUM: usize = 16;
/// So many other names with numbers are more than a sheet's days and doses.
const MANY_OTHER_NAMES: usize = 8;
/// In choosing a family, a name with a mass counts as this many others.
const WEIGHT_OF_A_MASS: usize = 4;
const LOWEST_SURE_MASS: u64 = 100;
/// No mass is this many times the one before it.
const WIDEST_STEP: u64 = 10;
/// R writes 10000 as `1e+04`, and that as `X1e.04` in a heading.
const EXPONENTS: [&str; 2] = ["e+0", "e.0"];

/// The letters of a name that holds a number: `mz` for `m/z 2410.4`, and nothing for `1e+04`.
/// A formula such as `H5N4F1` has only its first, since its later parts come and go.
pub(super) fn stem(name: &str) -> Option<String> {
    if !name.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let name = name.replace(EXPONENTS[0], "").replace(EXPONENTS[1], "");
    let parts = name.split_inclusive(|c: char| c.is_ascii_digit());
    let mut counted = parts.filter(|part| {
        part.contains(char::is_alphabetic) && part.ends_with(|c: char| c.is_ascii_digit())
    });
    let named = match (counted.next(), counted.next()) {
        (Some(first), Some(_)) => first,
        _ => &name,
    };
    let letters = named.chars().filter(|c| c.is_alphabetic());
    Some(letters.flat_map(char::to_lowercase).collect())
}

/// Whether `name` is a word for m/z, with or without a number.
pub(super) fn says_mass(name: &str) -> bool {
    let letters = stem(&format!("{name}0")).unwrap_or_default();
    ["mz", "mass", "da", "mzda", "massda"].contains(&letters.as_str())
}

/// Whether `name` is that of a susceptibility test's result, whatever the features are called.
pub(super) fn says_result(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.any(|word| {
        ["mic", "mbc", "zone"]
            .iter()
            .any(|result| word.eq_ignore_ascii_case(result))
    })
}

/// The places among `names` of the family of features, in order. `None` if they have no family.
pub(super) fn members(names: &[&str]) -> Option<Vec<usize>> {
    let mut families: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (place, name) in names.iter().enumerate() {
        if let Some(stem) = stem(name) {
            families.entry(stem).or_default().push(place);
        }
    }
    families
        .values_mut()
        .for_each(|family| drop_low_numbers(family, names));
    let are_masses = |family: &[usize]| {
        says_mass(names[family[0]])
            || family.len() >= SMALLEST_SURE_FAMILY
                && (family.iter()).all(|&place| mz_of(&names[place..=place]).is_some())
    };
    let weight = |family: &[usize]| match are_masses(family) {
        true => family.len() * WEIGHT_OF_A_MASS,
        false => family.len(),
    };
    let largest = families.values().max_by_key(|family| weight(family))?;
    let numbered = families.values().flatten();
    let rivals = numbered
        .filter(|&&place| !says_result(names[place]))
        .count();
    let rivals = rivals.saturating_sub(largest.len());
    // Lipids, glycans and genes come in many families, and all of them are features.
    let is_one_of_many =
        rivals >= largest.len() || rivals >= MANY_OTHER_NAMES.max(largest.len() / 10);
    let stands_out = 2 * largest.len() > names.len()
        || largest.len() >= SMALLEST_SURE_FAMILY && 10 * largest.len() >= names.len();
    let is_spectrum = are_masses(largest) || stem(names[largest[0]]).as_deref() == Some("bin");
    if largest.len() < 2 || !is_spectrum && (is_one_of_many || !stands_out) {
        return None;
    }
    let is_used = |family: &&Vec<usize>| {
        *family == largest || family.len() >= SMALLEST_SECOND_SPECTRUM && are_masses(family)
    };
    let mut used: Vec<usize> = families
        .values()
        .filter(is_used)
        .flatten()
        .copied()
        .collect();
    used.sort_unstable();
    Some(used)
}

/// Drops the few names whose numbers lie far below the rest, as `X1`, readr's row index, does
/// beside `X2000`. Bins are spared, since a selection of them has such gaps.
fn drop_low_numbers(family: &mut Vec<usize>, names: &[&str]) {
    let number = |place: &usize| match names[*place] {
        name if EXPONENTS.iter().any(|mark| name.contains(mark)) => u64::MAX,
        name => {
            let mut runs = name.split(|c: char| !c.is_ascii_digit());
            runs.find_map(|digits| digits.parse().ok())
                .unwrap_or(u64::MAX)
        }
    };
    let mut numbers: Vec<u64> = family.iter().map(number).collect();
    numbers.sort_unstable();
    let mut lower_half = numbers[..numbers.len().div_ceil(2)].windows(2);
    let gap = lower_half
        .rfind(|pair| pair[1] >= LOWEST_SURE_MASS && pair[1] / pair[0].max(1) >= WIDEST_STEP);
    if let Some(&[_, lowest]) = gap.filter(|_| stem(names[family[0]]).as_deref() != Some("bin")) {
        family.retain(|place| number(place) >= lowest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(names: &str) -> Option<String> {
        let names: Vec<&str> = names.split(',').collect();
        let places = members(&names)?;
        Some(Vec::from_iter(places.into_iter().map(|at| names[at])).join(","))
    }

    #[test]
    fn results_beside_a_spectrum_are_left_out() {
        for spectrum in [
            "mz2410,mz3125",
            "m/z 2410.4,m/z 3125,m/z 9742",
            "2410.4,3125,1e+04,9742",
            "X2410.4,X3125,X1e.04,X9742",
            "bin0,bin1,bin2,bin3,bin4,bin5",
            "2000-2003,2003-2006,2006-2009,2009-2012,2012-2015",
        ] {
            for others in [
                "MIC_24h",
                "mic50,mic90",
                "day1,day2,day3,age",
                "oxa,van,gen,cip,ery",
            ] {
                for table in [
                    format!("{others},{spectrum}"),
                    format!("{spectrum},{others}"),
                ] {
                    assert_eq!(used(&table).as_deref(), Some(spectrum), "{table}");
                }
            }
        }
    }

    #[test]
    fn a_number_far_below_its_family_is_left_out() {
        for (others, spectrum) in [
            ("X1", "X2000,X2003"),
            ("X.1,X1", "X2000,X1e.04,X2006"),
            ("24,48", "2410.4,3125,3890"),
        ] {
            assert_eq!(
                used(&format!("{others},{spectrum}")).as_deref(),
                Some(spectrum)
            );
        }
        for whole in [
            "X0,X1,X2,X10",
            "bin3,bin812,bin900",
            "V1,V12,V40,V700",
            "f0,f10,f20",
        ] {
            assert_eq!(used(whole).as_deref(), Some(whole));
        }
    }

    #[test]
    fn two_long_spectra_are_both_used() {
        let mode = |name| Vec::from_iter((100..120).map(|mz| format!("{name}{mz}"))).join(",");
        let both = format!("{},{}", mode("pos_"), mode("neg_"));
        assert_eq!(used(&format!("mic50,{both}")), Some(both));
    }

    #[test]
    fn formulas_are_one_family_and_a_panel_of_many_families_has_none() {
        let glycans = "H4N2,H3N3,H5N2,H4N3,H6N2,H3N3F1,H4N3S1,H4N3F1S1";
        let table = format!("{glycans},mic50,day1,vancomycin");
        assert_eq!(used(&table).as_deref(), Some(glycans));
        let class = |(name, count)| (0..count).map(move |n| format!("{name} {}:1", 30 + n));
        let lipids = [("TG", 30), ("PC", 6), ("SM", 4)]
            .into_iter()
            .flat_map(class);
        assert_eq!(used(&Vec::from_iter(lipids).join(",")), None);
        assert_eq!(used("CD3,CD4,CD8,CD14,IL2,IL6,CCL5,TP53,ACTB"), None);
    }

    #[test]
    fn words_have_no_family() {
        assert_eq!(used("length,width,height,day1,day2"), None);
        assert_eq!(used("a,b"), None);
    }
}
