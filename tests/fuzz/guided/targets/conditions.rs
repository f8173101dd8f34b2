//! Conditions, dates, labels and the join. The first line is a condition, and the rest a sheet.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use ferulic_guided_fuzz::write;
use ferulic_labels::{LabelOptions, Labelled};

static FEATURES: LazyLock<PathBuf> = LazyLock::new(|| {
    write(
        "features.csv",
        b"id,mz100,mz200,mz300\ns01,1,2,3\ns02,3,1,2\ns03,2,3,1\n",
    )
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (condition, sheet) = text.split_once('\n').unwrap_or((text, ""));
    let mut options = LabelOptions::default();
    options.label = Some("label".into());
    options.sheet = Some(write("sheet.csv", sheet.as_bytes()));
    options.filters.extend(condition.parse().ok());
    let paths = std::slice::from_ref(&*FEATURES);
    let _ = Labelled::load(paths, &Default::default(), &options, None, &|_| ());
});
