//! Where a stock trades, if that is east of Greenwich, by the ending of its ticker.

/// The endings are those of Yahoo and of Reuters.
const ZONES: [(&str, &str); 15] = [
    ("AX", "Australia/Sydney"),
    ("NZ", "Pacific/Auckland"),
    ("T", "Asia/Tokyo"),
    ("KS KQ", "Asia/Seoul"),
    ("SS SZ SH", "Asia/Shanghai"),
    ("HK", "Asia/Hong_Kong"),
    ("TW TWO", "Asia/Taipei"),
    ("SI KL", "Asia/Singapore"),
    ("JK BK", "Asia/Jakarta"),
    ("NS BO", "Asia/Kolkata"),
    ("IS", "Europe/Istanbul"),
    ("JO", "Africa/Johannesburg"),
    ("HE AT", "Europe/Helsinki"),
    ("DE PA AS BR MI MC SW VI ST CO OL WA", "Europe/Berlin"),
    ("L", "Europe/London"),
];

pub(crate) fn zone_of_listing(ticker: &str) -> Option<&'static str> {
    let (_, ending) = ticker.rsplit_once('.')?;
    let (_, zone) = ZONES
        .iter()
        .find(|(endings, _)| endings.split(' ').any(|known| known.eq_ignore_ascii_case(ending)))?;
    Some(zone)
}
