//! Besides its own check, this makes `cargo test` build the program, which the end-to-end tests run.

use std::process::Command;

fn help(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_ferulic"))
        .args(arguments)
        .arg("--help")
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

#[test]
fn every_command_shows_an_example_of_itself() {
    let overview = help(&[]);
    let listing = overview
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let names = listing
        .lines()
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let names: Vec<&str> = names.filter(|&name| name != "help").collect();
    assert!(names.contains(&"train"), "{overview}");
    for name in names {
        assert!(
            help(&[name]).contains(&format!("  ferulic {name} ")),
            "{name}"
        );
    }
}
