//! Works out which of a model's types some labels resemble, from what the model makes of their names.

use std::collections::BTreeMap;
use std::ops::Range;

use jerga_corpus::{Document, Label, LabelMap, Span};
use jerga_infer::Predictor;
use jerga_kernels::{add_scaled, dot};

use super::examples::ExampleWords;

/// A label resembles a type if the model gives that type this fraction of its names.
const MIN_FRACTION: f32 = 0.25;
/// It resembles none if the model takes a smaller fraction of them for names at all.
const MIN_NAMES: f32 = 0.15;
/// Having a type's very name counts as this many examples of it.
const SAME_NAME_WEIGHT: f32 = 1.0;
/// Two corpora's labels match if the cosine of their profiles is at least this.
const MIN_COSINE: f32 = 0.85;
/// The most posts of a corpus that are looked at.
const SAMPLE: usize = 3000;

/// What a model makes of one label's names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Profile {
    /// For each of the model's types, how far it takes the names for that, if it must choose. They add up to 1.
    pub(crate) types: Vec<f32>,
    /// How far it takes them for names at all.
    pub(crate) is_name: f32,
}

/// The profile of each label of some posts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Resemblance {
    /// The model's types.
    pub(crate) known: Vec<Label>,
    pub(crate) profiles: BTreeMap<Label, Profile>,
}

impl Profile {
    /// That of the names in `rows`. Each row is a word's probability of each type.
    fn of_name(rows: &[f32], width: usize) -> Self {
        let mut types = vec![f32::MIN_POSITIVE; width];
        rows.chunks(width).for_each(|row| add_scaled(&mut types, 1.0, row));
        let total: f32 = types.iter().sum();
        types.iter_mut().for_each(|weight| *weight /= total);
        Self { types, is_name: total / (rows.len() / width) as f32 }
    }

    fn mean(names: &[Self], same_name: Option<usize>) -> Self {
        let mut types = vec![0.0; names[0].types.len()];
        names.iter().for_each(|name| add_scaled(&mut types, 1.0, &name.types));
        same_name.into_iter().for_each(|number| types[number] += SAME_NAME_WEIGHT);
        let total: f32 = types.iter().sum();
        types.iter_mut().for_each(|weight| *weight /= total);
        Self { types, is_name: names.iter().map(|name| name.is_name).sum::<f32>() / names.len() as f32 }
    }
}

/// It is 0 if either vector is all zeros.
pub(crate) fn cosine(a: &[f32], b: &[f32]) -> f32 {
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f32::MIN_POSITIVE)
}

impl Resemblance {
    /// What `predictor` makes of the names in `posts`.
    pub(crate) fn new(predictor: &Predictor, posts: &[Document]) -> Self {
        let with_names = posts.iter().filter(|post| !post.spans().is_empty());
        let stride = with_names.clone().count().div_ceil(SAMPLE).max(1);
        let examples = ExampleWords::new(with_names.step_by(stride), predictor.splitter());
        let known = predictor.labels().to_vec();
        let mut names = BTreeMap::<&Label, Vec<Profile>>::new();
        for (rows, entities) in predictor.label_probabilities(&examples.all()).iter().zip(examples.entities()) {
            for (Range { start, end }, label) in entities {
                let rows = &rows.values[start * known.len()..end * known.len()];
                names.entry(label).or_default().push(Profile::of_name(rows, known.len()));
            }
        }
        let profile = |(label, names): (&Label, Vec<Profile>)| {
            let same_name = known.iter().position(|known| known.eq_ignore_ascii_case(label));
            (label.clone(), Profile::mean(&names, same_name))
        };
        Self { profiles: names.into_iter().map(profile).collect(), known }
    }

    /// The model's types that `label` resembles, the closest first, with their weights. A new kind of name has none.
    pub(crate) fn closest(&self, label: &Label) -> Vec<(&Label, f32)> {
        let Some(profile) = self.profiles.get(label).filter(|profile| profile.is_name >= MIN_NAMES) else {
            return Vec::new();
        };
        let weights = self.known.iter().zip(profile.types.iter().copied());
        let mut closest: Vec<_> = weights.filter(|&(_, weight)| weight >= MIN_FRACTION).collect();
        closest.sort_by(|a, b| b.1.total_cmp(&a.1));
        closest
    }

    /// The label of `target` that each of these labels matches, if any does. One with the same name always does.
    pub(crate) fn matches(&self, target: &Self) -> BTreeMap<Label, Label> {
        let matched = |(label, profile): (&Label, &Profile)| {
            let same_name = target.profiles.get_key_value(label);
            let names = target.profiles.iter().filter(|(_, other)| other.is_name.min(profile.is_name) >= MIN_NAMES);
            let likeness = |other: &Profile| cosine(&profile.types, &other.types);
            let closest = names.max_by(|a, b| likeness(a.1).total_cmp(&likeness(b.1)));
            let (other, _) = same_name.or(closest.filter(|(_, other)| likeness(other) >= MIN_COSINE))?;
            Some((label.clone(), other.clone()))
        };
        self.profiles.iter().filter_map(matched).collect()
    }
}

/// `post` with its labels renamed by `matches`. The label of a name that has no match is unknown.
pub(crate) fn relabelled(post: &Document, matches: &BTreeMap<Label, Label>) -> Document {
    let (matched, others): (Vec<Span>, Vec<Span>) =
        post.spans().iter().cloned().partition(|span| matches.contains_key(span.label()));
    let tokens = post.tokenize();
    let mut unknown: Vec<_> = post.unknown_tokens(&tokens).map(|token| tokens[token].clone()).collect();
    unknown.extend(others.iter().map(Span::range));
    unknown.sort_by_key(|range| range.start);
    let mut post = post.clone().with_spans(matched).with_unknown(unknown);
    post.rename(&LabelMap::renaming(matches.clone()));
    post
}

#[cfg(test)]
mod tests {
    use jerga::Tagger;
    use jerga_corpus::read::{Options, Reader};

    use super::*;

    fn resemblance(posts: &'static str) -> Resemblance {
        let posts = Reader::new(posts.as_bytes(), "p.txt", &Options::default()).unwrap().read_all().unwrap().0;
        Resemblance::new(&Tagger::built_in().as_ref().clone().with_everything(), &posts)
    }

    #[test]
    fn labels_match_by_their_names_in_the_posts_whatever_they_are_called() {
        let english = resemblance("[Barack Obama](A) is in [Paris](B) [today](C)\nI met [Shakira](A) in [London](B)\n");
        let closest = |label: &str| Vec::from_iter(english.closest(&label.parse().unwrap()).iter().map(|one| &**one.0));
        assert_eq!(["A", "B", "C"].map(closest), [vec!["PER"], vec!["LOC"], vec![]]);
        let spanish = resemblance("vamos a [Miami](lugar) con [Lionel Messi](gente)\n");
        let matches = english.matches(&spanish);
        assert!(matches.iter().map(|(from, to)| (&**from, &**to)).eq([("A", "gente"), ("B", "lugar")]));
    }
}
