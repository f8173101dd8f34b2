//! What the stored arrays give away, now and in model format 1.

use std::collections::{BTreeMap, BTreeSet};

use ferulic_novelty::Novelty;
use ndarray::{Array1, Array2, ArrayView1, Axis, array, concatenate};

use crate::spectra::{Spectra, flagged, mean};

/// Of the ridge regression in format 1.
const RIDGE: f32 = 0.5;

fn unit(vector: Array1<f32>) -> Array1<f32> {
    &vector / vector.dot(&vector).sqrt()
}

fn shape(spectrum: ArrayView1<f32>) -> Array1<f32> {
    let roots = spectrum.mapv(|value| value.powf(0.25));
    unit(&roots - roots.mean().unwrap())
}

/// Format 1's arrays for `rows`, unfolded: for each class, the sum of its centred shapes and then
/// all but the first of them, made orthonormal under their Gram matrix plus the ridge.
fn format_1(spectra: &Spectra, rows: &[usize], typical_share: f64) -> Novelty {
    let width = spectra.features.ncols();
    let shape = |&row: &usize| shape(spectra.features.row(row));
    let centre = rows
        .iter()
        .map(shape)
        .fold(Array1::<f32>::zeros(width), |sum, s| sum + s)
        / (2 * rows.len()) as f32;
    let (mut directions, mut classes) = (Array2::zeros((0, width)), Vec::new());
    for label in BTreeSet::from_iter(rows.iter().map(|&row| spectra.labels[row])) {
        let members: Vec<_> = rows
            .iter()
            .filter(|&&row| spectra.labels[row] == label)
            .collect();
        // With √λ in a column of its own beside each shape, that is plain Gram-Schmidt.
        let extended = |(place, row): (usize, &&usize)| {
            let own =
                Array1::from_shape_fn(members.len(), |i| f32::from(i == place) * RIDGE.sqrt());
            concatenate![Axis(0), unit(shape(row) - &centre), own]
        };
        let mut vectors: Vec<_> = members.iter().enumerate().map(extended).collect();
        vectors[0] = vectors.iter().cloned().reduce(|sum, v| sum + v).unwrap();
        for next in 0..vectors.len() {
            let residual = vectors[..next]
                .iter()
                .fold(vectors[next].clone(), |v, done| &v - done * v.dot(done));
            vectors[next] = unit(residual);
            directions
                .push_row(vectors[next].slice_axis(Axis(0), (..width).into()))
                .unwrap();
        }
        classes.push([members.len() as f64, typical_share]);
    }
    let singles = vec![
        ("signs".into(), Array2::ones((1, width))),
        ("contrasts".into(), array![[0.0, 1.0]]),
        ("centre".into(), centre.insert_axis(Axis(0))),
        ("directions".into(), directions),
    ];
    let held_out =
        Vec::from_iter((0..30).map(|group| [f64::from(group) / 100.0, f64::from(group)]));
    let doubles = vec![
        ("classes".into(), classes.into()),
        ("held_out".into(), held_out.into()),
    ];
    Novelty::from_arrays(width, singles, doubles).unwrap()
}

/// Every shape that the arrays offer in closed form.
fn recovered(novelty: &Novelty) -> Vec<Array1<f32>> {
    let (singles, doubles) = novelty.to_arrays();
    let (singles, doubles) = (BTreeMap::from_iter(singles), BTreeMap::from_iter(doubles));
    let centre = singles["centre"].row(0);
    let uncentred = |direction: Array1<f32>| {
        let direction = unit(direction);
        let along = direction.dot(&centre);
        direction * ((along * along + 1.0 - centre.dot(&centre)).sqrt() - along) + centre
    };
    let (mut found, mut means) = (vec![centre.to_owned()], Vec::new());
    let mut rest = singles["directions"].view();
    for &count in doubles["classes"].column(0) {
        let own;
        (own, rest) = rest.split_at(Axis(0), count as usize);
        found.extend(own.rows().into_iter().map(|row| row.to_owned()));
        means.push(uncentred(own.row(0).to_owned()));
        found.extend(unregressed(own.to_owned()).into_iter().map(uncentred));
    }
    // The centre, less all classes but one.
    let total = means
        .iter()
        .fold(Array1::<f32>::zeros(centre.len()), |sum, mean| sum + mean);
    let scaled = &centre * (2 * means.len()) as f32;
    found.extend(means.iter().map(|mean| &scaled - &total + mean));
    found.extend(means);
    let unfolded = |shape: Array1<f32>| unit(shape * singles["signs"].row(0));
    found.into_iter().map(unfolded).collect()
}

/// Undoes format 1's Gram-Schmidt. The directions are D = WA, so DDᵀ + λWWᵀ = I; and row i of W
/// has one value in its own place and another in all places that no earlier row has used.
fn unregressed(directions: Array2<f32>) -> Vec<Array1<f32>> {
    let count = directions.nrows();
    let products = (Array2::eye(count) - directions.dot(&directions.t())) / RIDGE;
    // W = LS, where L is lower triangular and S's rows are all ones and then single ones.
    let start = Array2::from_shape_fn((count, count), |(i, j)| f32::from(i == 0 || i == j));
    let [of_products, of_start] = [products, start.dot(&start.t())].map(cholesky);
    let mut solved = directions;
    for row in 0..count {
        let known = of_products.row(row).dot(&solved) - &solved.row(row) * of_products[[row, row]];
        let value = (&solved.row(row) - &known) / of_products[[row, row]];
        solved.row_mut(row).assign(&value);
    }
    let mut shapes: Vec<_> = of_start
        .dot(&solved)
        .rows()
        .into_iter()
        .map(|row| row.to_owned())
        .collect();
    shapes[0] = shapes[1..]
        .iter()
        .fold(shapes[0].clone(), |sum, shape| sum - shape);
    shapes
}

fn cholesky(matrix: Array2<f32>) -> Array2<f32> {
    let mut lower = Array2::<f32>::zeros(matrix.dim());
    for row in 0..matrix.nrows() {
        for column in 0..=row {
            let left = matrix[[row, column]] - lower.row(row).dot(&lower.row(column));
            lower[[row, column]] = if row == column {
                left.sqrt()
            } else {
                left / lower[[column, column]]
            };
        }
    }
    lower
}

/// For each of `rows`: the correlation of the best recovered shape, and that of its class's mean.
fn closeness(novelty: &Novelty, spectra: &Spectra, rows: &[usize]) -> Vec<[f32; 2]> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &row in rows {
        let key = (spectra.labels[row], spectra.groups[row]);
        groups
            .entry(key)
            .or_default()
            .push(shape(spectra.features.row(row)));
    }
    let mut means = BTreeMap::new();
    for ((label, _), shapes) in groups {
        let mean = means
            .entry(label)
            .or_insert(Array1::<f32>::zeros(novelty.width()));
        shapes
            .iter()
            .for_each(|shape| mean.scaled_add(1.0 / shapes.len() as f32, shape));
    }
    let means: BTreeMap<_, _> = means
        .into_iter()
        .map(|(label, mean)| (label, unit(mean)))
        .collect();
    let found = recovered(novelty);
    let of_row = |&row: &usize| {
        let shape = shape(spectra.features.row(row));
        let best = |shapes: &mut dyn Iterator<Item = &Array1<f32>>| {
            shapes.map(|s| s.dot(&shape)).fold(0.0, f32::max)
        };
        // An odd strain can be more like another class's mean, which is not made from it.
        [best(&mut found.iter()), best(&mut means.values())]
    };
    rows.iter().map(of_row).collect()
}

#[track_caller]
pub fn assert_shareable(novelty: &Novelty, spectra: &Spectra, rows: &[usize]) {
    assert!(!novelty.reveals_spectra());
    let sketched = novelty.sketched_classes();
    for (&row, [found, mean]) in rows.iter().zip(closeness(novelty, spectra, rows)) {
        // A blend of the means, such as the centre, can suit an odd spectrum a little better.
        assert!(
            found <= mean.max(0.35) + 0.03,
            "row {row}: {found} beside {mean}"
        );
        let is_sketched = sketched.contains(&spectra.labels[row]);
        assert!(!is_sketched || found < 0.85, "row {row}: {found}");
    }
}

#[test]
fn format_1_gives_back_every_training_spectrum_and_says_so() {
    let spectra = Spectra::simulated(3, 18, 300, 0);
    let rows = spectra.rows(|_| true);
    let (singles, doubles) = format_1(&spectra, &rows, 0.5).to_arrays();
    let old = Novelty::from_arrays(300, singles, doubles).unwrap();
    assert!(old.reveals_spectra() && old.sketched_classes().is_empty());
    assert!(
        closeness(&old, &spectra, &rows)
            .iter()
            .all(|&[found, mean]| found > 0.999 && mean < 0.95)
    );
}

#[test]
fn no_spectrum_can_be_read_back_however_few_the_groups() {
    for (classes, groups) in [
        (3, 18),
        (2, 10),
        (2, 9),
        (1, 2),
        (2, 2),
        (2, 5),
        (10, 12),
        (8, 35),
    ] {
        let spectra = Spectra::simulated(classes, groups, 300, 0);
        let rows = spectra.rows(|_| true);
        let novelty = spectra.fit(&rows, 0);
        assert_shareable(&novelty, &spectra, &rows);
        let is_small = |class: &usize| (groups - class).div_ceil(classes) < 5;
        assert_eq!(
            novelty.sketched_classes(),
            Vec::from_iter((0..classes).filter(is_small))
        );
    }
}

#[test]
fn flat_spectra_do_not_count_towards_five_groups() {
    let mut spectra = Spectra::simulated(1, 6, 300, 0);
    spectra
        .features
        .slice_axis_mut(Axis(0), (3..).into())
        .fill(0.0);
    let novelty = spectra.fit(&spectra.rows(|_| true), 0);
    assert_eq!(novelty.sketched_classes(), [0]);
    assert_shareable(&novelty, &spectra, &[0, 1, 2]);
}

#[test]
fn format_1_at_a_new_site_reveals_nothing_yet_knows_the_classes_that_the_site_lacks() {
    let spectra = Spectra::simulated(3, 150, 300, 1);
    // Class 2 had one group in training, and the site has none of it.
    let training = spectra.rows(|row| row < 9 || row < 60 && spectra.labels[row] < 2);
    let site_rows = spectra.rows(|row| row >= 60 && spectra.labels[row] < 2);
    let site = spectra.for_site(&format_1(&spectra, &training, 0.5), &site_rows, 0);
    assert_eq!(site.sketched_classes(), [2]);
    assert_shareable(&site, &spectra, &[training, site_rows].concat());
    let lacking = spectra.distances(&site, &spectra.rows(|row| spectra.labels[row] == 2));
    let strangers = Spectra::simulated(1, 10, 300, 2).features;
    assert_eq!(flagged(&site, strangers.view()), 1.0);
    let nearest_stranger = site
        .distances(strangers.view())
        .into_iter()
        .fold(1.0, f64::min);
    assert!(lacking.iter().all(|&distance| distance < nearest_stranger));
}

#[test]
fn a_class_of_format_1_that_the_site_lacks_stays_familiar() {
    let spectra = Spectra::simulated(3, 150, 300, 1);
    let training = spectra.rows(|row| row < 90);
    // Format 1 stored the mean share that a class's directions explain of held-out spectra.
    let unscaled = format_1(&spectra, &training, 1.0);
    let share = 1.0 - mean(spectra.distances(&unscaled, &spectra.rows(|row| row >= 90)));
    let earlier = format_1(&spectra, &training, share);
    let site_rows = spectra.rows(|row| row >= 90 && spectra.labels[row] < 2);
    let site = spectra.for_site(&earlier, &site_rows, 0);
    let lacking = spectra.rows(|row| row >= 90 && spectra.labels[row] == 2);
    let wrongly_flagged = spectra.flagged(&site, &lacking);
    assert!(wrongly_flagged < 0.15, "{wrongly_flagged}");
    let strangers = Spectra::simulated(5, 20, 300, 2).features;
    assert_eq!(flagged(&site, strangers.view()), 1.0);
}
