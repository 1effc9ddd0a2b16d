//! Name lists that overrule a model: names to tag always, and names to tag never.

use std::ops::Range;

use jerga_corpus::read::{Lists, Name};
use jerga_corpus::{Error, Label, list, quote};
use jerga_model::Fingerprint;
use jerga_text::names::{self, Keys, Mention};

use crate::decode::TokenSpan;

/// The entries of a list, by key. One that is in lower case matches in any case.
#[derive(Default)]
struct NameIndex(Vec<(String, Vec<Name>)>);

/// Which of the letters of `words` are capitals.
fn capitals<'a>(words: &'a [&'a str]) -> impl Iterator<Item = bool> {
    let letters = words.iter().filter(|&&word| word != "&amp;").flat_map(|word| word.chars());
    letters.filter(|c| c.is_uppercase() || c.is_lowercase()).map(char::is_uppercase)
}

impl NameIndex {
    fn new(lists: &Lists) -> Self {
        Self(lists.by_key().into_iter().map(|(key, names)| (key, names.into_iter().cloned().collect())).collect())
    }

    fn all(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().flat_map(|(_, entries)| entries)
    }

    /// The entries that fit `mention`: those that have its capitals, and then those in lower case.
    fn matching<'a>(&'a self, mention: &Mention, words: &'a [&str]) -> impl Iterator<Item = &'a Name> + use<'a> {
        let entries = self.0[mention.name].1.iter();
        let words = &words[mention.tokens.clone()];
        let has_same_capitals =
            move |entry: &&Name| capitals(&names::words(&entry.text).collect::<Vec<_>>()).eq(capitals(words));
        let in_lower_case = entries.clone().filter(|entry| !entry.text.contains(char::is_uppercase));
        entries.filter(has_same_capitals).chain(in_lower_case)
    }
}

/// Names to tag always, and names to tag never.
#[derive(Default)]
pub struct Overrides {
    always: NameIndex,
    never: NameIndex,
}

impl Overrides {
    /// Refuses lists that contradict each other. An entry of `never` that has a type rules out only that type.
    pub fn new(always: &Lists, never: &Lists) -> Result<Self, Error> {
        let overrides = Self { always: NameIndex::new(always), never: NameIndex::new(never) };
        for (key, entries) in &overrides.always.0 {
            let banned = overrides.never.0.find(key).map_or(&[][..], |name| &overrides.never.0[name].1);
            for entry in entries {
                let retyped = entries.iter().find(|other| other.text == entry.text && other.label != entry.label);
                let ban = banned.iter().find(|other| other.text == entry.text && rules_out(other, &entry.label));
                if let Some(other) = retyped.or(ban) {
                    let name = quote(&entry.text);
                    let message = format!("{name} is always {} here, but {} says otherwise", entry.label, other.place);
                    return Err(entry.place.error(message));
                }
            }
        }
        Ok(overrides)
    }

    /// Checks the lists' labels against a model's. A label that was typed out may well be a new one, so that gives
    /// only a warning, which is returned. A label that is a file's name may be anything, so that is an error.
    pub fn check_labels(&self, labels: &[Label]) -> Result<Option<Error>, Error> {
        let labelled = self.always.all().chain(self.never.all().filter(|entry| entry.is_explicit));
        let unknown = labelled.filter(|entry| !labels.contains(&entry.label));
        let Some(entry) = unknown.min_by_key(|entry| (entry.is_explicit, entry.place.line())) else { return Ok(None) };
        let problem =
            entry.place.error(format!("the model has no label {}, only {}", quote(&entry.label), list(labels)));
        if entry.is_explicit {
            return Ok(Some(problem));
        }
        Err(problem.hint("put each name's label after a tab, or name the file after its label"))
    }

    pub(crate) fn fingerprint(&self) -> u128 {
        let entries = [&self.always, &self.never]
            .map(|names| names.all().map(|entry| (&entry.text, &entry.label, entry.is_explicit)).collect::<Vec<_>>());
        Fingerprint::of(&entries)
    }

    /// Changes the `entities` among the `tokens` of `text`. The leftmost longest always-names replace any entity that
    /// they touch.
    pub(crate) fn apply(&self, text: &str, tokens: &[Range<usize>], entities: &mut Vec<TokenSpan>) {
        if self.always.0.is_empty() && self.never.0.is_empty() {
            return;
        }
        let words: Vec<&str> = tokens.iter().map(|token| &text[token.clone()]).collect();
        entities.retain(|entity| !self.is_banned(&words[entity.tokens.clone()], &entity.label));

        let label = |mention: &Mention| self.always.matching(mention, &words).next().map(|entry| entry.label.clone());
        let mentions = self.always.0.mentions(&words).into_iter().filter(|mention| label(mention).is_some());
        let forced = names::longest(mentions);
        entities.retain(|entity| {
            let next = forced.partition_point(|name| name.tokens.end <= entity.tokens.start);
            forced.get(next).is_none_or(|name| entity.tokens.end <= name.tokens.start)
        });
        let certain = |name: Mention| Some(TokenSpan { label: label(&name)?, tokens: name.tokens, score: 1.0 });
        entities.extend(forced.into_iter().filter_map(certain));
        entities.sort_by_key(|entity| entity.tokens.start);
    }

    fn is_banned(&self, name: &[&str], label: &Label) -> bool {
        let whole = self.never.0.mentions(name).into_iter().find(|mention| mention.tokens.len() == name.len());
        whole.is_some_and(|mention| self.never.matching(&mention, name).any(|entry| rules_out(entry, label)))
    }
}

fn rules_out(entry: &Name, label: &Label) -> bool {
    !entry.is_explicit || entry.label == *label
}
