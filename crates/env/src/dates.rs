use stocker_market::Date;

/// Reads YYYY-MM-DD and nothing else.
pub fn parse_date(text: &str) -> Option<Date> {
    Date::strptime("%Y-%m-%d", text).ok()
}
