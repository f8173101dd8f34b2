//! Interruptions, full disks and oversized files: nothing is lost, and work resumes.

use std::fs;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ferulic_training::{Error, Folds, Trainer};

use crate::support::*;

/// A trainer that saves every epoch and stops at the share `stop`, and the count of its steps.
fn interruptible(toml: &[&str], folder: &Folder, stop: f64) -> (Trainer, Arc<AtomicUsize>) {
    let steps = Arc::new(AtomicUsize::new(0));
    let counted = steps.clone();
    let trainer = trainer(toml)
        .with_checkpoints(folder.path("saved"), Duration::ZERO, drop)
        .on_progress(move |progress| {
            counted.fetch_add(1, Ordering::Relaxed);
            match progress.share_done < stop {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            }
        });
    (trainer, steps)
}

#[test]
fn an_interrupted_fit_resumes_to_the_same_model_in_fewer_steps() {
    let data = simulated(&[100, 100], 2.0, 0);
    let variants = [
        [
            MLP,
            "training = { epochs = 8, learning_rate = 0.1, patience = 4 }",
        ],
        [
            CNN,
            "training = { epochs = 8, averaging = 'ema' }\naugmentation = { shift = 1, noise = 0.1 }",
        ],
        [
            MLP,
            "training = { epochs = 8, averaging = 'swa', swa_start = 0.1, sam_radius = 0.05 }",
        ],
        ["ensemble.members = 3\n", "training.epochs = 8"],
    ];
    for toml in variants {
        let (whole, all_steps) = interruptible(&toml, &Folder::new(), 2.0);
        let expected = whole.fit(&data).unwrap().to_bytes().unwrap();
        whole.remove_checkpoints();

        let folder = Folder::new();
        assert!(matches!(
            interruptible(&toml, &folder, 0.45).0.fit(&data),
            Err(Error::Cancelled)
        ));
        let (resumed, steps) = interruptible(&toml, &folder, 2.0);
        assert!(
            resumed.fit(&data).unwrap().to_bytes().unwrap() == expected,
            "{toml:?}"
        );
        assert!(
            steps.load(Ordering::Relaxed) + 6 < all_steps.load(Ordering::Relaxed),
            "{toml:?}"
        );
        resumed.remove_checkpoints();
        assert!(!folder.path("saved").exists());
    }
}

#[test]
fn a_checkpoint_serves_only_its_own_data_fold_and_seed() {
    let (folder, toml) = (Folder::new(), [MLP, BRIEF]);
    let [data, other] = [0, 1].map(|seed| simulated(&[40, 40], 2.0, seed));
    let saving = || interruptible(&toml, &folder, 2.0).0;
    saving().fit(&data).unwrap();
    let bytes = |trainer: Trainer, data| trainer.fit(data).unwrap().to_bytes().unwrap();
    assert!(bytes(saving(), &other) == bytes(trainer(&toml), &other));
    assert!(bytes(saving().with_seed(1), &data) == bytes(trainer(&toml).with_seed(1), &data));
    let folds = |trainer: Trainer| {
        trainer
            .cross_validate(&data, &Folds::Stratified(2), &options(None), false)
            .unwrap()
            .models
    };
    assert_eq!(folds(saving()), folds(trainer(&toml)));
}

#[test]
fn a_checkpoint_that_cannot_be_read_or_written_is_named_and_training_goes_on() {
    let (folder, data) = (Folder::new(), simulated(&[40, 40], 2.0, 0));
    let expected = train(&[MLP, BRIEF], &data).to_bytes().unwrap();
    interruptible(&[MLP, BRIEF], &folder, 2.0)
        .0
        .fit(&data)
        .unwrap();
    for file in fs::read_dir(folder.path("saved")).unwrap() {
        fs::write(file.unwrap().path(), "cut").unwrap();
    }
    folder.write("a-file", "");
    for (name, words) in [("saved", "cannot resume from"), ("a-file", "cannot write")] {
        let (sender, warnings) = std::sync::mpsc::channel();
        let warn = move |warning| sender.send(warning).unwrap();
        let trainer =
            trainer(&[MLP, BRIEF]).with_checkpoints(folder.path(name), Duration::ZERO, warn);
        assert!(trainer.fit(&data).unwrap().to_bytes().unwrap() == expected);
        let warnings: Vec<String> = warnings.try_iter().collect();
        assert!(
            warnings.len() == 1 && warnings[0].contains(words),
            "{warnings:?}"
        );
    }
}

#[test]
fn a_killed_run_leaves_the_old_model_and_the_same_command_finishes_it() {
    let folder = Folder::with_model("");
    let model = |name| fs::read(folder.path(name)).unwrap();
    let old = model("m.ferulic");
    let train = "train train.csv --label label --model tiny.toml --epochs 150 --patience 0";
    let mut running = folder
        .command(
            &format!("{train} --checkpoint-every 0 --out m.ferulic"),
            &[],
        )
        .spawn()
        .unwrap();
    let has_saved = || {
        let files = fs::read_dir(folder.path("m.ferulic.checkpoint"))
            .into_iter()
            .flatten()
            .flatten();
        files
            .map(|file| file.path())
            .any(|path| path.extension().is_some_and(|kind| kind == "member"))
    };
    while !has_saved() {
        assert!(
            running.try_wait().unwrap().is_none(),
            "it ended without a checkpoint"
        );
        std::thread::sleep(Duration::from_millis(2));
    }
    running.kill().unwrap();
    running.wait().unwrap();
    assert!(model("m.ferulic") == old);
    // As if it had been killed in the middle of a write.
    folder.write("m.ferulic.checkpoint/.ferulic-0.part", "half");

    assert!(
        folder
            .ok(&format!("{train} --out m.ferulic"))
            .err
            .contains("resuming")
    );
    folder.ok(&format!("{train} --out whole.ferulic"));
    assert!(model("m.ferulic") == model("whole.ferulic"));
    assert!(!folder.path("m.ferulic.checkpoint").exists());
}

/// Runs the program after the shell's `limits`.
#[cfg(target_os = "linux")]
fn run_within(limits: &str, folder: &Folder, line: &str) -> Run {
    let program = folder.command(line, &[]);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("{limits}; exec \"$0\" \"$@\"")]);
    shell
        .arg(program.get_program())
        .args(program.get_args())
        .current_dir(folder.path(""));
    Run::of(shell)
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_leaves_every_older_file() {
    let folder = Folder::with_model("");
    let commands = [
        "train train.csv --label label --model tiny.toml --out old",
        "calibrate m.ferulic test.csv --method laplace --out old",
        "predict m.ferulic test.csv --out old",
        "predict m.ferulic test.csv --report old",
        "evaluate m.ferulic test.csv --predictions old",
        "features test.csv --out old",
    ];
    folder.write("old", "earlier");
    let count = || fs::read_dir(folder.path("")).unwrap().count();
    let before = count();
    for line in commands {
        // Writes fail past 1 KiB, as they would on a full disk.
        let run = run_within("trap '' XFSZ; ulimit -f 2", &folder, line);
        assert!(
            run.code == 1 && run.err.contains("cannot write old"),
            "{line}: {}",
            run.err
        );
        assert_eq!(
            (folder.read("old").as_str(), count()),
            ("earlier", before),
            "{line}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn files_past_a_limit_are_refused_within_a_cap_on_memory_and_processor_time() {
    let folder = Folder::new();
    fs::create_dir(folder.path("spot")).unwrap();
    folder.write("spot/fid", [1; 400]);
    folder.write("spot/acqu", "##$TD= 4000000000\n##$DELAY= 19590\n##$DW= 2\n##$BYTORDA= 0\n##$ML1= 5461610\n##$ML2= 476\n##$ML3= 0\n");
    folder.write(
        "line.txt",
        format!("2000 1\n2001 {}\n", "7".repeat(1 << 20)),
    );
    folder.write("deep.mzXML", format!("<mzXML>{}", "<scan>".repeat(100_000)));
    folder.write("count.mzXML", "<mzXML><scan num='1' peaksCount='4000000000'><peaks precision='32'>RPogAD+AAAA=</peaks></scan></mzXML>");
    folder.write(
        "row.csv",
        format!("id,a1,a2,a3\nx,1,2,3\ny,{}\n", "1,".repeat(9 << 20)),
    );
    let header = "{'descr': '<f4', 'fortran_order': False, 'shape': (4000000000, 6000)}";
    folder.write(
        "rows.npy",
        [
            b"\x93NUMPY\x01\x00\x76\x00",
            format!("{header:117}\n").as_bytes(),
        ]
        .concat(),
    );
    folder.write(
        "bins.toml",
        "[bins]\nfrom = 2000\nto = 20000\nwidth = 0.000001",
    );
    folder.write(
        "huge.ferulic",
        [&(1_u64 << 40).to_le_bytes()[..], b"{}"].concat(),
    );
    folder.write("table.csv", table(&simulated(&[9, 9], 2.0, 0), "x"));
    folder.write("network.toml", "network.hidden = [65536, 65536]");
    let classes = (0..10_001).map(|class| format!("c{class},1,2,3\nc{class},3,2,1\n"));
    folder.write(
        "classes.csv",
        "label,a1,a2,a3\n".to_owned() + &classes.collect::<String>(),
    );
    let cases = [
        ("features spot", "4000000000"),
        ("features line.txt", "line"),
        ("features deep.mzXML", "64"),
        ("features count.mzXML", "4000000000"),
        ("features row.csv", "16 MiB"),
        ("features rows.npy", "rows.npy"),
        ("features spot --recipe bins.toml", "bins"),
        ("inspect huge.ferulic", "huge.ferulic"),
        (
            "train table.csv --label label --model network.toml --device cpu --out m",
            "GB of memory",
        ),
        (
            "train classes.csv --label label --out m",
            "10001 different labels",
        ),
    ];
    for (line, words) in cases {
        let run = run_within(
            "ulimit -d 500000; ulimit -t 20",
            &folder,
            &format!("{line} --threads 2"),
        );
        assert!(
            (1..=3).contains(&run.code) && run.err.contains(words),
            "{line}: {} {}",
            run.code,
            run.err
        );
    }
}

#[test]
fn a_reader_that_leaves_early_costs_no_other_output() {
    let folder = Folder::with_model("");
    folder.write("many.csv", table(&simulated(&[2000, 2000], 2.5, 3), "new"));
    for line in [
        "predict m.ferulic many.csv",
        "predict m.ferulic many.csv --json",
        "evaluate m.ferulic test.csv",
        "explain m.ferulic test.csv",
    ] {
        for (flags, has_report) in [("", false), ("--report r.html", true)] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let mut command = folder.command(&format!("{line} {flags}"), &[]);
            command.stdout(writer);
            let run = Run::of(command);
            assert_eq!(
                (run.code, fs::remove_file(folder.path("r.html")).is_ok()),
                (0, has_report),
                "{line}: {}",
                run.err
            );
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_the_report_leaves_the_result() {
    let folder = Folder::with_model("");
    for line in [
        "cv train.csv --label label --model tiny.toml --folds 2",
        "evaluate m.ferulic test.csv",
    ] {
        let run = folder.run(&format!("{line} --json --report /dev/full"));
        assert!(
            run.code == 1 && run.err.contains("cannot write /dev/full"),
            "{run:?}"
        );
        assert!(run.json()["accuracy"].as_f64().unwrap() > 0.7);
    }
    let draws = "--method mc-dropout --pass-probabilities /dev/full";
    folder.fails(
        &format!("predict m.ferulic test.csv --out kept.csv {draws}"),
        1,
        &["cannot write /dev/full"],
    );
    assert_eq!(rows_of(&folder.read("kept.csv")).len(), 180);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_follows_the_job_and_what_cannot_fit_is_refused_before_training() {
    let folder = Folder::new();
    let write = |name: &str, [rows, width, classes]: [usize; 3]| {
        let value = |(row, bin): (usize, usize)| ((row + 1) * (bin + 7) * 7919 % 10_007) as f32;
        let labels = (0..rows).map(|row| format!("c{}", row % classes)).collect();
        let data = ferulic_spectra::Dataset::new(
            ndarray::Array2::from_shape_fn((rows, width), value),
            labels,
        );
        folder.write(name, table(&data.unwrap(), "x"));
    };
    let within = |line: &str| {
        run_within(
            "ulimit -d 2000000",
            &folder,
            &format!("{line} --threads 2 --device cpu"),
        )
    };
    write("classes.csv", [1200, 20, 400]);
    write("wide.csv", [8, 400_000, 2]);
    for line in [
        "train classes.csv --label label --epochs 1 --members 2 --out m",
        "evaluate m classes.csv --report r.html",
        "train wide.csv --label label --epochs 1 --members 2 --out m",
    ] {
        let run = within(line);
        assert!(run.code == 0 && run.err.len() < 4000, "{line}: {}", run.err);
    }
    for (flags, words) in [
        ("classes.csv --hessian full", "use the kron"),
        ("wide.csv --model mlp", "GB of memory"),
    ] {
        // So many epochs would never end.
        let run = within(&format!(
            "train {flags} --label label --epochs 1000000 --patience 0 --out m"
        ));
        assert!(
            run.code == 1 && run.err.contains(words),
            "{flags}: {}",
            run.err
        );
    }
}
