//! Ferulic's named architectures and recipes, as TOML text.
