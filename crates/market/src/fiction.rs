//! Made-up dates and names, for masked and simulated markets.

use jiff::SignedDuration;
use jiff::civil::{Date, date};

/// A Monday, far enough off that nobody takes it for a real trading day.
const FIRST_DAY: Date = date(2101, 1, 3);

/// The made-up date of the bar that comes `offset` bars after an episode's first. Masked and
/// simulated markets trade on every weekday, since a pattern of holidays would give away a year.
pub fn fictional_date(offset: i64) -> Date {
    let days = 7 * offset.div_euclid(5) + offset.rem_euclid(5);
    FIRST_DAY.saturating_add(SignedDuration::from_hours(24 * days))
}

/// Appends `length` letters, 32 at most, made from `bits`, four bits each. They spell no word, ticker or number.
pub fn push_code_letters(text: &mut String, bits: u128, length: usize) {
    let pair = |byte: u8| [byte & 15, byte >> 4].map(|digit| CODE_LETTERS[usize::from(digit)]);
    let letters = bits.to_le_bytes().map(pair);
    text.push_str(str::from_utf8(&letters.as_flattened()[..length]).unwrap_or_default());
}

/// The same, as a text of its own.
pub fn code_letters(bits: u128, length: usize) -> String {
    let mut text = String::new();
    push_code_letters(&mut text, bits, length);
    text
}

/// The bits that `code_letters` made `letters` from.
pub fn code_bits(letters: &str) -> Option<u128> {
    let digit = |letter| CODE_LETTERS.iter().position(|known| *known == letter);
    letters.bytes().rev().try_fold(0, |bits: u128, letter| Some(bits << 4 | digit(letter)? as u128))
}

const CODE_LETTERS: &[u8; 16] = b"BCDFGHJKPQRVWXYZ";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calendar_skips_weekends_in_both_directions() {
        let dates =
            [-1, 0, 4, 5].map(|offset| fictional_date(offset).strftime("%a %F").to_string());
        assert_eq!(dates, ["Fri 2100-12-31", "Mon 2101-01-03", "Fri 2101-01-07", "Mon 2101-01-10"]);
    }
}
