//! Flags that several commands share, and their translation into the libraries' options.

pub(crate) mod data;
pub(crate) mod given;
pub(crate) mod guarantees;
pub(crate) mod journal;
pub(crate) mod labels;
pub(crate) mod parts;
pub(crate) mod running;
pub(crate) mod scoring;
pub(crate) mod spectra;
pub(crate) mod training;

use crate::Usage;

/// A value that a library refused came from a flag, so the call was wrong.
pub(crate) fn wrong_call(error: impl ToString) -> anyhow::Error {
    Usage(error.to_string()).into()
}

/// Refuses the first flag that was given although it has no effect here.
pub(crate) fn refuse_unused(flags: &[(&str, bool)], reason: &str) -> anyhow::Result<()> {
    match flags.iter().find(|(_, given)| *given) {
        Some((flag, _)) => Err(wrong_call(format!("{flag} {reason}"))),
        None => Ok(()),
    }
}

/// A library's message, in which "the option `id_pattern`" has become `--id-pattern`.
pub(crate) fn as_flags(message: &str) -> String {
    let mut parts = message.split("the option `");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (name, rest) = part.split_once('`').unwrap_or((part, ""));
        format!("{text}--{}{rest}", name.replace('_', "-"))
    })
}
