//! Finds listed names among a post's units.

use std::borrow::Cow;

use super::{Keys, Mention, extend, fold, key};
use crate::units::{Plain, unstretched};
use crate::{Unit, UnitKind};

/// The key that `name` has among units.
pub fn plain_key(name: &str) -> String {
    key(&Plain::of(name).text)
}

/// The ways in which the unit with that `number` may be a part of a key.
fn spellings<'a>(units: &'a [Unit<'_>], number: usize) -> Vec<Cow<'a, str>> {
    let unit = &units[number];
    let folded = fold(&unit.form);
    let mut others: Vec<String> = [1, 2].into_iter().filter_map(|kept| unstretched(&folded, |_| kept)).collect();
    // Arabic's article loses its first letter after the prefix "to".
    let follows_to = units[..number].last().is_some_and(|prefix| prefix.kind == UnitKind::Affix && prefix.form == "ل");
    others.extend((follows_to && folded.starts_with('ل')).then(|| format!("ا{folded}")));
    others.extend((unit.kind == UnitKind::Gap).then(String::new));
    [folded].into_iter().chain(others.into_iter().map(Cow::from)).collect()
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

/// Every run of `units` that spells one of `keys`, by its start and then its end.
pub fn mentions_among<K: Keys + ?Sized>(keys: &K, units: &[Unit<'_>]) -> Vec<Mention> {
    let spellings: Vec<_> = (0..units.len()).map(|number| spellings(units, number)).collect();
    let mut mentions = Vec::new();
    for start in (0..units.len()).filter(|&start| units[start].kind != UnitKind::Gap) {
        let mut prefixes = Prefixes { keys, all: vec![String::new()] };
        for (last, unit) in units.iter().enumerate().skip(start) {
            let is_attached = last > start && units[last - 1].range.end == unit.range.start;
            let after = |part: &Cow<'_, str>| match unit.kind {
                UnitKind::Compound => prefixes.after_compound(part, is_attached).all,
                _ => prefixes.after(part, is_attached).all,
            };
            prefixes.all = spellings[last].iter().flat_map(after).collect();
            prefixes.all.dedup();
            // One underscore may stand for a space, and a long row of them is not followed.
            let is_second_gap = unit.kind == UnitKind::Gap && units[last - 1].kind == UnitKind::Gap;
            if prefixes.all.is_empty() || is_second_gap {
                break;
            }
            let names = prefixes.all.iter().filter(|_| unit.kind != UnitKind::Gap).filter_map(|key| keys.find(key));
            mentions.extend(names.rev().map(|name| Mention { tokens: start..last + 1, name }));
        }
    }
    mentions
}
