//! Faces made of punctuation.

use crate::chars::{is_word, run};

pub(super) fn emoticon(rest: &str) -> Option<usize> {
    let length = sideways(rest).or_else(|| reversed(rest)).or_else(|| upright(rest)).or_else(|| heart(rest))?;
    // `:Paris` is a colon and a name, not `:P` and `aris`.
    let (face, after) = rest.split_at(length);
    (!(face.ends_with(is_word) && after.starts_with(is_word))).then_some(length)
}

/// `:)`, `;-P`, `:'(((`, `>:(`
fn sideways(rest: &str) -> Option<usize> {
    let nose = rest.strip_prefix('>').unwrap_or(rest).strip_prefix([':', ';', '='])?;
    let lips = nose.strip_prefix(['-', '\'', '’', '^']).unwrap_or(nose);
    let mouth = lips.chars().next().filter(|&c| ")(][DPpOoSsvV3/\\|*$".contains(c))?;
    let length = run(lips, |c| c == mouth);
    let opens_bracket = matches!(mouth, '(' | '[') && length == 1 && lips[length..].starts_with(is_word);
    (!opens_bracket).then_some(rest.len() - lips.len() + length)
}

/// `(:`, `(-;`
fn reversed(rest: &str) -> Option<usize> {
    let nose = rest.strip_prefix('(')?;
    matches!(nose.strip_prefix(['-', '\'']).unwrap_or(nose), ":" | ";").then_some(rest.len())
}

/// `-_-`, `^^`, `*.*`, `>.<`
fn upright(rest: &str) -> Option<usize> {
    const EYES: [(char, char); 7] =
        [('-', '-'), ('^', '^'), ('*', '*'), ('>', '<'), ('o', 'O'), ('O', 'o'), (';', ';')];
    let (left, right) = EYES.into_iter().find(|eyes| rest.starts_with(eyes.0))?;
    let mouth = if rest[1..].starts_with('.') { 1 } else { run(&rest[1..], |c| c == '_') };
    (rest[1 + mouth..].starts_with(right) && (mouth > 0 || left == '^')).then_some(mouth + 2)
}

/// `<3`, `</3`
fn heart(rest: &str) -> Option<usize> {
    let threes = rest.strip_prefix("</").or_else(|| rest.strip_prefix('<'))?;
    let length = run(threes, |c| c == '3');
    (length > 0).then_some(rest.len() - threes.len() + length)
}
