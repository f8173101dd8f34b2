//! Tests of decomposition. All data are simulated, except in `public_data`.

mod alignment;
mod arrays;
mod diagnostics;
mod exports;
mod files;
mod public_data;
