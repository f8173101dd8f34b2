//! What a journal of a million simulated answers costs: `cargo bench -p ferulic-journal`.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../src/tests/laboratory.rs"]
mod laboratory;

use std::time::Instant;

use laboratory::{Laboratory, bounded};

const ANSWERS: usize = 1_000_000;
const PLATE: usize = 96;

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    println!("{what}: {:.3} s", start.elapsed().as_secs_f64());
    result
}

fn main() {
    let (mut laboratory, mut site) = Laboratory::single(2000, &bounded(0.03, 0.03), 0);
    let mut isolates = site.isolates(ANSWERS);
    for (place, isolate) in isolates.iter_mut().enumerate() {
        let (month, day) = (place / 28_000, place / 1000 % 28 + 1);
        isolate.subject.acquired = Some(format!(
            "{}-{:02}-{day:02}T08:00:00",
            2024 + month / 12,
            month % 12 + 1
        ));
    }
    timed("scoring and recording a million, in 1000 runs", || {
        isolates
            .chunks(1000)
            .for_each(|batch| drop(laboratory.predict(batch)));
    });
    timed("monitor, with none confirmed", || laboratory.monitor());
    timed("confirming a million", || laboratory.confirm(&isolates));
    drop(isolates);
    let monitoring = timed("monitor, with all confirmed", || {
        laboratory.monitor().to_json()
    });
    assert_eq!(monitoring["n"], ANSWERS);
    let plate = site.isolates(PLATE);
    timed("recording a plate", || laboratory.predict(&plate));
    timed("confirming a plate", || laboratory.confirm(&plate));
    laboratory.options.adapt = true;
    timed("adapting, and recording a plate", || {
        laboratory.predict(&site.isolates(PLATE))
    });
    println!(
        "size: {} MB",
        laboratory.journal.metadata().unwrap().len() / 1_000_000
    );
}
