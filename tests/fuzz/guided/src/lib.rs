//! What the targets share: they write each input to files, and read those as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ferulic_spectra::{ReadOptions, Reader, Recipe, Row};

/// Every step of preprocessing, with few bins so that each input is quick.
static RECIPE: LazyLock<Recipe> = LazyLock::new(|| {
    let steps = "transform = 'sqrt'
        normalisation = 'area'
        smoothing = { half_window = 3, order = 2, clip_negative = true }
        baseline = { half_windows = [4], edges = 'fixed' }
        bins = { from = 2000, to = 20000, width = 1000, closed = 'left' }";
    Recipe::from_toml(steps).unwrap()
});

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    // Work that waits for no other thread is quicker, and its coverage is the same each time.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread().build_global().unwrap();
    std::env::temp_dir().join(format!("ferulic-fuzz-{}", std::process::id()))
});

/// Writes a file at a relative path, and gives its whole path.
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Reads the folder that holds `file`, whose spectra must each have an id of their own.
pub fn read_folder(file: &Path) {
    let mut options = ReadOptions::default();
    options.recipe = Some(RECIPE.clone());
    let rows = read(file.parent().unwrap(), &options);
    let mut ids: Vec<_> = rows.iter().map(|row| &row.identity.id).collect();
    ids.sort();
    assert!(ids.windows(2).all(|pair| pair[0] != pair[1]), "{ids:?}");
}

/// Any input may be refused. None may cause a panic, or a feature that is not finite.
pub fn read(path: &Path, options: &ReadOptions) -> Vec<Row> {
    let reader = Reader::open(&[path.to_owned()], options);
    let mut rows = Vec::new();
    for batch in reader.into_iter().flatten().flatten() {
        assert!(batch.features.iter().all(|value| value.is_finite()));
        rows.extend(batch.rows);
    }
    rows
}
