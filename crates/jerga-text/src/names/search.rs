//! The search for listed names, among a post's units or among the words that a network reads.

use std::borrow::Cow;

use super::{Keys, Mention, extend, fold};
use crate::units::unstretched;
use crate::{ATTACHED, Unit, UnitKind};

/// A unit or a word, as the search sees it.
struct Part<'a> {
    /// The ways in which it may be a part of a key.
    spellings: Vec<Cow<'a, str>>,
    kind: UnitKind,
    /// Whether the text has no space before it.
    is_attached: bool,
}

impl<'a> Part<'a> {
    /// `attached_to` is the form before it, if there is no space between them.
    fn new(form: &'a str, kind: UnitKind, attached_to: Option<&str>) -> Self {
        let mut spellings = vec![fold(form)];
        // Arabic's article loses its first letter after the prefix "to".
        if attached_to == Some("ل") && form.starts_with('ل') {
            spellings.push(format!("ا{}", spellings[0]).into());
        }
        spellings.extend((kind == UnitKind::Gap).then(Cow::default));
        Self { spellings, kind, is_attached: attached_to.is_some() }
    }
}

/// The starts of keys that some units may spell.
struct Prefixes<'a, K: ?Sized> {
    keys: &'a K,
    all: Vec<String>,
}

impl<K: Keys + ?Sized> Prefixes<'_, K> {
    /// Those that go on with `part`. If the text has no space before it, a key may have one or not.
    fn after(&self, part: &str, is_attached: bool) -> Self {
        let mut all = Vec::new();
        for prefix in &self.all {
            let mut spaced = prefix.clone();
            extend(&mut spaced, part);
            all.extend((is_attached && spaced.len() > prefix.len() + part.len()).then(|| format!("{prefix}{part}")));
            all.push(spaced);
        }
        all.retain(|prefix| self.keys.has_prefix(prefix));
        Self { keys: self.keys, all }
    }

    /// The same, when a key may also have a space between any two letters of `part`.
    fn after_compound(&self, part: &str, is_attached: bool) -> Self {
        let mut letters = part.split_inclusive(|_| true);
        let mut prefixes = self.after(letters.next().unwrap_or_default(), is_attached);
        while let Some(letter) = letters.next().filter(|_| !prefixes.all.is_empty()) {
            prefixes = prefixes.after(letter, true);
        }
        prefixes
    }
}

fn search<K: Keys + ?Sized>(keys: &K, parts: &[Part<'_>]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    // Most words start no name, and this test allocates nothing.
    let may_start = |part: &Part<'_>| match part.kind {
        UnitKind::Gap => false,
        UnitKind::Compound => true,
        UnitKind::Word | UnitKind::Affix => part.spellings.iter().any(|spelling| keys.has_prefix(spelling)),
    };
    for start in (0..parts.len()).filter(|&start| may_start(&parts[start])) {
        let mut prefixes = Prefixes { keys, all: vec![String::new()] };
        for (last, part) in parts.iter().enumerate().skip(start) {
            let after = |spelling: &Cow<'_, str>| match part.kind {
                UnitKind::Compound => prefixes.after_compound(spelling, part.is_attached).all,
                _ => prefixes.after(spelling, part.is_attached).all,
            };
            prefixes.all = part.spellings.iter().flat_map(after).collect();
            prefixes.all.dedup();
            // One underscore may stand for a space, and a long row of them is not followed.
            let is_second_gap = part.kind == UnitKind::Gap && parts[last - 1].kind == UnitKind::Gap;
            if prefixes.all.is_empty() || is_second_gap {
                break;
            }
            let names = prefixes.all.iter().filter(|_| part.kind != UnitKind::Gap).filter_map(|key| keys.find(key));
            mentions.extend(names.rev().map(|name| Mention { range: start..last + 1, name }));
        }
    }
    mentions
}

/// Every run of `units` that spells one of `keys`, by its start and then its end.
pub fn among_units<K: Keys + ?Sized>(keys: &K, units: &[Unit<'_>]) -> Vec<Mention> {
    let part = |number: usize| {
        let unit = &units[number];
        let attached_to = units[..number].last().filter(|previous| previous.range.end == unit.range.start);
        let mut part = Part::new(&unit.form, unit.kind, attached_to.map(|previous| &*previous.form));
        let shorter = [1, 2].map(|kept| unstretched(&part.spellings[0], |_| kept));
        part.spellings.extend(shorter.into_iter().flatten().map(Cow::from));
        part
    };
    search(keys, &(0..units.len()).map(part).collect::<Vec<_>>())
}

/// The same among the `words` of a [`Sequence`](crate::Sequence), which are taken as they are.
pub fn among_words<K: Keys + ?Sized>(keys: &K, words: &[&str]) -> Vec<Mention> {
    let form = |number: usize| words[number].trim_start_matches(ATTACHED);
    let part = |number: usize| {
        let attached_to = number.checked_sub(1).filter(|_| words[number].starts_with(ATTACHED));
        Part::new(form(number), UnitKind::Word, attached_to.map(form))
    };
    search(keys, &(0..words.len()).map(part).collect::<Vec<_>>())
}
