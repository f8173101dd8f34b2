//! Reports in headless Chromium.

use std::process::Command;

use crate::pages::{everything, hostile_names, plain_names};
use crate::panel_pages::everything_of_a_panel;
use crate::plate_pages::{page_of, plates, spot};

/// Headless Chromium has no narrower window; it is well within the style sheet's phone layout.
const PHONE: u32 = 500;
const LAPTOP: u32 = 1280;

/// The messages of the browser's console: the probe's, and all others.
struct Console {
    probe: String,
    others: Vec<String>,
}

/// Opens the page with the probe appended; `None` without Chromium.
fn open(page: &str, width: u32) -> Option<Console> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.html");
    std::fs::write(
        &file,
        format!("{page}<script>{}</script>", include_str!("probe.js")),
    )
    .unwrap();
    let mut chromium = Command::new("chromium");
    chromium
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--dump-dom",
            "--enable-logging=stderr",
        ])
        // The browser's own services stay offline too.
        .args([
            "--disable-background-networking",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ])
        .arg(format!("--window-size={width},900"))
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .arg(&file);
    // Chromium refuses to run its sandbox as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&file.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = match chromium.output() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            ferulic_shared_data::skip("chromium is not on the PATH");
            return None;
        }
        output => output.unwrap(),
    };
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    let messages = log
        .lines()
        .filter(|line| line.contains(":CONSOLE"))
        .map(String::from);
    let (probe, others): (Vec<_>, _) = messages.partition(|line| line.contains("\"probe "));
    Some(Console {
        probe: probe.join("\n"),
        others,
    })
}

#[test]
fn a_report_sorts_fits_and_asks_for_nothing() {
    let cases = [
        (plain_names(20), plain_names(120), LAPTOP),
        (hostile_names(3), hostile_names(120), LAPTOP),
        (hostile_names(20), hostile_names(120), PHONE),
    ];
    for (classes, ids, width) in cases {
        let Some(console) = open(&everything(&classes, &ids).html(), width) else {
            return;
        };
        assert_eq!(console.others, [""; 0]);
        let first = format!("first={}", ids[0]);
        for expected in [
            "orders=mixed,rising,falling",
            &first,
            "rows=120",
            "too_wide=0",
            "cut_labels=0",
            "requests=0",
        ] {
            assert!(
                console.probe.contains(&format!("{expected};")),
                "{expected} at {width}:\n{}",
                console.probe
            );
        }
    }
}

#[test]
fn a_panel_fits_and_asks_for_nothing() {
    for (targets, width) in [
        (plain_names(30), LAPTOP),
        (hostile_names(4), LAPTOP),
        (hostile_names(8), PHONE),
    ] {
        let page = everything_of_a_panel(&targets, &hostile_names(40)).html();
        let Some(console) = open(&page, width) else {
            return;
        };
        assert_eq!(console.others, [""; 0]);
        for expected in ["too_wide=0;", "cut_labels=0;", "requests=0;"] {
            assert!(
                console.probe.contains(expected),
                "{expected} at {width}:\n{}",
                console.probe
            );
        }
    }
}

#[test]
fn a_plate_is_worked_through_by_pointer_and_by_keyboard() {
    for (names, [rows, columns], drugs, width) in [
        (plain_names(2), [8, 12], plain_names(0), LAPTOP),
        (plain_names(2), [8, 12], plain_names(19), LAPTOP),
        (plain_names(2), [6, 8], plain_names(35), LAPTOP),
        (plain_names(2), [6, 8], plain_names(50), LAPTOP),
        (hostile_names(2), [16, 24], plain_names(0), PHONE),
        (hostile_names(2), [6, 8], hostile_names(8), PHONE),
    ] {
        let page = page_of(plates(&names, [rows, columns], &names, &drugs));
        let page = format!("{page}<script>{}</script>", include_str!("bench.js"));
        let Some(console) = open(&page, width) else {
            return;
        };
        assert_eq!(console.others, [""; 0]);
        let again = [3, 13, 20].map(|place| spot(place, columns)).join(",");
        for expected in [
            // The first that needs a second look.
            ["opens=A4 · 24-00003", "opens=A1 · 24-00000"][usize::from(!drugs.is_empty())],
            &format!("chosen=B2 · 24-00{:03}", columns + 1),
            "row=B2",
            "mirrored=true",
            "marked=5",
            "keys=B3,C3,C2,B2,A1,A1",
            "stops=2",
            "opened=A2",
            "fits=true",
            &format!("again={again}"),
            "lit=true",
            "too_wide=0",
            "cut_labels=0",
            "requests=0",
        ] {
            assert!(
                console.probe.contains(&format!("{expected};")),
                "{expected} at {width}:\n{}",
                console.probe
            );
        }
    }
}

#[test]
fn the_probe_sees_a_request_an_error_and_an_overflow() {
    let faults = r#"<img src="absent.png"><script>absent()</script><div style="width:3000px">wide</div></main>"#;
    let page = everything(&plain_names(2), &plain_names(30))
        .html()
        .replace("</main>", faults);
    let Some(console) = open(&page, LAPTOP) else {
        return;
    };
    let others = console.others.join("\n");
    assert!(
        others.contains("absent.png") && others.contains("absent is not defined"),
        "{others}"
    );
    assert!(console.probe.contains("too_wide=1;"), "{}", console.probe);
}
