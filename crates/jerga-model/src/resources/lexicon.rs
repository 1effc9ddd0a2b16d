//! Splits a name from a word that its writer glued to it, as in `yarabi` or `deMadrid`.
//!
//! Only networks of whole tokens have a lexicon. The others cut such names with their [`Splitter`](crate::Splitter).
//!
//! A corpus has such names as tokens of their own, and no rule of a tokenizer can see where they start.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use safetensors::Dtype;

use super::vocabulary::Vocabulary;
use crate::{Archive, Damage};
use jerga_kernels::Tensor;

/// A word that training mostly saw inside entities.
const NAME: u8 = 1;
/// A word that training saw at least [`COMMON_COUNT`] times.
const COMMON: u8 = 2;
const COMMON_COUNT: usize = 5;
/// The fewest characters in a name, and the most bytes in a token that is looked into.
const SHORTEST_NAME: usize = 3;
const LONGEST_TOKEN: usize = 64;

/// The training words, in lower case.
#[derive(Clone)]
pub struct Lexicon {
    words: Vocabulary,
    /// `[words]`: each word's flags.
    kinds: Tensor,
}

impl Lexicon {
    /// The lexicon of a corpus's tokens, each with whether it is inside an entity.
    pub fn new<'a>(tokens: impl IntoIterator<Item = (&'a str, bool)>) -> Self {
        let mut counts: BTreeMap<String, [usize; 2]> = BTreeMap::new();
        for (token, in_name) in tokens.into_iter().filter(|(token, _)| is_plain_word(token)) {
            counts.entry(token.to_lowercase()).or_default()[usize::from(in_name)] += 1;
        }
        let kind = |(word, &[outside, inside]): (&String, &[usize; 2])| {
            let is_name = inside > outside && word.chars().count() >= SHORTEST_NAME;
            (NAME * u8::from(is_name)) | (COMMON * u8::from(inside + outside >= COMMON_COUNT))
        };
        let kinds = Tensor::new(Dtype::U8, vec![counts.len()], counts.iter().map(kind).collect());
        Self { words: Vocabulary::new(counts.keys().map(String::as_str)), kinds }
    }

    pub(crate) fn words(&self) -> &Vocabulary {
        &self.words
    }

    /// Where to cut `token`, if it is no known word but a name and a common word. The longest name
    /// wins. One letter after a name is more often an ending than a word.
    fn split_point(&self, token: &str, has_vector: impl Fn(&str) -> bool) -> Option<usize> {
        if token.len() <= SHORTEST_NAME || !is_plain_word(token) {
            return None;
        }
        let is_lower = token.bytes().all(|byte| byte.is_ascii_lowercase());
        let lower = if is_lower { Cow::from(token) } else { token.to_lowercase().into() };
        let trie = self.words.trie();
        let kinds = self.kinds.bytes();
        // The length of the name, and where the cut is.
        let mut best = None;
        for (at, number) in trie.starts(&lower) {
            let rest = &lower[at..];
            if rest.is_empty() {
                return None;
            }
            let first = *kinds.get(number)?;
            let Some(&second) = trie.find(rest).and_then(|number| kinds.get(number)) else { continue };
            if first & NAME != 0 && second & COMMON != 0 && rest.chars().count() > 1 {
                best = best.max(Some((at, at)));
            }
            if second & NAME != 0 && first & COMMON != 0 {
                best = best.max(Some((rest.len(), at)));
            }
        }
        // A letter may have another length in lower case.
        let (_, at) = best.filter(|_| !has_vector(token))?;
        token.char_indices().map(|(start, _)| start).find(|&start| token[..start].to_lowercase().len() == at)
    }

    /// The `tokens` of `text`, with glued names apart.
    pub(crate) fn split(
        &self,
        text: &str,
        tokens: Vec<Range<usize>>,
        has_vector: impl Fn(&str) -> bool,
    ) -> Vec<Range<usize>> {
        let mut pieces = Vec::with_capacity(tokens.len());
        for token in tokens {
            match self.split_point(&text[token.clone()], &has_vector) {
                Some(at) => pieces.extend([token.start..token.start + at, token.start + at..token.end]),
                None => pieces.push(token),
            }
        }
        pieces
    }

    pub(crate) fn tensors(&self, prefix: &str) -> impl Iterator<Item = (String, Tensor)> + use<> {
        self.words.tensors(prefix).into_iter().chain([(format!("{prefix}.kinds"), self.kinds.clone())])
    }

    /// The lexicon under `prefix`, if the file has one.
    pub(crate) fn load<H>(archive: &Archive<H>, prefix: &str) -> Result<Option<Self>, Damage> {
        let kinds = format!("{prefix}.kinds");
        let load =
            || Ok(Self { words: Vocabulary::load(archive, prefix)?, kinds: archive.tensor(&kinds, Dtype::U8, 1)? });
        archive.tensors.contains_key(&kinds).then(load).transpose()
    }
}

fn is_plain_word(token: &str) -> bool {
    token.len() <= LONGEST_TOKEN && token.chars().all(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unknown_token_of_a_name_and_a_common_word_is_split() {
        let common = ["de", "s", "l", "está"].into_iter().cycle().take(20).map(|word| (word, false));
        let lexicon = Lexicon::new(common.chain([("Perú", true), ("Lima", true), ("raro", false), ("delima", false)]));
        let text = "dePERÚ lperú Limaestá Limas raroLima deLima deperú #dePerú";
        let tokens = lexicon.split(text, jerga_text::tokenize(text), |token| token == "deperú");
        let words: Vec<&str> = tokens.into_iter().map(|token| &text[token]).collect();
        assert_eq!(words.join(" "), "de PERÚ l perú Lima está Limas raroLima deLima deperú #dePerú");
    }
}
