//! Scores, worked out on paper.

mod common;

use common::*;
use jerga_corpus::read::Options;
use jerga_corpus::score::{Confidence, Counts, MistakeCounts, Score, TagSchemes, line_up};

fn score(gold: &str, predicted: &str, strict: bool) -> Score {
    let file = |tags: &str| {
        let text: String =
            tags.split(' ').map(|tag| if tag == "/" { "\n".into() } else { format!("w\t{tag}\n") }).collect();
        read("a.conll", text, &Options::default()).unwrap()
    };
    let (gold, predicted) = (file(gold), file(predicted));
    Score::new(&gold.0, &predicted.0, TagSchemes { gold: gold.1.scheme, predicted: predicted.1.scheme, strict })
}

#[test]
fn errors_are_counted_by_kind() {
    let score = score("B-A I-A O B-B / B-A B-B O O / B-B", "B-A I-A O B-A / B-A I-A O B-C / O", false);
    assert_eq!(score.total(), Counts { correct: 1, predicted: 4, gold: 5 });
    assert_eq!(score.mistake_counts(), MistakeCounts { missed: 1, spurious: 1, boundary: 2, wrong_type: 1 });
    assert_eq!(score.types.values().map(|counts| counts.f1()).collect::<Vec<_>>(), [0.4, 0.0, 0.0]);
    assert_eq!((score.total().precision(), score.total().recall(), score.accuracy()), (0.25, 0.2, 5.0 / 9.0));
}

#[test]
fn calibration_is_the_gap_between_probability_and_precision_in_each_tenth() {
    let post = |tags: &str| {
        read("a.conll", tags.split(' ').map(|tag| format!("w\t{tag}\n")).collect::<String>(), &Options::default())
            .unwrap()
            .0
    };
    let (gold, found) = (post("B-A B-A O B-A B-A"), post("B-A B-A B-A B-A O").remove(0));
    assert!(Confidence::new(&gold, std::slice::from_ref(&found)).is_none());
    let spans =
        found.spans().iter().zip([1.0, 0.9, 0.95, 0.25]).map(|(span, score)| span.clone().with_score(score)).collect();
    let confidence = Confidence::new(&gold, &[found.with_spans(spans)]).unwrap();
    assert!((confidence.error() - (0.85 + 0.75) / 4.0).abs() < 1e-6);
    let kept: Vec<_> =
        confidence.thresholds().map(|(_, counts)| [counts.correct, counts.predicted, counts.gold]).collect();
    assert_eq!([kept[2], kept[3], kept[9]], [[3, 4, 4], [2, 3, 4], [2, 3, 4]]);
}

#[test]
fn strict_scoring_counts_only_valid_sequences() {
    for (gold, predicted, lenient, strict) in [
        ("B-A I-A O B-B", "I-A I-A O I-B", (2, 2), (0, 0)),
        ("B-A O B-B", "B-A I-B B-B", (2, 3), (2, 2)),
        ("B-A E-A S-B", "B-A I-A S-B", (2, 2), (1, 1)),
        ("B-A I-A B-B", "B-A L-A U-B", (2, 2), (2, 2)),
    ] {
        let counts =
            |strict| Some(score(gold, predicted, strict).total()).map(|counts| (counts.correct, counts.predicted));
        assert_eq!((counts(false), counts(true)), (Some(lenient), Some(strict)), "{predicted}");
    }
}

#[test]
fn the_bootstrap_matches_the_binomial_and_pairs_posts() {
    let tags =
        |right: usize| (0..400).map(|post| if post < right { "B-A /" } else { "B-B /" }).collect::<Vec<_>>().join(" ");
    let [half, more] = [200, 210].map(|right| score(&tags(400), &tags(right), false));
    // 0.5 ± 1.96 × √(0.25 / 400)
    assert!(half.interval().iter().zip([0.451, 0.549]).all(|(found, expected)| (found - expected).abs() < 0.008));
    // Ten more right posts are well inside that interval, and yet no accident.
    let comparison = more.compare(&half);
    assert!((comparison.difference - 0.025).abs() < 1e-9 && comparison.interval[0] > 0.0 && comparison.p_value < 0.01);
    assert_eq!(half.compare(&half).p_value, 1.0);
}

#[test]
fn files_that_do_not_line_up_are_refused_at_the_first_difference() {
    let (gold, _) = read("gold.conll", "a O\nb B-X\n\nc O\n", &Options::default()).unwrap();
    for (name, text, expected) in [
        ("p.conll", "a O\nB B-X\n\nc O\n", "p.conll:2: found the token \"B\", but gold.conll:2 has the token \"b\""),
        ("p.conll", "a O\n\nb O\nc O\n", "p.conll:2: found the end of a post, but gold.conll:2 has the token \"b\""),
        ("p.conll", "a O\nb O\nc O\n", "p.conll:3: found the token \"c\", but gold.conll:3 has the end of a post"),
        ("p.conll", "a O\nb O\n", "p.conll: the predictions end, but gold.conll:4 has another post"),
        ("p.conll", "a O\nb O\n\nc O\n\nd O\n", "p.conll:6: the gold file ends before this post"),
        (
            "p.jsonl",
            "{\"text\": \"a x\", \"entities\": []}",
            "p.jsonl:1: the text goes on with \"x\", but gold.conll:2 has \"b\"",
        ),
    ] {
        let (mut predicted, summary) = read(name, text, &Options::default()).unwrap();
        assert_eq!(
            line_up(&gold, &mut predicted, &summary.file).unwrap_err().to_string().lines().next(),
            Some(expected)
        );
    }
    let predictions = with(|options| options.predictions = true);
    for (tags, expected) in [
        ("O\nB-X\n\nO\n", "a [b X] / c"),
        ("O\nB-X\nI-X\n", "a [b X] / [c X]"),
        ("O\n\nO\nO\n", "p:3: the blank lines"),
        ("O\nO\n", "p: the tags end"),
        ("O\nO\nO\nO\n", "p:4: the gold file ends"),
    ] {
        let (mut predicted, summary) = read("p", tags, &predictions).unwrap();
        let found =
            line_up(&gold, &mut predicted, &summary.file).map_or_else(|error| error.to_string(), |()| show(&predicted));
        assert!(found.starts_with(expected), "{found}");
    }
    let spaced = "{\"text\": \"a   b\", \"tokens\": [\"a\", \"b\"], \"entities\": [[4, 5, \"X\"]]}\n{\"text\": \"c\", \"entities\": []}";
    let (mut predicted, summary) = read("p.jsonl", spaced, &Options::default()).unwrap();
    line_up(&gold, &mut predicted, &summary.file).unwrap();
    assert_eq!(show(&predicted), show(&gold));
}
