//! URLs and email addresses.

use crate::chars::is_word;

/// The longest host name that DNS allows. It bounds how far a failed match looks.
const MAX_HOST: usize = 253;

/// Endings that make `name.ending` a link by themselves. Country codes such as `es` and `me`
/// are also words that follow a full stop with no space, so they need a path as well.
const GENERIC_ENDINGS: [&str; 9] = ["com", "net", "org", "edu", "gov", "info", "io", "tv", "co"];

/// Whether `token` is a link.
pub fn is_url(token: &str) -> bool {
    scheme(token).is_some() || url(token) == Some(token.len())
}

pub(super) fn url(rest: &str) -> Option<usize> {
    if let Some(start) = scheme(rest) {
        return Some(start + tail(&rest[start..]));
    }
    let host = bare_host(rest)?;
    Some(if rest[host..].starts_with('/') { host + tail(&rest[host..]) } else { host })
}

pub(super) fn email(rest: &str) -> Option<usize> {
    let local = rest.bytes().take(64).take_while(|b| b.is_ascii_alphanumeric() || b"._+-".contains(b)).count();
    let domain = rest[local..].strip_prefix('@')?;
    let (host, _) = host(domain).filter(|_| rest.starts_with(is_word))?;
    Some(local + 1 + host.len())
}

pub(super) fn scheme(rest: &str) -> Option<usize> {
    let starts = |prefix: &&str| rest.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix));
    let prefix = ["http://", "https://", "ftp://", "www."].into_iter().find(starts)?;
    (prefix != "www." || rest[prefix.len()..].starts_with(is_word)).then_some(prefix.len())
}

fn bare_host(rest: &str) -> Option<usize> {
    let (host, ending) = host(rest)?;
    let after = &rest[host.len()..];
    let generic = GENERIC_ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
        || (ending.len() == 2 && [".com.", ".co.", ".org."].iter().any(|part| host.contains(part)));
    let has_path = ending.len() == 2 && host.len() > 3 && after.starts_with('/');
    ((generic || has_path) && !after.starts_with(|c| is_word(c) && !is_other_script(c))).then_some(host.len())
}

/// The dotted host name that starts `rest`, and its last label.
fn host(rest: &str) -> Option<(&str, &str)> {
    let length = rest.bytes().take(MAX_HOST).take_while(|b| b.is_ascii_alphanumeric() || b".-".contains(b)).count();
    let host = Some(&rest[..length]).filter(|host| host.contains('.'))?;
    let host = host.split_once("..").map_or(host, |(head, _)| head).trim_end_matches(['.', '-']);
    let (name, ending) = host.rsplit_once('.')?;
    let named = name.starts_with(is_word) && ending.len() > 1 && ending.bytes().all(|b| b.is_ascii_alphabetic());
    named.then_some((host, ending))
}

/// Hebrew, Arabic and the scripts after them in Unicode, whose words often follow a link with no space.
fn is_other_script(c: char) -> bool {
    c >= '\u{590}' && !('\u{1e00}'..='\u{1eff}').contains(&c)
}

/// The rest of a URL, without the punctuation of the sentence around it.
fn tail(rest: &str) -> usize {
    let mut end = 0;
    let mut depth = 0usize;
    for (at, c) in rest.char_indices() {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => {
                depth -= 1;
                end = at + 1;
            }
            // Twitter shortens a long link with an ellipsis.
            '…' => return at + c.len_utf8(),
            '/' | '=' | '#' | '+' | '-' => end = at + 1,
            '.' | ',' | ':' | ';' | '!' | '?' | '\'' | '&' | '%' | '~' | '@' | '$' | '*' | '|' | '–' => {}
            c if is_other_script(c) && rest[..at].ends_with(|c: char| c.is_ascii_alphanumeric()) => break,
            c if is_word(c) => end = at + c.len_utf8(),
            _ => break,
        }
    }
    end
}
