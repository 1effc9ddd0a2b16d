//! Checks that a file of predictions is about the same posts as the gold file.

use crate::{Document, Error, Place, Span, Tag, count, quote};

const HINT: &str = "both files must hold the same posts and tokens, in the same order";

/// Moves each of `predicted`, read from `file`, onto its gold post's text, or names the first
/// line at which the two differ.
pub fn line_up(gold: &[Document], predicted: &mut Vec<Document>, file: &Place) -> Result<(), Error> {
    let has_only_tags = |post: &Document| post.tags.iter().map(Tag::to_string).eq(post.words());
    if !predicted.is_empty() && predicted.iter().all(|post| !post.tags.is_empty() && has_only_tags(post)) {
        *predicted = deal(gold, predicted, file).map_err(|error| error.hint(HINT))?;
    }
    for (gold, predicted) in gold.iter().zip(predicted.iter_mut()) {
        line_up_post(gold, predicted).map_err(|error| error.hint(HINT))?;
    }
    let error = match (gold.get(predicted.len()), predicted.get(gold.len())) {
        (Some(gold), _) => file.error(format!("the predictions end, but {} has another post", gold.place)),
        (_, Some(extra)) => extra.place.error("the gold file ends before this post"),
        _ => return Ok(()),
    };
    Err(error.hint(HINT))
}

/// The gold posts with the tags of a file that has a tag a line, and blank lines or none.
fn deal(gold: &[Document], tags: &[Document], file: &Place) -> Result<Vec<Document>, Error> {
    let mut rest = tags.iter().flat_map(|post| post.tags.iter().zip(&post.lines).enumerate());
    let one = |gold: &Document| {
        let mut post = Document { tokens: Some(gold.tokenize().into_owned()), ..gold.clone() };
        let mut dealt = Vec::new();
        for token in 0..post.tokenize().len() {
            let (at, (tag, &line)) =
                rest.next().ok_or_else(|| file.error(format!("the tags end within the post at {}", gold.place)))?;
            if tags.len() > 1 && at != token {
                return Err(file.at(line).error(format!(
                    "the blank lines do not fit the post at {}, which has {}",
                    gold.place,
                    count(post.tokenize().len(), "token")
                )));
            }
            dealt.push(tag.clone());
        }
        post.set_tags(dealt);
        Ok(post)
    };
    let posts = gold.iter().map(one).collect::<Result<_, _>>()?;
    rest.next().map_or(Ok(posts), |(_, (_, &line))| Err(file.at(line).error("the gold file ends before this tag")))
}

fn line_up_post(gold: &Document, predicted: &mut Document) -> Result<(), Error> {
    let (Some(gold_tokens), Some(tokens)) = (gold.tokens(), predicted.tokens()) else {
        let same =
            gold.text.chars().zip(predicted.text.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
        let [expected, found] = [gold, predicted].map(|post| quote(&post.text[same..]));
        let message = format!("the text goes on with {found}, but {} has {expected}", gold.place_of(same));
        return if gold.text == predicted.text { Ok(()) } else { Err(predicted.place_of(same).error(message)) };
    };
    let gold_words = gold.words();
    let words = predicted.words();
    if let Some(token) = (0..gold_words.len().max(words.len())).find(|&token| gold_words.get(token) != words.get(token))
    {
        let describe = |post: &Document, words: &[&str]| {
            let line = post.lines.get(token).copied().or(post.lines.last().map(|last| last + 1));
            let what =
                words.get(token).map_or("the end of a post".to_owned(), |word| format!("the token {}", quote(word)));
            (line.map_or_else(|| post.place.clone(), |line| post.place.at(line)), what)
        };
        let ((gold_place, expected), (place, found)) = (describe(gold, &gold_words), describe(predicted, &words));
        return Err(place.error(format!("found {found}, but {gold_place} has {expected}")));
    }
    // The same tokens may be spaced differently. A span keeps its distance from its tokens' starts.
    let shift = |byte: usize, token: usize| byte - tokens[token].start + gold_tokens[token].start;
    let moved = |span: &Span| {
        let range = span.range();
        let touched = span.tokens(tokens);
        span.moved(shift(range.start, touched.start)..shift(range.end, touched.end - 1))
    };
    predicted.spans = predicted.spans.iter().filter_map(moved).collect();
    (predicted.text, predicted.tokens) = (gold.text.clone(), gold.tokens.clone());
    Ok(())
}
