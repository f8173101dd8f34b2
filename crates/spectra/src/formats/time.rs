//! Times of acquisition, as instruments spell them.

const PATTERN: &str = "0000-00-00T00:00:00";

/// `2024-03-25T14:05:09` for ISO 8601 with a `T` or a space. It stays on the instrument's clock, and
/// loses any fraction of a second and any zone.
pub(crate) fn plain(text: &str) -> Option<String> {
    let time = text.trim().get(..PATTERN.len())?.replacen(' ', "T", 1);
    let fits = |(found, wanted): (u8, u8)| match wanted {
        b'0' => found.is_ascii_digit(),
        _ => found == wanted,
    };
    // Converters write the year 0 or 1 where they know no time.
    (time.bytes().zip(PATTERN.bytes()).all(fits) && !time.starts_with('0')).then_some(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_instruments_own_time() {
        for text in [
            "2024-03-25T14:05:09.759+02:00",
            "2024-03-25T14:05:09Z",
            " 2024-03-25 14:05:09",
        ] {
            assert_eq!(plain(text).as_deref(), Some("2024-03-25T14:05:09"));
        }
        for text in [
            "",
            "0",
            "25.03.2024 14:05:09",
            "0001-01-01T00:00:00",
            "2024-03-25T14:05:0é",
        ] {
            assert_eq!(plain(text), None, "{text}");
        }
    }
}
