//! Finds the spans of names that were labelled by their text, with no offsets.

use std::cmp::Reverse;
use std::ops::Range;

use jerga_text::{Unit, has_sign, names, tokenize, units};

use crate::{Error, Label, Place, Span, quote};

/// A name of at most this many letters, such as `US`, may be a common word when it is in lower case.
const SHORT_NAME: usize = 3;
/// The most words of a post that are searched for the text that is nearest to a name.
const SEARCHED_WORDS: usize = 2000;
/// The most bytes in a name.
const MAX_NAME: usize = 1000;

/// A post, in which names are looked for.
pub(crate) struct NameFinder<'a> {
    text: &'a str,
    tokens: Vec<Range<usize>>,
    units: Vec<Unit<'a>>,
}

impl<'a> NameFinder<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let tokens = tokenize(text);
        Self { text, units: units(text, &tokens), tokens }
    }

    /// Every place where `name` stands as whole units, whatever its case and accents. If there is none, it may be
    /// anywhere in a hashtag or a handle, whose words cannot always be told apart.
    pub(crate) fn places(&self, name: &str) -> Vec<Range<usize>> {
        let keys = [(names::key(name), ())];
        let mentions = names::longest(names::among_units(&keys[..], &self.units));
        let mut places: Vec<_> = mentions.iter().map(|mention| mention.bytes(&self.units)).collect();
        let written = |place: &Range<usize>| &self.text[place.clone()];
        if name.chars().count() <= SHORT_NAME && places.iter().any(|place| written(place) == name) {
            places.retain(|place| written(place) == name || written(place).contains(char::is_uppercase));
        }
        if !places.is_empty() {
            return places;
        }
        let in_token = |token: &Range<usize>| {
            let start = token.start + written(token).to_ascii_lowercase().find(&name.to_ascii_lowercase())?;
            Some(start..start + name.len())
        };
        self.tokens.iter().filter(|token| has_sign(written(token))).filter_map(in_token).collect()
    }

    /// The run of tokens that is spelt most like `name`.
    fn nearest(&self, name: &str) -> Option<&str> {
        let tokens = &self.tokens[..self.tokens.len().min(SEARCHED_WORDS)];
        let length = tokenize(name).len().clamp(1, 8);
        let runs = (length.max(2) - 1..=length + 1).flat_map(|length| tokens.windows(length));
        let texts = runs.map(|run| &self.text[run[0].start..run[run.len() - 1].end]);
        let wanted = name.to_lowercase();
        texts
            .filter(|text| text.len() <= MAX_NAME)
            .min_by_key(|text| strsim::osa_distance(&text.to_lowercase(), &wanted))
    }

    fn missing(&self, name: &str, label: &Label, place: &Place) -> Error {
        let nearest = self.nearest(name).map(|text| format!("; the nearest text is {}", quote(text)));
        let error =
            place.error(format!("the {label} {} is not in its post{}", quote(name), nearest.unwrap_or_default()));
        error.hint(if name.contains(',') { "put ; between names" } else { "write the name as the post spells it" })
    }

    /// The spans of `listed` names, of the post at `place`. A name inside a longer one is part of that one.
    pub(crate) fn spans(&self, listed: &[(&str, Label)], place: &Place) -> Result<Vec<Span>, Error> {
        let mut listed: Vec<&(&str, Label)> = listed.iter().collect();
        listed.sort_by_key(|(name, _)| Reverse(name.len()));
        let mut spans: Vec<Span> = Vec::new();
        for (name, label) in listed {
            if name.trim().is_empty() || name.len() > MAX_NAME {
                return Err(place.error(format!("a name is 1 to {MAX_NAME} bytes: {}", quote(name))));
            }
            let mut places = self.places(name.trim());
            if places.is_empty() {
                return Err(self.missing(name, label, place));
            }
            if let Some(same) = spans.iter().find(|span| places.contains(&span.range())) {
                if same.label() == label {
                    continue;
                }
                let error = place.error(format!("{} is both {} and {label}", quote(name), same.label()));
                return Err(error.hint("a name has one type wherever it stands in a post"));
            }
            let is_free = |place: &Range<usize>| {
                spans.iter().all(|span| span.range().end <= place.start || place.end <= span.range().start)
            };
            // A name that stands only inside others is kept, and the rule for overlaps then reports it.
            if places.iter().any(is_free) {
                places.retain(is_free);
            }
            spans.extend(places.into_iter().filter_map(|place| Span::new(place, label.clone())));
        }
        Ok(spans)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(text: &'a str, names: &[&str]) -> Result<Vec<&'a str>, String> {
        let listed: Vec<_> = names.iter().map(|&name| (name, "X".parse().unwrap())).collect();
        let spans = NameFinder::new(text).spans(&listed, &Place::default()).map_err(|error| error.message)?;
        Ok(spans.iter().map(|span| &text[span.range()]).collect())
    }

    #[test]
    fn a_name_is_matched_wherever_it_stands_as_whole_units() {
        let post = "Lionel Messi! MESSI y #VivaMessi, no messiah. US loves us #prayforperu وبمصر AT&amp;T";
        assert_eq!(found(post, &["Messi", "Lionel Messi"]).unwrap(), ["Lionel Messi", "MESSI", "Messi"]);
        assert_eq!(found(post, &["US", "Peru", "مصر", "AT&T"]).unwrap(), ["مصر", "peru", "AT&amp;T", "US"]);
    }

    #[test]
    fn a_name_that_is_not_there_is_refused_with_the_nearest_text() {
        let message = found("I play Rocket League with Anabel", &["Roket League"]).unwrap_err();
        assert!(message.ends_with("the nearest text is \"Rocket League\""), "{message}");
        assert!(found("I play with Anabel", &["Ana"]).is_err());
    }
}
