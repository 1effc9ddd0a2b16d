//! Reads dates as platforms and spreadsheets write them.

use std::sync::LazyLock;

use jiff::civil::{Date, date};
use jiff::{SignedDuration, ToSpan};
use regex::Regex;

use crate::compiled;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Which of the first two numbers of a date such as `05/01/2026` is its day.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A stretch of time to count by.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Period {
    Day,
    /// From Monday, numbered as in ISO 8601.
    Week,
    Month,
}

impl Period {
    /// `2026-01-05`, `2026-W02` or `2026-01`. Such names sort by time.
    pub(super) fn name(self, day: Date) -> String {
        let format = match self {
            Self::Day => "%Y-%m-%d",
            Self::Week => "%G-W%V",
            Self::Month => "%Y-%m",
        };
        day.strftime(format).to_string()
    }
}

/// A day, as far as its text tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum WrittenDate {
    Certain {
        year: i16,
        month: i8,
        day: i8,
    },
    /// The day and the month, in an order that the file decides.
    Numbers {
        first: i8,
        second: i8,
        year: i16,
    },
}

/// A time of day, with any zone that follows it.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?i)T?[0-9]{1,2}(:| ?h ?)[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?( ?(UTC|GMT)? ?[+-][0-9]{2}:?[0-9]{2}\b)?")
});
static NUMBER_OR_WORD: LazyLock<Regex> = LazyLock::new(|| compiled(r"[0-9]+|[A-Za-z]{3,}"));

/// `text` with the digits of Arabic, Persian and Hindi as ASCII's.
fn with_plain_digits(text: &str) -> String {
    let plain =
        |c: char| ['٠', '۰', '०'].iter().find_map(|&zero| char::from_digit((c as u32).checked_sub(zero as u32)?, 10));
    text.chars().map(|c| plain(c).unwrap_or(c)).collect()
}

fn full_year(year: &str) -> Option<i16> {
    let number: i16 = year.parse().ok()?;
    match year.len() {
        2 => Some(number + if number < 70 { 2000 } else { 1900 }),
        4 => Some(number),
        _ => None,
    }
}

impl WrittenDate {
    fn of(day: Date) -> Self {
        Self::Certain { year: day.year(), month: day.month(), day: day.day() }
    }

    /// A spreadsheet's number of a day, `20260105`, or a Unix time in seconds or a finer unit, taken in UTC.
    fn of_number(number: f64) -> Option<Self> {
        let seconds = match number {
            10_000.0..100_000.0 => return date(1899, 12, 30).checked_add((number as i64).days()).ok().map(Self::of),
            19_000_101.0..22_000_101.0 => return Date::strptime("%Y%m%d", number.to_string()).ok().map(Self::of),
            1e8..1e11 => number,
            1e11..1e14 => number / 1e3,
            1e14..1e17 => number / 1e6,
            1e17..1e20 => number / 1e9,
            _ => return None,
        };
        date(1970, 1, 1).checked_add(SignedDuration::from_secs(seconds as i64)).ok().map(Self::of)
    }

    /// The day that `text` names. With a time and a zone, it is the day in that zone.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if let Some(day) =
            text.get(..10).filter(|start| start.as_bytes()[4] == b'-').and_then(|start| start.parse().ok())
        {
            return Some(Self::of(day));
        }
        let text = with_plain_digits(text);
        if let Ok(number) = text.trim().parse() {
            return Self::of_number(number);
        }
        let text = TIME.replace(&text, " ");
        let (numbers, words): (Vec<&str>, Vec<&str>) = NUMBER_OR_WORD
            .find_iter(&text)
            .map(|part| part.as_str())
            .partition(|part| part.as_bytes()[0].is_ascii_digit());
        let month_of = |word: &&str| MONTHS.iter().position(|month| month.starts_with(&word.to_lowercase()));
        let certain = |year, month, day: &str| Date::new(full_year(year)?, month, day.parse().ok()?).ok().map(Self::of);
        match (words.iter().find_map(month_of), &numbers[..]) {
            (Some(month), &[year, day, ..]) if year.len() == 4 => certain(year, month as i8 + 1, day),
            (Some(month), &[day, year, ..]) => certain(year, month as i8 + 1, day),
            (None, &[year, month, day, ..]) if year.len() == 4 => certain(year, month.parse().ok()?, day),
            (None, &[first, second, year, ..]) => {
                let numbers =
                    Self::Numbers { first: first.parse().ok()?, second: second.parse().ok()?, year: full_year(year)? };
                [DateOrder::DayFirst, DateOrder::MonthFirst]
                    .iter()
                    .find_map(|&order| numbers.day(order))
                    .map(|_| numbers)
            }
            _ => None,
        }
    }

    /// The day that it is in a file with that `order`, if there is such a day.
    pub(super) fn day(self, order: DateOrder) -> Option<Date> {
        match (self, order) {
            (Self::Certain { year, month, day }, _)
            | (Self::Numbers { first: day, second: month, year }, DateOrder::DayFirst)
            | (Self::Numbers { first: month, second: day, year }, DateOrder::MonthFirst) => {
                Date::new(year, month, day).ok()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_platforms_and_spreadsheets_write_them() {
        for text in [
            "2026-01-05",
            "2026-01-05T23:30:00-08:00",
            "2026/1/5 9:03 PM",
            "2026. 1. 5. 오후 9:03",
            "Mon Jan 05 21:03:00 +0000 2026",
            "Mon, 5 Jan 2026 21:03:00 -0500",
            "January 5, 2026 at 09:03PM",
            "5-Jan-26",
            "1767646980",
            "1767646980000",
            "46027.88",
            "20260105",
            "05/01/2026, 21:03",
            "21:03, 5.1.26",
            "5/1/26, 21.03",
            "٥/١/٢٠٢٦، ٩:٠٣ م",
        ] {
            assert_eq!(
                WrittenDate::parse(text).and_then(|written| written.day(DateOrder::DayFirst)),
                Some(date(2026, 1, 5)),
                "{text}"
            );
        }
        for text in ["yesterday", "2026-02-30", "31/31/2026", "7", "5 Jan", "NaN", "ñññññññ"] {
            assert_eq!(WrittenDate::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_week_belongs_to_the_year_of_its_thursday() {
        assert_eq!(
            [Period::Day, Period::Week, Period::Month].map(|period| period.name(date(2025, 12, 29))),
            ["2025-12-29", "2026-W01", "2025-12"]
        );
    }
}
