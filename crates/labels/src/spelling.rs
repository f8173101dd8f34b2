//! The ways in which a sheet spells one label, or none.

use ferulic_tables::{is_missing, same_name, sameness_key};

/// What a Biotyper reports in place of a species, and a susceptibility test in place of a result.
const NO_RESULT: [&str; 6] = [
    "nointp",
    "no interpretation",
    "not tested",
    "not reliable identification",
    "no peaks found",
    "no organism identification possible",
];

/// A result of susceptibility testing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phenotype {
    /// `S`.
    Susceptible,
    /// `I`: intermediate, or susceptible at increased exposure.
    Intermediate,
    /// `R`.
    Resistant,
}

impl Phenotype {
    /// The letter comes first. The short forms are Sensititre's.
    const SPELLINGS: [(Self, &[&str]); 3] = [
        (
            Self::Susceptible,
            &[
                "S",
                "susceptible",
                "sensitive",
                "susc",
                "susceptible, standard dosing regimen",
            ],
        ),
        (
            Self::Intermediate,
            &[
                "I",
                "intermediate",
                "inter",
                "susie",
                "susceptible, increased exposure",
            ],
        ),
        (Self::Resistant, &["R", "resistant", "resist"]),
    ];

    /// What `label` says, as a letter or in words, if it is such a result.
    pub fn of(label: &str) -> Option<Self> {
        let found = Self::SPELLINGS
            .into_iter()
            .find(|(_, words)| is_one_of(label, words));
        found.map(|(phenotype, _)| phenotype)
    }

    pub(crate) fn letter(self) -> &'static str {
        Self::SPELLINGS[self as usize].1[0]
    }
}

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| same_name(cell, word))
}

/// A text that two labels share exactly when they are one class.
pub(crate) fn label_key(label: &str) -> String {
    sameness_key(Phenotype::of(label).map_or(label, |phenotype| phenotype.letter()))
}

/// A text that two names of one antibiotic share, whatever stands between their words.
pub(crate) fn target_key(name: &str) -> String {
    let letters: Vec<char> = sameness_key(name).chars().collect();
    let is_digit = |at: usize| letters.get(at).is_some_and(char::is_ascii_digit);
    // Marks count in `1.1` and in `CD4-`.
    let counts = |&(at, letter): &(usize, &char)| match letter {
        '+' | '-' if at + 1 == letters.len() => true,
        ' ' | '-' | '–' | '/' | '+' | '.' | ',' | '(' | ')' | '[' | ']' => {
            at > 0 && is_digit(at - 1) && is_digit(at + 1)
        }
        _ => true,
    };
    let kept = letters.iter().enumerate().filter(counts);
    match kept.map(|(_, letter)| letter).collect::<String>() {
        // As one of DRIAMS's sites spells it.
        key if key == "cotrimoxazol" => key + "e",
        key => key,
    }
}

/// Whether two names are one antibiotic's, as `Amoxicillin/clavulanate` and `amoxicillin_clavulanate` are.
pub fn same_target(a: &str, b: &str) -> bool {
    target_key(a) == target_key(b)
}

/// Which of `names` is the target `name`. An exact spelling comes first.
pub(crate) fn find_target<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    name: &str,
) -> Option<&'a str> {
    let key = target_key(name);
    let find = |is_it: &dyn Fn(&str) -> bool| names.clone().find(|known| is_it(known));
    find(&|known| known == name)
        .or_else(|| find(&|known| same_name(known, name)))
        .or_else(|| find(&|known| target_key(known) == key))
}

/// Whether two labels are one class, as `R` and `resistant` are.
pub fn same_label(a: &str, b: &str) -> bool {
    label_key(a) == label_key(b)
}

/// Also true of failed tests, and of DRIAMS's mixtures and unresolved results. `None` is a class,
/// as it is of a column of toxins or of carbapenemases.
pub(crate) fn is_missing_label(cell: &str) -> bool {
    let is_tally = |part: &str| {
        matches!(
            part.trim().as_bytes(),
            [b'R' | b'I' | b'S' | b'L', b'(', b'0'..=b'9', b')']
        )
    };
    is_missing(cell) && !same_name(cell, "none")
        || is_one_of(cell, &NO_RESULT)
        || cell.starts_with("MIX!")
        || cell.split(',').all(is_tally)
}
