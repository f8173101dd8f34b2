//! Input that a recipe has treated already, in part or in whole.

use super::*;

#[test]
fn binned_files_are_never_preprocessed_again() {
    let values: Vec<f32> = (0..6000).map(|bin| bin as f32 / 7.0).collect();
    let rows = values
        .iter()
        .enumerate()
        .map(|(bin, value)| format!("{bin} {value}\n"));
    let text = format!("bin_index binned_intensity\n{}", rows.collect::<String>());
    let folder = Folder::with(&[("code.txt", text.as_bytes())]);
    let all = folder.read("code.txt").unwrap();
    assert_eq!(
        (all.reader.space(), &all.features[0]),
        (&recipe_space("driams"), &values)
    );
    let error = folder
        .read_for("", &recipe_space("maldiamrkit"))
        .unwrap_err();
    assert_says(error, &["code.txt", "driams", "maldiamrkit"]);
}

#[test]
fn preprocessed_files_are_only_binned() {
    let folder = Folder::with(&[("a.txt", &profile(100))]);
    let options = ReadOptions {
        preprocessed: true,
        ..Default::default()
    };
    let all = All::of(Reader::open(&[folder.path("")], &options)).unwrap();
    assert_eq!(all.reader.space(), &recipe_space("driams"));
    assert_eq!(
        all.features[0][1],
        counts(100).skip(6).take(6).sum::<u32>() as f32
    );
}

/// A peak whose area is `area`, on a baseline of zero.
fn scaled(header: &str, area: f64) -> String {
    let heights = || counts(100).map(|count| f64::from(count - 5));
    let scale = area / (0.5 * heights().sum::<f64>());
    let line = |(point, height)| format!("{} {}\n", 2000.25 + 0.5 * point as f64, height * scale);
    format!(
        "{header}\n{}",
        heights().enumerate().map(line).collect::<String>()
    )
}

#[test]
fn two_signs_show_that_a_file_is_preprocessed() {
    const HEADER: &str = "\"mass.spectra.\" \"intensity.spectra.\"";
    for (name, header, area, is_preprocessed) in [
        ("preprocessed/2018/a.txt", "x y", 0.97, true),
        ("copied/a.txt", HEADER, 0.97, true),
        ("preprocessed/2018/a.txt", HEADER, 5e3, true),
        ("raw/a.txt", HEADER, 5e3, false),
        ("preprocessed/a.txt", "x y", 5e3, false),
        ("copied/a.txt", "x y", 0.97, false),
    ] {
        let folder = Folder::with(&[(name, scaled(header, area).as_bytes())]);
        let all = folder.read("").unwrap();
        // Binning alone keeps the sum, of points that lie 0.5 apart.
        let sum = f64::from(all.features[0].iter().sum::<f32>());
        assert_eq!(
            (sum / area - 2.0).abs() < 1e-4,
            is_preprocessed,
            "{name} {header}"
        );
        let is_doubted = all.rows[0].warnings.contains(&Warning::SeemsPreprocessed);
        assert_eq!(is_doubted, area < 1.0 && !is_preprocessed);
        let other = folder.read_for("", &recipe_space("maldiamrkit"));
        assert_eq!(
            other.is_err_and(|error| error.to_string().contains("preprocessed already")),
            is_preprocessed
        );
    }
}

#[test]
fn features_keep_their_recipe_only_while_it_could_have_made_them() {
    let folder = Folder::with(&[("trace.txt", &profile(100)), ("peaks.txt", PEAKS)]);
    let changes: [fn(f32) -> f32; 3] = [|x| (x + 1e-6).ln(), |x| x - 1e-3, |x| 1e3 * x];
    for (file, recipe) in [
        ("trace.txt", "driams"),
        ("trace.txt", "maldiamrkit"),
        ("peaks.txt", "peaks"),
    ] {
        let space = recipe_space(recipe);
        let row = folder.read_for(file, &space).unwrap().features.remove(0);
        let made = ndarray::Array2::from_shape_vec((1, row.len()), row).unwrap();
        let dataset = |features| {
            let dataset = crate::Dataset::new(features, vec!["a".into()]).unwrap();
            dataset.with_space(space.clone()).unwrap()
        };
        let rounded = dataset(made.mapv(|x| (1e4 * x).round() / 1e4));
        assert_eq!((rounded.space(), rounded.lost_recipe()), (&space, None));
        for change in changes {
            let changed = dataset(made.mapv(change));
            assert_eq!(changed.space(), &FeatureSpace::named(space.names()));
            assert_says(changed.lost_recipe().unwrap(), &[recipe, "raw spectra"]);
        }
    }
}
