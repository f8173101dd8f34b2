//! Ferulic's named architectures and recipes, as TOML text.

/// Each preprocessing recipe's name and text.
pub const RECIPES: &[(&str, &str)] = &[
    ("driams", include_str!("../recipes/driams.toml")),
    (
        "driams-aligned",
        include_str!("../recipes/driams-aligned.toml"),
    ),
    ("maldiamrkit", include_str!("../recipes/maldiamrkit.toml")),
    ("peaks", include_str!("../recipes/peaks.toml")),
];
