//! spaCy 2's training format: documents of paragraphs of sentences. Each sentence is a post.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{parse, record};
use crate::read::{Context, Labels};
use crate::{Document, Error, Place};

#[derive(Deserialize)]
struct Paragraph {
    sentences: Vec<Sentence>,
}

#[derive(Deserialize)]
struct Sentence {
    tokens: Vec<Token>,
}

#[derive(Deserialize)]
struct Token {
    orth: String,
    ner: Option<String>,
}

pub(crate) fn documents(paragraphs: &RawValue, place: &Place, context: &mut Context) -> Result<Vec<Document>, Error> {
    let sentences =
        parse::<Vec<Paragraph>>("paragraphs", paragraphs, place)?.into_iter().flat_map(|paragraph| paragraph.sentences);
    let document = |sentence: Sentence| {
        let (words, tags): (Vec<_>, Vec<_>) = sentence.tokens.into_iter().map(|token| (token.orth, token.ner)).unzip();
        let expects_tags = context.options.labels == Labels::Required || tags.iter().any(Option::is_some);
        let tags = (context.wants_labels() && expects_tags).then(|| tags.into_iter().collect::<Option<Vec<_>>>());
        let tags = tags
            .map(|tags| tags.ok_or_else(|| place.error("a token of this document has no field \"ner\"")))
            .transpose()?;
        record::tagged(None, words, tags, place, context)
    };
    sentences.map(document).collect()
}
