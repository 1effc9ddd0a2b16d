//! Decides which spellings are names of one thing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jerga_corpus::{Label, Referent};

use crate::aliases::Alias;
use crate::{Aliases, spelling};

/// A short form joins one of several long forms only if that has this many times the mentions of the others together.
const DOMINANCE: usize = 10;
/// A long form names a thing if its commonest form has at most this many times its mentions.
const RAREST_NAME: usize = 10;
/// A first name joins a full name only if it has at most this many times its mentions. Else it is likely several people's.
const COMMONEST_FIRST_NAME: usize = 3;
/// A longer name is no long form of anything.
const MAX_WORDS: usize = 8;
/// These end the name of a company or a club, and say nothing of which it is.
const LEGAL_FORMS: [&str; 14] =
    ["inc", "corp", "corporation", "co", "company", "ltd", "llc", "plc", "sa", "ag", "gmbh", "fc", "cf", "afc"];
/// An acronym may leave these out.
const SMALL_WORDS: [&str; 22] = [
    "of", "the", "and", "for", "de", "del", "la", "el", "los", "las", "y", "da", "do", "dos", "e", "du", "des", "et",
    "di", "der", "fur", "van",
];

/// How often each text was found as a name, with each label.
#[derive(Default)]
pub(crate) struct Spellings(HashMap<String, BTreeMap<Label, usize>>);

/// The texts that have one [key](spelling::key).
#[derive(Default)]
struct Form {
    /// The commonest first.
    texts: Vec<(String, usize)>,
    votes: BTreeMap<Label, usize>,
    mentions: usize,
    alias: Option<Alias>,
}

/// One thing that posts mention.
pub(crate) struct Thing {
    pub(crate) name: String,
    pub(crate) label: Label,
    pub(crate) id: Option<String>,
    /// Its spellings, the commonest first.
    pub(crate) texts: Vec<String>,
}

/// Things, and which each spelling is a name of.
pub(crate) struct Things {
    pub(crate) all: Vec<Thing>,
    by_text: HashMap<String, usize>,
}

/// What a short form says of its long form.
#[derive(PartialEq, Eq, Hash)]
enum Clue {
    /// Its last words, or all but a legal form.
    Part(Vec<String>),
    FirstWords(Vec<String>),
    Initials(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Person,
    Place,
    Organisation,
    Other,
}

impl Kind {
    /// Labels are the user's to name, so this goes by how they usually start.
    fn of(label: &Label) -> Self {
        let starts = |starts: &[&str]| starts.iter().any(|start| label.to_lowercase().starts_with(start));
        if starts(&["per"]) {
            Self::Person
        } else if starts(&["loc", "gpe", "geo", "place"]) {
            Self::Place
        } else if starts(&["org", "corp", "company", "group", "team", "sportsteam"]) {
            Self::Organisation
        } else {
            Self::Other
        }
    }
}

/// Whether `label` is for people, by its name.
pub(crate) fn is_person(label: &Label) -> bool {
    Kind::of(label) == Kind::Person
}

fn winner(votes: &BTreeMap<Label, usize>) -> &Label {
    votes.iter().min_by_key(|&(_, votes)| Reverse(votes)).expect("a form has a mention").0
}

impl Form {
    /// Its commonest text that has spaces, if any has: a hashtag runs its words together.
    fn best_text(&self) -> &str {
        let is_plain = |text: &str| !text.starts_with(['#', '@']) && spelling::unstretched_keys(text).is_empty();
        let rank = |(text, mentions): &&(String, usize)| {
            let is_capitalised = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
            let is_spaced = text.contains(' ') && mentions * RAREST_NAME >= self.texts[0].1;
            Reverse((is_plain(text), is_spaced, *mentions, is_capitalised, !text.is_ascii()))
        };
        &self.texts.iter().min_by_key(rank).expect("a form has a text").0
    }

    /// The words of its best text. One that is said twice, as in `MESSI MESSI`, counts once.
    fn words(&self) -> Vec<String> {
        let mut words = spelling::words(self.best_text());
        words.dedup();
        words
    }

    /// How short forms may refer to it. `York` is not `New York`, so a place has only its initials.
    fn clues_given(&self) -> Vec<Clue> {
        let words = self.words();
        if !(2..=MAX_WORDS).contains(&words.len()) {
            return Vec::new();
        }
        let initials =
            |words: &mut dyn Iterator<Item = &String>| words.filter_map(|word| word.chars().next()).collect();
        let mut clues = vec![Clue::Initials(initials(&mut words.iter()))];
        if words.iter().any(|word| SMALL_WORDS.contains(&word.as_str())) {
            clues
                .push(Clue::Initials(initials(&mut words.iter().filter(|word| !SMALL_WORDS.contains(&word.as_str())))));
        }
        let kind = Kind::of(winner(&self.votes));
        if kind != Kind::Place {
            // `Black Friday` is not `Friday`, and `University of Texas` is not `Texas`.
            let fewest_words = if kind == Kind::Other { 2 } else { 1 };
            let starts = (1..=words.len() - fewest_words)
                .filter(|&start| kind == Kind::Person || start == 1 || !SMALL_WORDS.contains(&&*words[start - 1]));
            clues.extend(starts.map(|start| Clue::Part(words[start..].to_vec())));
        }
        if kind == Kind::Person {
            clues.extend((1..words.len()).map(|end| Clue::FirstWords(words[..end].to_vec())));
        } else if let Some((_, rest)) = words.split_last().filter(|(last, _)| LEGAL_FORMS.contains(&last.as_str())) {
            clues.push(Clue::Part(rest.to_vec()));
        }
        clues
    }

    /// The clues that it is, as a short form.
    fn clues_sought(&self) -> Vec<Clue> {
        let words = self.words();
        let is_in_capitals =
            |(text, _): &(String, usize)| text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
        let is_acronym = words.len() == 1 && words[0].chars().nth(1).is_some() && self.texts.iter().any(is_in_capitals);
        let initials = is_acronym.then(|| Clue::Initials(words[0].clone()));
        initials.into_iter().chain([Clue::Part(words.clone()), Clue::FirstWords(words)]).collect()
    }
}

impl Spellings {
    pub(crate) fn add(&mut self, text: &str, label: &Label, mentions: usize) {
        if !self.0.contains_key(text) {
            self.0.insert(text.to_owned(), BTreeMap::new());
        }
        *self.0.get_mut(text).expect("it was added").entry(label.clone()).or_default() += mentions;
    }

    /// In the order of their keys. A stretched spelling has the key of the commonest that it may be a stretching of.
    fn forms(&self, aliases: &Aliases) -> Vec<Form> {
        let mut plain = HashMap::<String, usize>::new();
        for (text, votes) in self.0.iter().filter(|(text, _)| spelling::unstretched_keys(text).is_empty()) {
            *plain.entry(spelling::key(text)).or_default() += votes.values().sum::<usize>();
        }
        let mut forms = BTreeMap::<String, Form>::new();
        for (text, votes) in &self.0 {
            let unstretched =
                spelling::unstretched_keys(text).into_iter().min_by_key(|key| Reverse(plain.get(key).copied()));
            let form = forms.entry(unstretched.unwrap_or_else(|| spelling::key(text))).or_default();
            let mentions = votes.values().sum();
            form.texts.push((text.clone(), mentions));
            form.mentions += mentions;
            votes.iter().for_each(|(label, votes)| *form.votes.entry(label.clone()).or_default() += votes);
        }
        for form in forms.values_mut() {
            form.texts.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
            form.alias = form.texts.iter().find_map(|(text, _)| aliases.find(text)).cloned();
        }
        forms.into_values().collect()
    }

    /// Joins the spellings into things. `aliases` always win.
    pub(crate) fn things(&self, aliases: &Aliases) -> Things {
        let forms = self.forms(aliases);
        let mut groups = BTreeMap::<usize, Vec<&Form>>::new();
        leaders(&forms).into_iter().zip(&forms).for_each(|(leader, form)| groups.entry(leader).or_default().push(form));
        let all: Vec<Thing> = groups.values().map(|group| thing(group)).collect();
        let texts = all
            .iter()
            .enumerate()
            .flat_map(|(number, thing)| thing.texts.iter().map(move |text| (text.clone(), number)));
        Things { by_text: texts.collect(), all }
    }
}

/// The form that leads the group of each of `forms`. Longer forms are placed first, so that `Obrador` finds
/// `López Obrador` and `Andrés Manuel López Obrador` to be one thing already.
fn leaders(forms: &[Form]) -> Vec<usize> {
    let mut leaders: Vec<usize> = (0..forms.len()).collect();
    let mut listed = HashMap::<Arc<Referent>, usize>::new();
    let mut long_forms = HashMap::<(&Label, Clue), Vec<usize>>::new();
    let mut order = leaders.clone();
    order.sort_by_cached_key(|&form| Reverse(forms[form].words().len()));
    for number in order {
        let form = &forms[number];
        let label = winner(&form.votes);
        if let Some(alias) = &form.alias {
            leaders[number] = *listed.entry(alias.referent.clone()).or_insert(number);
        } else {
            // For each group: its long forms' mentions, and whether `form` is more than their first words.
            let mut candidates = BTreeMap::<usize, (usize, bool)>::new();
            for clue in form.clues_sought() {
                let is_strong = !matches!(&clue, Clue::FirstWords(words) if words.len() == 1);
                for &long in long_forms.get(&(label, clue)).into_iter().flatten() {
                    let candidate = candidates.entry(leaders[long]).or_default();
                    *candidate = (candidate.0 + forms[long].mentions, candidate.1 || is_strong);
                }
            }
            let total: usize = candidates.values().map(|&(mentions, _)| mentions).sum();
            let leaves_no_doubt = |&(_, (mentions, is_strong)): &(usize, (usize, bool))| {
                mentions >= DOMINANCE * (total - mentions)
                    && (is_strong || form.mentions <= COMMONEST_FIRST_NAME * mentions)
            };
            leaders[number] = candidates.into_iter().find(leaves_no_doubt).map_or(number, |(leader, _)| leader);
        }
        form.clues_given().into_iter().for_each(|clue| long_forms.entry((label, clue)).or_default().push(number));
    }
    leaders
}

fn thing(group: &[&Form]) -> Thing {
    let mut votes = BTreeMap::<Label, usize>::new();
    group
        .iter()
        .flat_map(|form| &form.votes)
        .for_each(|(label, count)| *votes.entry(label.clone()).or_default() += count);
    let most = group.iter().map(|form| form.mentions).max().unwrap_or(0);
    let usual = group.iter().filter(|form| form.mentions * RAREST_NAME >= most);
    let fullest = usual.min_by_key(|form| Reverse((form.words().len(), form.mentions)));
    let alias = group.iter().find_map(|form| form.alias.as_ref());
    let mut texts: Vec<_> = group.iter().flat_map(|form| &form.texts).collect();
    texts.sort_by_key(|(_, mentions)| Reverse(mentions));
    Thing {
        name: alias
            .map_or_else(|| fullest.expect("a group has a form").best_text(), |alias| &alias.referent.name)
            .to_owned(),
        label: alias.and_then(|alias| alias.label.as_ref()).unwrap_or_else(|| winner(&votes)).clone(),
        id: alias.and_then(|alias| alias.referent.id.clone()),
        texts: texts.into_iter().map(|(text, _)| text.clone()).collect(),
    }
}

impl Things {
    /// The number of the thing that `text`, one of the spellings, is a name of.
    pub(crate) fn of(&self, text: &str) -> usize {
        self.by_text[text]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each thing of `mentions`, which are written `Messi/PER/3`, as its name and label and then its other spellings.
    fn things(mentions: &str) -> Vec<String> {
        let mut spellings = Spellings::default();
        for mention in mentions.split(", ") {
            let mut parts = mention.split('/');
            let [text, label] = [parts.next().unwrap(), parts.next().unwrap()];
            spellings.add(text, &label.parse().unwrap(), parts.next().map_or(1, |count| count.parse().unwrap()));
        }
        let describe = |thing: Thing| format!("{}/{}/{}", thing.name, thing.label, thing.texts.len());
        let mut things: Vec<String> = spellings.things(&Aliases::default()).all.into_iter().map(describe).collect();
        things.sort();
        things
    }

    #[test]
    fn spellings_of_one_name_are_one_thing_with_one_type() {
        assert_eq!(things("Perú/LOC/3, PERU/ORG, peruuu/LOC, #Peru/LOC"), ["Perú/LOC/4"]);
        assert_eq!(things("NewYork/LOC/2, New York/LOC, Gooogle/ORG, Google/ORG"), ["Google/ORG/2", "New York/LOC/2"]);
        assert_eq!(things("Ana/PER, Anna/PER, Rocky II/WORK, Rocky III/WORK").len(), 4);
    }

    #[test]
    fn a_short_form_joins_its_long_form_where_there_is_no_doubt() {
        assert_eq!(things("Messi/PER/5, Lionel Messi/PER/2"), ["Lionel Messi/PER/2"]);
        assert_eq!(things("Messi/PER/5, Lionel Messi/PER/2, MESSI MESSI/PER"), ["Lionel Messi/PER/3"]);
        assert_eq!(things("Messi/PER/50, Vamos Messi/PER"), ["Messi/PER/2"]);
        let president = "AMLO/PER, Obrador/PER, López Obrador/PER/2, Andrés Manuel López Obrador/PER";
        assert_eq!(things(president), ["Andrés Manuel López Obrador/PER/4"]);
        assert_eq!(things("ONU/ORG, Organización de las Naciones Unidas/ORG, Apple/ORG, Apple Inc./ORG").len(), 2);
    }

    #[test]
    fn a_short_form_stays_apart_where_there_is() {
        assert_eq!(things("Williams/PER, Serena Williams/PER/4, Venus Williams/PER").len(), 3);
        assert_eq!(things("York/LOC, New York/LOC, Madrid/LOC, Real Madrid/ORG, Maria/PER/9, Maria Paz/PER").len(), 6);
        assert_eq!(things("Friday/EVENT, Black Friday/EVENT").len(), 2);
    }
}
