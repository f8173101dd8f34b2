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

/// Each model preset's name and text.
pub const PRESETS: &[(&str, &str)] = &[
    ("default", include_str!("../default.toml")),
    ("linear", include_str!("../linear.toml")),
    ("mlp", include_str!("../mlp.toml")),
    ("cnn", include_str!("../cnn.toml")),
    ("resnet", include_str!("../resnet.toml")),
    ("transformer", include_str!("../transformer.toml")),
];
