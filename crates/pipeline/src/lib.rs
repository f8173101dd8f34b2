//! A fitted Ferulic model: its scoring and its file.
