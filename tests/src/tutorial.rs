//! The tutorial's commands, as they are printed, and what it says of them.

#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use crate::support::*;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

#[test]
fn the_tutorial_leads_from_a_folder_to_a_monitored_week() {
    let folder = Folder::new();
    let program = folder.command("", &[]).get_program().to_owned();
    let programs = Path::new(&program).parent().unwrap().display();
    let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
    let blocks = TUTORIAL.split("```sh\n").skip(1);
    let runs = Vec::from_iter(blocks.map(|rest| {
        let (script, mut shell) = (rest.split_once("```").unwrap().0, Command::new("sh"));
        shell
            .args(["-ec", script])
            .env("PATH", &path)
            .current_dir(folder.path(""));
        let run = Run::of(shell);
        assert_eq!(run.code, 0, "{script}{}", run.err);
        (script, run)
    }));
    let of = |words: &str| {
        &runs
            .iter()
            .find(|(script, _)| script.contains(words))
            .unwrap()
            .1
    };

    let monday = rows_of(&folder.read("monday.csv"));
    assert!(monday.len() == 24 && monday[13]["position"] == "B2");
    assert!(
        monday
            .iter()
            .filter(|row| row["referral"].is_empty())
            .count()
            > 12
    );
    let friday = rows_of(&folder.read("friday.csv"));
    assert!(friday.iter().all(|row| row["referral"] == "poor quality"));
    assert!(
        of("for day").err.contains("calibrat"),
        "{}",
        of("for day").err
    );
    let verdicts = of("ferulic monitor").rows();
    assert!(
        verdicts[0]["n"] == "120" && verdicts[0]["alarm"] == "false",
        "{verdicts:?}"
    );
    assert_eq!(of("ferulic adopt").rows().len(), 4);
}
