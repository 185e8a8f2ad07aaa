//! Numbers as people write them: `$1,924.00`, `57,77,575`, `1.234,5`, `39.48M`.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum DecimalMark {
    Point,
    Comma,
}

stocker_schema::list_variants!(DecimalMark);

impl DecimalMark {
    fn symbol(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }
}

const CURRENCY_SIGNS: [char; 13] =
    ['$', '€', '£', '¥', '￥', '₹', '₩', '₽', '₺', '₫', '₪', '円', '元'];
const CURRENCY_WORDS: [&str; 26] = [
    "usd", "eur", "gbp", "gbx", "jpy", "chf", "cad", "aud", "inr", "cny", "hkd", "brl", "pln",
    "sek", "nok", "dkk", "us$", "hk$", "ca$", "r$", "c$", "a$", "rs.", "rs", "zł", "kr",
];
/// With their powers of ten, and the longer before any that it ends in.
const MULTIPLES: [(&str, i32); 13] = [
    ("mio.", 6),
    ("mio", 6),
    ("mln", 6),
    ("mn", 6),
    ("mm", 6),
    ("mrd.", 9),
    ("mrd", 9),
    ("bn", 9),
    ("cr", 7),
    ("k", 3),
    ("m", 6),
    ("b", 9),
    ("t", 12),
];
/// These can only ever group digits.
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// A number without its sign, currency and exponent.
struct Numeral<'a> {
    is_negative: bool,
    digits: &'a str,
    exponent: i32,
}

impl<'a> Numeral<'a> {
    fn of(text: &'a str) -> Option<Self> {
        if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',') {
            return Some(Self { is_negative: false, digits: text, exponent: 0 });
        }
        let text = without_currency(text.trim_start_matches('\'').trim_end_matches('%'));
        let minus = ['-', '−', '–'];
        let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
        let negative =
            text.strip_prefix(minus).or_else(|| text.strip_suffix(minus)).or_else(bracketed);
        let text = without_currency(negative.or(text.strip_prefix('+')).unwrap_or(text));
        let multiple =
            MULTIPLES.iter().find_map(|(word, power)| Some((strip_end(text, word)?, *power)));
        let (digits, exponent) = match (multiple, text.split_once(['e', 'E'])) {
            (Some(multiple), _) => multiple,
            (None, Some((digits, power))) => (digits, power.parse().ok()?),
            (None, None) => (text, 0),
        };
        Some(Self { is_negative: negative.is_some(), digits: digits.trim_end(), exponent })
    }

    fn value(&self, mark: DecimalMark) -> Option<f64> {
        let (whole, fraction) = self.digits.split_once(mark.symbol()).unwrap_or((self.digits, ""));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if !is_digits(fraction) {
            return None;
        }
        let plain: Cow<'_, str> =
            if is_digits(whole) && mark == DecimalMark::Point && self.exponent == 0 {
                self.digits.into()
            } else {
                let whole =
                    if is_digits(whole) { whole.to_owned() } else { ungrouped(whole, mark)? };
                // The parser is left to scale it, since 39.48 times a million is not 39,480,000.
                format!("{whole}.{fraction}e{}", self.exponent).into()
            };
        let size = plain.parse::<f64>().ok().filter(|size| size.is_finite())?;
        Some(if self.is_negative { 0.0 - size } else { size })
    }
}

fn strip_end<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(word.len())?)?;
    end.eq_ignore_ascii_case(word).then_some(rest)
}

fn without_currency(text: &str) -> &str {
    let text = text.trim();
    let strip = |word: &&str| {
        let start =
            text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word));
        start.map(|(_, rest)| rest).or_else(|| strip_end(text, word))
    };
    CURRENCY_WORDS.iter().find_map(strip).unwrap_or(text).trim().trim_matches(CURRENCY_SIGNS).trim()
}

/// Groups are of three digits, or as in India of two before a last three.
fn ungrouped(whole: &str, mark: DecimalMark) -> Option<String> {
    let grouper = whole.chars().find(|c| !c.is_ascii_digit())?;
    let groups: Vec<_> = whole.split(grouper).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let is_regular = (GROUPERS.contains(&grouper)
        || (".,".contains(grouper) && grouper != mark.symbol()))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && [2, 3].iter().any(|size| middle.iter().all(|group| group.len() == *size));
    Some(groups.concat())
        .filter(|digits| is_regular && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(crate) fn parse(text: &str, mark: DecimalMark) -> Option<f64> {
    Numeral::of(text)?.value(mark)
}

pub(crate) fn looks_like_number(text: &str) -> bool {
    DecimalMark::ALL.into_iter().any(|mark| parse(text, mark).is_some())
}

/// What the cells of a column say about its decimal mark.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence<'a> {
    for_point: usize,
    for_comma: usize,
    /// The first cell that reads as another number with each mark, and its row's number.
    pub doubtful: Option<(u32, &'a str)>,
}

impl<'a> Evidence<'a> {
    pub fn add(&mut self, row: u32, cell: &'a str) {
        let Some(at) = cell.rfind(['.', ',']) else { return };
        // Most cells are plain, and need no parsing to tell.
        let is_plain = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let (before, after) = (&cell[..at], &cell[at + 1..]);
        if cell[at..].starts_with('.')
            && !matches!(after.len(), 0 | 3)
            && is_plain(before)
            && is_plain(after)
        {
            self.for_point += 1;
            return;
        }
        match DecimalMark::ALL.map(|mark| parse(cell, mark)) {
            [Some(_), None] => self.for_point += 1,
            [None, Some(_)] => self.for_comma += 1,
            [Some(a), Some(b)] if a != b => self.doubtful = self.doubtful.or(Some((row, cell))),
            _ => {}
        }
    }

    /// The mark of most cells. The rest are then unreadable, and so are named.
    pub fn mark(&self) -> Option<DecimalMark> {
        match (self.for_point, self.for_comma) {
            (0, 0) => None,
            (point, comma) => {
                Some(if point >= comma { DecimalMark::Point } else { DecimalMark::Comma })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_mark_only_where_the_grouping_allows() {
        let cases = [
            ("12", [Some(12.0), Some(12.0)]),
            ("1,234", [Some(1234.0), Some(1.234)]),
            ("0,234", [None, Some(0.234)]),
            ("US$ 1,924.50", [Some(1924.5), None]),
            ("1.924,50 €", [None, Some(1924.5)]),
            ("1\u{a0}924,5 zł", [None, Some(1924.5)]),
            ("1'924.5", [Some(1924.5), None]),
            ("1,32,23,177", [Some(13_223_177.0), None]),
            ("39.48M", [Some(39_480_000.0), None]),
            ("262,26 Mio.", [None, Some(262_260_000.0)]),
            ("1,2E+07", [None, Some(1.2e7)]),
            ("($37.63)", [Some(-37.63), None]),
            ("−0.5%", [Some(-0.5), None]),
            ("-$.5", [Some(-0.5), None]),
        ];
        for (text, expected) in cases {
            assert_eq!(DecimalMark::ALL.map(|mark| parse(text, mark)), expected, "{text}");
        }
        for text in
            ["", ".", "1,2,3", "1.2.3", "12 34", "inf", "1e999", "--1", "1O0", "M", "2024-01-02"]
        {
            assert!(!looks_like_number(text), "{text}");
        }
    }
}
