//! Vectorised routines on slices, for Ferulic.
