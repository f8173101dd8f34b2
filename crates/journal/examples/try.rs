#![allow(dead_code, missing_docs)]
#[path = "../src/tests/laboratory.rs"]
mod laboratory;
use laboratory::*;
use ferulic_answers::*;
use ferulic_journal::*;
fn dress(isolates: &mut [Isolate], week: usize) {
    for (i, it) in isolates.iter_mut().enumerate() {
        let d = jiff::civil::date(2024, 1, 2).checked_add(jiff::Span::new().weeks(week as i64)).unwrap();
        it.subject.acquired = Some(format!("{d}T09:00:00"));
        it.subject.run = Some(format!("plate-{}", week + 1));
        it.subject.positions = vec![format!("{}{}", (b'A' + (i / 12 % 8) as u8) as char, i % 12 + 1)];
        it.subject.sources = vec![format!("/spectra/plate-{}/{}.txt", week + 1, it.subject.id).into()];
        it.subject.aliases = vec![format!("{}.txt", it.subject.id)];
        if i == 7 { it.subject.status = Status::NoSignal; }
    }
}
fn main() {
    let a: Vec<String> = std::env::args().collect();
    match &a[1][..] {
        "fixture" | "page" => {
            let big = a[1] == "page";
            let (mut first, mut site) = Laboratory::single(300, &bounded(0.05, 0.05), 0);
            first.journal = a[2].clone().into();
            first.model.rules.map = vec![("POS".into(), "R".into())];
            let plain = site.isolates(2);
            first.predict(&plain);
            let mut again = plain.clone();
            again[0].subject.id = "copy".into();
            first.predict(&again);
            for week in 0..if big { 12 } else { 3 } {
                first.options.adapt = week >= if big { 9 } else { 2 };
                site.drift = if week >= if big { 7 } else { 1 } { 4.0 } else { 0.0 };
                let mut is = site.isolates(if big { 96 } else { 30 });
                dress(&mut is, week);
                first.predict(&is);
                first.confirm(&is);
            }
            first.enter("id,oxacillin\niso1,POS\niso2,S\n", |_| ()).unwrap();
            first.enter("id,oxacillin\niso1,S\n", |_| ()).unwrap();
            first.enter("id,oxacillin\niso2,S\n", |it| it.withdraw = true).unwrap();
            let mut site = Site::new(&[2, 2], 1);
            site.count = 5000;
            let mut panel = Laboratory::new(&[("species", &["Escherichia coli", "Escherichia <b>albertii</b>"]), ("Ciprofloxacin", DRUG)], Layout::BySpecies, &site.isolates(600), &bounded(0.05, 0.05));
            panel.journal = first.journal.clone();
            panel.model.name = Some("panel.ferulic".into());
            panel.model.targets[0].taxonomy = Some(Taxonomy::new(vec!["species".into(), "genus".into()], panel.model.targets[0].classes.iter().map(|c| vec![c.clone(), "Escherichia".into()]).collect()).unwrap());
            let mut is = site.isolates(if big { 200 } else { 25 });
            dress(&mut is, 3);
            let (run, jury) = panel.begin().unwrap();
            let mut answers = panel.answer(&jury, &is);
            for own in &mut answers { if let Some(e) = &mut own[0].estimate { e.taxon = Some(panel.model.targets[0].taxonomy.as_ref().unwrap().lowest(e.set.as_ref().unwrap(), 0)); } }
            run.record(answers.iter_mut().map(Vec::as_mut_slice)).unwrap();
            panel.confirm(&is[..is.len() - 5]);
            println!("{:#}", panel.monitor().to_json());
        }
        "sheet" => {
            let (lab, mut site) = Laboratory::single(50, &Promises::default(), 0);
            let mut is = site.isolates(6);
            for (i, (it, id)) in is.iter_mut().zip(["24-001", "24-002", "Iso Müller", "007", "A1", "A1"]).enumerate() { it.subject.id = id.into(); it.subject.acquired = Some(format!("2024-03-{}T09:00:00", if i == 5 { 26 } else { 25 })); }
            lab.predict(&is[..5]); lab.predict(&is[5..]);
            let mut o = ConfirmOptions::default();
            o.labels.sheet = Some(a[2].clone().into());
            o.date_column = Some("taken".into());
            o.labels.intermediate = Some(ferulic_labels::Intermediate::Resistant);
            if let Err(e) = Journal::open(&lab.journal).unwrap().confirm(&o) { eprintln!("{e}"); drop(lab); std::process::exit(1) }
            let db = rusqlite::Connection::open(&lab.journal).unwrap();
            println!("{}", db.query_row("SELECT group_concat(answer || label) FROM results", [], |r| r.get::<_, String>(0)).unwrap());
        }
        "mrsa" => {
            let read = |p: &str| -> Vec<Isolate> { std::fs::read_to_string(p).unwrap().lines().map(|l| { let c: Vec<&str> = l.split(',').collect(); let p: f64 = c[1].parse().unwrap(); Isolate { subject: Subject::new(c[0]), probabilities: vec![vec![p, 1.0 - p]], labels: vec![usize::from(c[2] == "S")] } }).collect() };
            for f in &a[3..] { for batch in [20, 100] {
                let mut lab = Laboratory::new(&[("Label", DRUG)], Layout::Single, &read(&a[2]), &bounded(0.03, 0.03));
                (lab.options.adapt, lab.model.is_given) = (true, true);
                let m = lab.work_through(&read(f), batch, 20);
                println!("{f} {batch}: {}", m.records[0].summary());
                for w in &m.records[0].watches { println!("  {:?} {} {:.4} {:?}", w.rule, w.check.name, w.check.observed, w.alarm_after); }
            } }
        }
        "bench" => bench::main(),
        _ => {}
    }
}
mod bench { use super::laboratory;
use std::time::Instant;

use laboratory::{Laboratory, bounded};

const ANSWERS: usize = 1_000_000;
const PLATE: usize = 96;

fn cpu() -> f64 { std::fs::read_to_string("/proc/thread-self/schedstat").unwrap().split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9 }
fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T { let (c, start, result) = (cpu(), Instant::now(), work()); println!("{what}: {:.3} s wall, {:.3} cpu", start.elapsed().as_secs_f64(), cpu() - c); result }
pub fn main() {
    let (mut laboratory, mut site) = Laboratory::single(2000, &bounded(0.03, 0.03), 0);
    let mut isolates = site.isolates(ANSWERS);
    for (place, isolate) in isolates.iter_mut().enumerate() {
        let (month, day) = (place / 28_000, place / 1000 % 28 + 1);
        isolate.subject.acquired = Some(format!("{}-{:02}-{day:02}T08:00:00", 2024 + month / 12, month % 12 + 1));
    }
    timed("scoring and recording a million, in 1000 runs", || {
        isolates.chunks(1000).for_each(|batch| drop(laboratory.predict(batch)));
    });
    timed("monitor, with none confirmed", || laboratory.monitor());
    timed("confirming a million", || laboratory.confirm(&isolates));
    drop(isolates);
    let monitoring = timed("monitor, with all confirmed", || laboratory.monitor().to_json());
    assert_eq!(monitoring["n"], ANSWERS);
    let plate = site.isolates(PLATE);
    timed("recording a plate", || laboratory.predict(&plate));
    timed("confirming a plate", || laboratory.confirm(&plate));
    laboratory.options.adapt = true;
    timed("adapting, and recording a plate", || laboratory.predict(&site.isolates(PLATE)));
    println!("size: {} MB", laboratory.journal.metadata().unwrap().len() / 1_000_000);
}

}
