//! `ferulic._native`: translates between Python and Ferulic's crates, and decides nothing.
//!
//! Arrays cross as buffers, and settings as JSON. `python/ferulic/_native.pyi` has the signatures.

mod adopt;
mod answers;
mod arrays;
mod assess;
mod audit;
mod data;
mod decompose;
mod journal;
mod model;
mod read;
mod request;
mod train;
mod worker;

use pyo3::prelude::*;

/// Training makes and frees large tensors at every step, which this allocator keeps for reuse.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Model>()?;
    module.add_function(wrap_pyfunction!(train::train, module)?)?;
    module.add_function(wrap_pyfunction!(adopt::adopt, module)?)?;
    module.add_function(wrap_pyfunction!(assess::evaluate_given, module)?)?;
    module.add_function(wrap_pyfunction!(assess::compare, module)?)?;
    module.add_function(wrap_pyfunction!(audit::audit, module)?)?;
    module.add_function(wrap_pyfunction!(journal::confirm, module)?)?;
    module.add_function(wrap_pyfunction!(journal::monitor, module)?)?;
    module.add_function(wrap_pyfunction!(read::read, module)?)?;
    module.add_function(wrap_pyfunction!(decompose::decompose, module)?)
}
