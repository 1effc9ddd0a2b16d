//! Name lists that overrule a model: names to tag always, and names to tag never.

use std::ops::Range;
use std::sync::OnceLock;

use jerga_corpus::read::{Lists, Name};
use jerga_corpus::{Error, Label, Span, list, quote};
use jerga_model::Fingerprint;
use jerga_text::names::{self, Keys, Mention};
use jerga_text::{Unit, UnitKind, tokenize, units};

/// The entries of a list, by key. One that is in lower case matches in any case.
#[derive(Default)]
struct NameIndex(Vec<(String, Vec<Name>)>);

/// Which of the letters of `units` are capitals. A letter that is typed again counts once.
fn capitals(units: &[Unit<'_>]) -> Vec<bool> {
    let is_cased = |c: &char| c.is_uppercase() || c.is_lowercase();
    let mut letters: Vec<char> = units.iter().flat_map(|unit| unit.form.chars()).filter(is_cased).collect();
    letters.dedup();
    letters.into_iter().map(char::is_uppercase).collect()
}

impl NameIndex {
    fn new(lists: &Lists) -> Self {
        Self(lists.by_key().into_iter().map(|(key, names)| (key, names.into_iter().cloned().collect())).collect())
    }

    fn all(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().flat_map(|(_, entries)| entries)
    }

    /// The entries that fit `mention`: those that have its capitals, and then those in lower case.
    fn matching<'a>(&'a self, mention: &Mention, among: &[Unit<'_>]) -> impl Iterator<Item = &'a Name> + use<'a> {
        let entries = self.0[mention.name].1.iter();
        let written = capitals(&among[mention.range.clone()]);
        let has_same_capitals = move |entry: &&Name| capitals(&units(&entry.text, &tokenize(&entry.text))) == written;
        let in_lower_case = entries.clone().filter(|entry| !entry.text.contains(char::is_uppercase));
        entries.filter(has_same_capitals).chain(in_lower_case)
    }
}

/// Names to tag always, and names to tag never.
#[derive(Default)]
pub struct Overrides {
    always: NameIndex,
    never: NameIndex,
    fingerprint: OnceLock<u128>,
}

impl Overrides {
    /// Refuses lists that contradict each other. An entry of `never` that has a type rules out only that type.
    pub fn new(always: &Lists, never: &Lists) -> Result<Self, Error> {
        let overrides =
            Self { always: NameIndex::new(always), never: NameIndex::new(never), fingerprint: OnceLock::new() };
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

    pub(crate) fn is_empty(&self) -> bool {
        self.always.0.is_empty() && self.never.0.is_empty()
    }

    pub(crate) fn fingerprint(&self) -> u128 {
        *self.fingerprint.get_or_init(|| {
            let entries = [&self.always, &self.never].map(|names| {
                names.all().map(|entry| (&entry.text, &entry.label, entry.is_explicit)).collect::<Vec<_>>()
            });
            Fingerprint::of(&entries)
        })
    }

    /// Changes the `entities` that were found among the `tokens` of `text`. The leftmost longest always-names replace
    /// any entity that they touch.
    pub fn apply(&self, text: &str, tokens: &[Range<usize>], entities: &mut Vec<Span>) {
        if self.is_empty() {
            return;
        }
        let units = units(text, tokens);
        entities.retain(|entity| !self.is_banned(entity, &units));
        let forced = self.always_names(&units);
        entities.retain(|entity| {
            let next = forced.partition_point(|name| name.range().end <= entity.range().start);
            forced.get(next).is_none_or(|name| entity.range().end <= name.range().start)
        });
        entities.extend(forced);
        entities.sort_by_key(|entity| entity.range().start);
    }

    pub(crate) fn remove_never_names(&self, text: &str, entities: &mut Vec<Span>) {
        if !self.never.0.is_empty() {
            let units = units(text, &tokenize(text));
            entities.retain(|entity| !self.is_banned(entity, &units));
        }
    }

    fn always_names(&self, units: &[Unit<'_>]) -> Vec<Span> {
        let label = |mention: &Mention| self.always.matching(mention, units).next().map(|entry| entry.label.clone());
        let mentions = names::among_units(&self.always.0[..], units).into_iter();
        let certain = |mention: Mention| Some(Span::new(mention.bytes(units), label(&mention)?)?.with_score(1.0));
        names::longest(mentions.filter(|mention| label(mention).is_some())).into_iter().filter_map(certain).collect()
    }

    /// Whether `entity` is a never-name, with nothing but affixes around it.
    fn is_banned(&self, entity: &Span, units: &[Unit<'_>]) -> bool {
        let units = &units[units.partition_point(|unit| unit.range.end <= entity.range().start)..];
        let units = &units[..units.partition_point(|unit| unit.range.start < entity.range().end)];
        let is_whole = |mention: &Mention| {
            let mut others = units[..mention.range.start].iter().chain(&units[mention.range.end..]);
            others.all(|unit| unit.kind == UnitKind::Affix)
        };
        let mut mentions = names::among_units(&self.never.0[..], units).into_iter().filter(is_whole);
        mentions.any(|mention| self.never.matching(&mention, units).any(|entry| rules_out(entry, entity.label())))
    }
}

fn rules_out(entry: &Name, label: &Label) -> bool {
    !entry.is_explicit || entry.label == *label
}
