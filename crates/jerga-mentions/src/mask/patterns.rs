//! Finds what can be told by its shape: links, email addresses, handles, user names and phone numbers.

use std::ops::Range;
use std::sync::LazyLock;

use jerga_text::{is_url, tokenize};
use regex::Regex;

use crate::compiled;

/// How many digits a phone number has.
const PHONE_DIGITS: std::ops::RangeInclusive<usize> = 7..=15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pattern {
    Url,
    Email,
    /// A handle, or a user name with no sign.
    User,
    Phone,
}

static EMAIL: LazyLock<Regex> = LazyLock::new(|| compiled(r"\w[\w.+'-]*[@＠][\w-]+(\.[\w-]+)*\.\p{L}{2,}"));
/// With Bluesky's dots, Mastodon's server, or Reddit's `u/`.
static HANDLE: LazyLock<Regex> = LazyLock::new(|| compiled(r"([@＠]|/?\bu/)\w([\w.-]*\w)?(@\w[\w.-]*\w)?"));
static PATH: LazyLock<Regex> = LazyLock::new(|| compiled(r"\b[a-z0-9-]+(\.[a-z0-9-]+)*\.[a-z]{2,}/\S*\w/?"));
/// No word of any language has an underscore.
static BARE_USER: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"^_*[A-Za-z0-9]*[A-Za-z]{2}[A-Za-z0-9]*_[A-Za-z0-9_]*$"));
static PHONE: LazyLock<Regex> = LazyLock::new(|| compiled(r"(\+ ?)?\(?\d+\)?(([\p{Zs}.\p{Pd}/]| - )?\(?\d+\)?)*"));
/// A date, a range of years, or an amount with its thousands apart.
static NO_PHONE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"^\(?((19|20)\d\d[-./]\d\d?[-./]\d\d?( \d\d?)?|\d\d?[-./]\d\d?[-./](19|20)\d\d( \d\d?)?",
        r"|(19|20)\d\d( ?[-–/ ] ?(19|20)\d\d)+|[1-9]\d{0,2}([. ]\d{3})*[. ]000|[1-9]\d?(\.\d{3})+|\d{1,3}\.\d+)\)?$"
    ))
});

/// The phone number that `found` is, without a bracket that has no partner in it.
fn phone(text: &str, mut found: Range<usize>) -> Option<Range<usize>> {
    let number = &text[found.clone()];
    let [opened, closed] = ['(', ')'].map(|bracket| number.matches(bracket).count());
    found.start += usize::from(number.starts_with('(') && opened > closed);
    found.end -= usize::from(number.ends_with(')') && closed > opened);
    let digits = number.chars().filter(|c| c.is_numeric()).count();
    // Several numbers in a row are hidden as one.
    let fits = PHONE_DIGITS.contains(&digits) || digits > *PHONE_DIGITS.end() && number.contains([' ', '/', '-']);
    let is_amount = text[..found.start].ends_with(['$', '€', '£', '¥', '₹']);
    (fits && !is_amount && !NO_PHONE.is_match(number)).then_some(found)
}

/// What `text` has of them, in order and apart.
pub(super) fn find(text: &str) -> Vec<(Range<usize>, Pattern)> {
    let tokens = tokenize(text);
    let tokens_that = |test: fn(&str) -> bool| tokens.iter().filter(move |&token| test(&text[token.clone()])).cloned();
    let all = |regex: &'static Regex| regex.find_iter(text).map(|found| found.range());
    let is_email = |found: &Range<usize>| !text[..found.start].ends_with(['@', '＠']);
    // Of two that overlap, the one that comes first here stays.
    let candidates = (tokens_that(|token| token.contains("://")).map(|range| (range, Pattern::Url)))
        .chain(all(&EMAIL).filter(is_email).map(|range| (range, Pattern::Email)))
        .chain(all(&HANDLE).map(|range| (range, Pattern::User)))
        .chain(tokens_that(is_url).chain(all(&PATH)).map(|range| (range, Pattern::Url)))
        .chain(tokens_that(|token| BARE_USER.is_match(token)).map(|range| (range, Pattern::User)))
        .chain(all(&PHONE).filter_map(|found| phone(text, found)).map(|range| (range, Pattern::Phone)));
    let mut kept: Vec<(Range<usize>, Pattern)> = Vec::new();
    for (range, pattern) in candidates {
        let place = kept.partition_point(|(other, _)| other.end <= range.start);
        if kept.get(place).is_none_or(|(next, _)| range.end <= next.start) {
            kept.insert(place, (range, pattern));
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_found_whole() {
        for (pattern, texts) in [
            (Pattern::Url, &["https://x.com/@ana?id=5551234567", "www.rpp.pe", "t.me/ana_paz", "ana.com"][..]),
            (Pattern::Email, &["ana.paz+x@correo.pe", "josé@uni.edu.mx"]),
            (Pattern::User, &["@ana", "@ana.paz", "@ana@mastodon.social", "@ana.bsky.social", "u/Ana-P", "xx_dark99"]),
            (
                Pattern::Phone,
                &["+51 987 654 321", "(555) 123-4567", "06.12.34.56.78", "5551234567", "٠١٠١٢٣٤٥٦٧٨", "612 345 678"],
            ),
        ] {
            for text in texts {
                assert_eq!(find(&format!("(see {text}), ok")), [(5..5 + text.len(), pattern)], "{text}");
            }
        }
    }

    #[test]
    fn dates_amounts_and_hashtags_are_left() {
        let text = "on 2026-01-05 10:30 or 05/01/2026, in 2019-2020, for $25000000 or 1.000.000, 3.1415926 #la_paz @ 5 and/or -_-";
        assert_eq!(find(text), []);
    }
}
