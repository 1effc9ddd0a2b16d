//! Words, numbers, and the names that start with a sign.

use crate::chars::{self, is_apostrophe, is_digit, is_invisible, is_word, run};

/// What English leaves after an apostrophe, split off as in the Penn Treebank.
const CLITICS: [&str; 6] = ["s", "m", "d", "re", "ve", "ll"];

/// French and Italian words that lose a vowel before the next word and keep the apostrophe.
const ELIDED: [&str; 20] = [
    "c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu", "un", "all", "dall", "dell",
    "nell", "sull", "quest",
];

/// Short forms whose full stop does not end a sentence.
const TITLES: [&str; 14] = ["mr", "mrs", "ms", "dr", "dra", "jr", "sr", "sra", "srta", "st", "mme", "prof", "ft", "vs"];

fn among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Word characters, with any invisible characters that stand between them.
fn letters(rest: &str) -> usize {
    let mut end = 0;
    for (at, c) in rest.char_indices() {
        if is_word(c) && (at == 0 || !c.is_ascii_digit() || chars::emoji(&rest[at..]).is_none()) {
            end = at + c.len_utf8();
        } else if end == 0 || !is_invisible(c) {
            break;
        }
    }
    end
}

/// Letters, and further letters behind each character that `joins` accepts. `joins` sees the
/// token so far and the text from that character on.
fn joined(rest: &str, joins: impl Fn(&str, char, &str) -> bool) -> Option<usize> {
    let mut end = letters(rest);
    while let Some(joint) = rest[end..].chars().next().filter(|&c| end > 0 && joins(&rest[..end], c, &rest[end..])) {
        match letters(&rest[end + joint.len_utf8()..]) {
            0 => break,
            more => end += joint.len_utf8() + more,
        }
    }
    (end > 0).then_some(end)
}

pub(super) fn handle(rest: &str) -> Option<usize> {
    let name = rest.strip_prefix(['@', '＠'])?;
    // A handle in Latin letters ends where another script starts, as it does on Twitter.
    let latin = run(name, |c| is_word(c) && c < '\u{370}');
    let length = if latin > 0 { latin } else { letters(name) };
    (length > 0).then_some(rest.len() - name.len() + length)
}

pub(super) fn hashtag(rest: &str) -> Option<usize> {
    let name = rest.strip_prefix(['#', '＃']).filter(|name| super::link::scheme(name).is_none())?;
    // Marks that Catalan, Hebrew, Japanese and Tibetan spell words with.
    let length = joined(name, |_, joint, _| "·־׳״・゠〜～〃゛゜་༌꙾".contains(joint))?;
    Some(rest.len() - name.len() + length)
}

pub(super) fn cashtag(rest: &str) -> Option<usize> {
    let name = rest.strip_prefix('$').filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    Some(1 + letters(name))
}

/// `'s`, `'ll` or `n't`.
pub(super) fn clitic(rest: &str) -> Option<usize> {
    let negated = rest.strip_prefix(['n', 'N']);
    let ending = negated.unwrap_or(rest).strip_prefix(is_apostrophe)?;
    let length = letters(ending);
    let known = among(&ending[..length], if negated.is_some() { &["t"] } else { &CLITICS });
    known.then_some(rest.len() - ending.len() + length)
}

/// `3.14`, `9:30pm`, `25/12/2026`. Digits that only start a word, as in `3adyane`, are left to `word`.
pub(super) fn number(rest: &str) -> Option<usize> {
    let first = run(rest, is_digit);
    let mut end = first;
    while let Some(group) = rest[end..].strip_prefix(['.', ',', ':', '/', '-', '٫', '٬']).filter(|_| first > 0) {
        match run(group, is_digit) {
            0 => break,
            digits => end = rest.len() - group.len() + digits,
        }
    }
    (end > first).then(|| end + letters(&rest[end..]))
}

/// `U.S.`, `p.m.`, `F.D.R`, `EE.UU.` or `Dr.`
pub(super) fn abbreviation(rest: &str) -> Option<usize> {
    let part = |text: &str| {
        match text.as_bytes() {
            [a, b, ..] if a == b && a.is_ascii_uppercase() => Some(2),
            [a, ..] if a.is_ascii_alphabetic() => Some(1),
            _ => None,
        }
        .filter(|&length| !text[length..].starts_with(is_word))
    };
    let mut end = 0;
    let mut parts = 0;
    while let Some(length) = part(&rest[end..]) {
        (end, parts) = (end + length, parts + 1);
        if !rest[end..].starts_with('.') || rest[end..].starts_with("..") {
            break;
        }
        end += 1;
    }
    if parts > 1 {
        return Some(end);
    }
    let (title, after) = rest.split_at(rest.bytes().take(4).take_while(u8::is_ascii_alphabetic).count());
    (after.starts_with('.') && !after.starts_with("..") && among(title, &TITLES)).then_some(title.len() + 1)
}

pub(super) fn word(rest: &str) -> Option<usize> {
    let negation =
        |head: &str| head.len() > 1 && head.ends_with(['n', 'N']) && clitic(&rest[head.len() - 1..]).is_some();
    let end = joined(rest, |head, joint, tail| match joint {
        '-' | '‐' | '·' => true,
        '&' => super::html_entity(tail).is_none() && head.ends_with(char::is_uppercase),
        c if is_apostrophe(c) => !among(head, &ELIDED) && clitic(tail).is_none() && !negation(head),
        _ => false,
    })?;
    let (head, tail) = rest.split_at(end);
    if negation(head) {
        return Some(end - 1);
    }
    let elision = tail.strip_prefix(is_apostrophe).filter(|next| among(head, &ELIDED) && next.starts_with(is_word));
    Some(elision.map_or(end, |next| rest.len() - next.len()))
}
