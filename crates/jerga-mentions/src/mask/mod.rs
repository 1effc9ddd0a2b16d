//! Hides names, handles, links, email addresses and phone numbers. It is built for recall, and is no guarantee of anonymity.

mod key;
mod names;
mod patterns;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use jerga_corpus::original::Record;
use jerga_corpus::{Label, Place, Span, touched_by_key};
use jerga_infer::Predictor;

pub use self::key::Key;
use self::key::{USER, user_name};
use self::names::{Candidate, Candidates};
use self::patterns::Pattern;
use crate::known_names::{KnownNames, SURE, Tally};
use crate::things::{Spellings, Things, is_person};
use crate::{Aliases, Error};

/// A unit is hidden if it is part of a name with this probability.
pub const DEFAULT_THRESHOLD: f32 = 0.03;
/// A hidden name whose probability is below this is listed for review.
const UNSURE: f32 = 0.5;
/// How many posts the model reads between two reports of progress.
const BATCH: usize = 256;

/// What to hide.
pub struct Options {
    /// The fields to hide whole. A platform's export also has its author hidden.
    pub columns: Vec<String>,
    /// See [`DEFAULT_THRESHOLD`].
    pub threshold: f32,
}

/// Something that the model was unsure of.
#[allow(missing_docs)]
pub struct Doubt {
    pub place: Place,
    pub text: String,
    pub label: Label,
    pub probability: f32,
    pub is_hidden: bool,
    /// The whole post, as it was.
    pub post: String,
}

/// What masking did.
pub struct Report {
    /// How many things were hidden in the texts, by the label of their placeholders.
    pub hidden: BTreeMap<String, usize>,
    /// The fields that were left alone.
    pub left_alone: Vec<String>,
    /// In the posts' order.
    pub doubts: Vec<Doubt>,
}

/// A stretch of a post that gets a placeholder.
struct Hidden {
    range: Range<usize>,
    what: What,
}

enum What {
    Pattern(Pattern),
    /// The bytes that say whose name it is, and its label.
    Name(Range<usize>, Label),
}

/// Adds `new` to `all`, which are in order and apart. What it has outside those that it overlaps is hidden with them.
fn add(all: &mut Vec<Hidden>, new: Hidden) {
    let Range { start: first, end } = touched_by_key(&new.range, all, |other| other.range.clone());
    if first == end {
        return all.insert(first, new);
    }
    all[first].range.start = all[first].range.start.min(new.range.start);
    all[end - 1].range.end = all[end - 1].range.end.max(new.range.end);
    (first + 1..end).for_each(|next| all[next - 1].range.end = all[next].range.start);
}

/// A post, and what is known of it so far.
struct Post<'a> {
    text: &'a str,
    patterns: Vec<(Range<usize>, Pattern)>,
    names: Candidates,
}

impl Post<'_> {
    fn sure_names(&self) -> impl Iterator<Item = (&str, &Label)> {
        let sure = self.names.hidden.iter().filter(|found| found.span.score() >= Some(SURE));
        sure.map(|found| (&self.text[found.name.clone()], found.span.label()))
    }

    fn user_names(&self) -> impl Iterator<Item = &str> {
        let users = self.patterns.iter().filter(|(_, pattern)| *pattern == Pattern::User);
        users.map(|(range, _)| user_name(&self.text[range.clone()]))
    }

    /// A user name that is spelt as no word is comes before a person's name, so that it agrees with its handle.
    fn hidden(&self, predictor: &Predictor, known: Vec<Span>, users: Vec<Span>) -> Vec<Hidden> {
        let of_span = |span: Span| Hidden { range: span.range(), what: What::Name(span.range(), span.label().clone()) };
        let of_user = |span: Span| Hidden { range: span.range(), what: What::Pattern(Pattern::User) };
        let is_word = |user: &Span| self.text[user.range()].chars().all(char::is_alphabetic);
        let (plain_users, evident_users): (Vec<Span>, Vec<Span>) = users.into_iter().partition(is_word);
        let is_allowed = |name: &Span| !predictor.without_never_names(self.text, vec![name.clone()]).is_empty();
        let found = self
            .names
            .hidden
            .iter()
            .filter(|found| found.span.moved(found.name.clone()).is_some_and(|name| is_allowed(&name)));
        let found = found.map(|Candidate { span, name }| Hidden {
            range: span.range(),
            what: What::Name(name.clone(), span.label().clone()),
        });
        let in_order = (self
            .patterns
            .iter()
            .map(|(range, pattern)| Hidden { range: range.clone(), what: What::Pattern(*pattern) }))
        .chain(evident_users.into_iter().map(of_user))
        .chain(predictor.always_names(self.text).into_iter().map(of_span))
        .chain(found)
        .chain(known.into_iter().filter(is_allowed).map(of_span))
        .chain(plain_users.into_iter().filter(is_allowed).map(of_user));
        let mut all = Vec::new();
        in_order.for_each(|hidden| add(&mut all, hidden));
        all
    }

    fn doubts(&self, place: &Place, hidden: &[Hidden]) -> Vec<Doubt> {
        let mut unsure: Vec<&Span> =
            self.names.hidden.iter().chain(&self.names.doubtful).map(|found| &found.span).collect();
        unsure.retain(|span| span.score() < Some(UNSURE));
        unsure.sort_by_key(|span| span.range().start);
        let doubt = |span: &Span| Doubt {
            place: place.clone(),
            text: self.text[span.range()].to_owned(),
            label: span.label().clone(),
            probability: span.score().unwrap_or_default(),
            is_hidden: hidden
                .iter()
                .any(|hidden| hidden.range.start <= span.range().start && span.range().end <= hidden.range.end),
            post: self.text.to_owned(),
        };
        unsure.into_iter().map(doubt).collect()
    }
}

/// Gives placeholders, so that one person has one throughout.
struct Placeholders<'a> {
    key: &'a mut Key,
    user: Label,
    things: Things,
    /// The entry of the key that each thing has.
    entries: HashMap<usize, usize>,
}

impl Placeholders<'_> {
    fn of_user(&mut self, written: &str) -> &str {
        let entry = self.key.find(written, USER).unwrap_or_else(|| self.key.add(&self.user));
        self.key.add_spelling(entry, user_name(written));
        self.key.placeholder(entry)
    }

    fn of_name(&mut self, text: &str) -> &str {
        let number = self.things.of(text);
        let thing = &self.things.all[number];
        let of_thing = || {
            let in_key = thing.texts.iter().find_map(|text| self.key.find(text, &thing.label));
            self.entries.get(&number).copied().or(in_key)
        };
        let entry = self.key.find(text, &thing.label).or_else(of_thing).unwrap_or_else(|| self.key.add(&thing.label));
        self.entries.entry(number).or_insert(entry);
        self.key.add_spelling(entry, text);
        self.key.placeholder(entry)
    }

    /// `text` with its `hidden` stretches replaced. They are counted in `counts`.
    fn replace(&mut self, text: &str, hidden: &[Hidden], counts: &mut BTreeMap<String, usize>) -> String {
        let mut masked = String::new();
        let mut copied = 0;
        for Hidden { range, what } in hidden {
            let placeholder = match what {
                What::Pattern(Pattern::Url) => "[URL]",
                What::Pattern(Pattern::Email) => "[EMAIL]",
                What::Pattern(Pattern::Phone) => "[PHONE]",
                What::Pattern(Pattern::User) => self.of_user(&text[range.clone()]),
                What::Name(name, _) => self.of_name(&text[name.clone()]),
            };
            let label = placeholder.trim_matches(['[', ']']);
            *counts.entry(label.rsplit_once('_').map_or(label, |(label, _)| label).to_owned()).or_default() += 1;
            masked.extend([&text[copied..range.start], placeholder]);
            copied = range.end;
        }
        masked + &text[copied..]
    }
}

/// The fields to hide whole. Each must be in some record.
fn columns(records: &[Record], options: &Options) -> Result<Vec<String>, Error> {
    let mut columns = options.columns.clone();
    let is_missing = |name: &&String| records.iter().all(|record| record.post().field(name).is_none());
    if let Some((name, first)) = columns.iter().find(is_missing).zip(records.first()) {
        let has = first.post().field_names().map(str::to_owned).collect();
        return Err(Error::NoField { place: first.post().place().clone(), name: name.clone(), has });
    }
    columns.extend(records.iter().any(Record::is_export).then(|| "author".to_owned()));
    let mut seen = BTreeSet::new();
    columns.retain(|name| seen.insert(name.to_lowercase()));
    Ok(columns)
}

/// The label that `predictor` gives people, if it gives any.
fn person_label(predictor: &Predictor) -> Option<&Label> {
    predictor.labels().iter().find(|label| is_person(label))
}

/// Whether a user's name is written as a person's full name is.
fn is_full_name(user: &str) -> bool {
    user.trim().contains(' ')
}

/// What is hidden in each of `posts`. Names that are sure in one post, `values` of columns and the names of an earlier
/// `key` are looked for in all, and so is each word of a person's full name.
fn decide(
    predictor: &Predictor,
    posts: &[Post<'_>],
    values: &BTreeSet<String>,
    key: &Key,
    user: &Label,
) -> Vec<Vec<Hidden>> {
    let of_types = |(_, label): &(&str, &Label)| predictor.labels().contains(label);
    let mut sure: BTreeMap<&str, &Label> = posts.iter().flat_map(Post::sure_names).collect();
    let authors = values.iter().filter(|value| is_full_name(value));
    let authors = authors.filter_map(|name| Some((name.as_str(), person_label(predictor)?)));
    let people = sure.iter().map(|(&name, &label)| (name, label)).filter(|(_, label)| is_person(label));
    let words = people.chain(authors).flat_map(|(name, label)| name.split(' ').map(move |word| (word, label)));
    sure.extend(words.collect::<Vec<_>>());
    let known = KnownNames::new(sure, predictor);
    let earlier = KnownNames::new(key.spellings().filter(of_types), predictor);
    let users = posts.iter().flat_map(Post::user_names).chain(values.iter().map(|value| user_name(value)));
    let users = users.chain(key.spellings().filter(|(_, label)| *label == user).map(|(name, _)| name));
    let users = KnownNames::new(users.map(|name| (name, user)), predictor);

    let occurrences: Vec<_> = posts.iter().map(|post| known.occurrences(post.text)).collect();
    let mut tally = Tally::default();
    for (post, occurrences) in posts.iter().zip(&occurrences) {
        tally.add(occurrences, &post.names.hidden.iter().map(|found| found.span.clone()).collect::<Vec<_>>());
    }
    let everywhere =
        |names: &KnownNames, text: &str| names.complete(Vec::new(), &names.occurrences(text), &Tally::default());
    let of_post = |(post, occurrences): (&Post<'_>, &Vec<_>)| {
        let names = [known.complete(Vec::new(), occurrences, &tally), everywhere(&earlier, post.text)].concat();
        post.hidden(predictor, names, everywhere(&users, post.text))
    };
    posts.iter().zip(&occurrences).map(of_post).collect()
}

/// Hides in `records` the names of the types that `predictor` gives, and all that has a pattern. `key` gets their placeholders.
/// `progress` is told how many posts have been read, and stops the work if it returns false.
pub fn mask(
    predictor: &Predictor,
    records: &mut [Record],
    key: &mut Key,
    options: &Options,
    progress: &mut dyn FnMut(usize) -> bool,
) -> Result<Report, Error> {
    let columns = columns(records, options)?;
    let user: Label = USER.parse().expect("it is a label");
    let originals: Vec<String> = records.iter().map(|record| record.post().text().to_owned()).collect();
    let mut posts = Vec::new();
    for texts in originals.chunks(BATCH * predictor.threads().get()) {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let found = texts.iter().zip(names::find(predictor, &texts, options.threshold));
        posts.extend(found.map(|(&text, names)| Post { text, patterns: patterns::find(text), names }));
        if !progress(posts.len()) {
            return Err(Error::Cancelled);
        }
    }
    let values_of = |record: &Record| -> Vec<(&String, String)> {
        let values = columns.iter().filter_map(|column| Some((column, record.post().field(column)?)));
        values.filter(|(_, value)| !value.trim().is_empty()).collect()
    };
    let values: BTreeSet<String> = records.iter().flat_map(values_of).map(|(_, value)| value).collect();
    let hidden = decide(predictor, &posts, &values, key, &user);

    let mut spellings = Spellings::default();
    key.spellings().filter(|(_, label)| **label != user).for_each(|(text, label)| spellings.add(text, label, 1));
    // An author counts as a person who is named in each post, so that `Ana` in a text is the author `Ana Paz`.
    if let Some(person) = person_label(predictor) {
        let earlier = key.spellings().filter(|(_, label)| **label == user).map(|(name, _)| name.to_owned());
        let authors = records.iter().flat_map(values_of).map(|(_, value)| value).chain(earlier);
        authors.filter(|name| is_full_name(name)).for_each(|name| spellings.add(name.trim(), person, 1));
    }
    for (post, hidden) in posts.iter().zip(&hidden) {
        for Hidden { what, .. } in hidden {
            if let What::Name(name, label) = what {
                spellings.add(&post.text[name.clone()], label, 1);
            }
        }
    }
    let mut placeholders =
        Placeholders { key, user, things: spellings.things(&Aliases::default()), entries: HashMap::new() };
    let mut report = Report { hidden: BTreeMap::new(), left_alone: Vec::new(), doubts: Vec::new() };
    // The columns come first, so that an author's name in a text has the author's placeholder.
    for record in records.iter_mut() {
        for (column, value) in values_of(record) {
            record.set_field(column, placeholders.of_user(&value));
        }
    }
    for ((record, post), hidden) in records.iter_mut().zip(&posts).zip(&hidden) {
        record.set_text(placeholders.replace(post.text, hidden, &mut report.hidden));
        report.doubts.extend(post.doubts(record.post().place(), hidden));
        let is_new = |name: &&str| {
            !columns.iter().chain(&report.left_alone).any(|known| known.to_lowercase() == name.to_lowercase())
        };
        let new: Vec<String> = record.other_fields().filter(is_new).map(str::to_owned).collect();
        report.left_alone.extend(new);
    }
    Ok(report)
}
