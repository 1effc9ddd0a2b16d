//! The tagger, on the model that is kept from format version 1.

use std::num::NonZeroUsize;

use jerga::Tagger;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

const PIECES: &[&str] = &[
    "vamos a Miami",
    "con Shakira",
    "works at Google",
    "Nueva York",
    "😂",
    "👩🏽‍🚀",
    "❤️",
    "🇵🇪",
    "\u{200b}",
    "\u{feff}",
    "e\u{301}",
    "مصر",
    "\r\n",
    " ",
    " ",
    "#",
    "@",
];

fn tagger() -> Tagger {
    Tagger::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1-embedding-attention.jerga")).unwrap()
}

fn names<'a>(tagger: &Tagger, text: &'a str) -> Vec<(&'a str, String)> {
    tagger.tag(text).iter().map(|entity| (&text[entity.range()], entity.label().to_owned())).collect()
}

#[test]
fn a_tagger_is_shared_between_threads() {
    let tagger = tagger();
    let expected = [("Shakira", "PER".into()), ("Nueva York", "LOC".into())];
    // The texts differ, since a repeated one is not tagged again.
    let texts = [0, 1, 2, 3].map(|spaces| format!("de fiesta con Shakira en Nueva York{}", " ".repeat(spaces)));
    std::thread::scope(|scope| {
        for text in &texts {
            scope.spawn(|| assert_eq!(names(&tagger, text), expected));
        }
    });
    assert_eq!(tagger.labels().collect::<Vec<_>>(), ["LOC", "ORG", "PER"]);
}

#[test]
fn a_name_glued_to_a_common_word_is_found() {
    assert_eq!(names(&tagger(), "fin de semana enMiami"), [("Miami", "LOC".into())]);
}

#[test]
fn a_long_text_is_tagged_to_its_end() {
    let (tagger, text) = (tagger(), "hoy estoy en Nueva York , ".repeat(1500));
    assert_eq!(names(&tagger, &text), vec![("Nueva York", "LOC".into()); 1500]);
    assert_eq!(tagger.tag_batch(&["", " \u{200b}"]), [[], []]);
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn entities_among_units_slice_the_text_and_never_overlap(
        texts in prop::collection::vec("(con |a | |#|@|_|'|Shakira|miami|Lima|𝐋𝐢𝐦𝐚|&amp;|&#35;|;|ب|مصر|北|\u{200d}|\u{301}|İ|7){0,20}", 200)
    ) {
        let tagger = Tagger::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v2-fast.jerga")).unwrap();
        let found = tagger.tag_batch(&texts);
        prop_assert!(!found.concat().is_empty());
        for (text, entities) in texts.iter().zip(found) {
            prop_assert!(entities.iter().all(|entity| text.get(entity.range()).is_some_and(|name| !name.is_empty())));
            prop_assert!(entities.windows(2).all(|pair| pair[0].range().end <= pair[1].range().start));
        }
    }

    #[test]
    fn a_post_has_one_result_in_any_batch_order_or_thread_count(posts in prop::collection::vec(prop::collection::vec(select(PIECES), 0..30), 200)) {
        let mut texts: Vec<String> = posts.iter().map(|pieces| pieces.concat()).collect();
        let one_thread = tagger().with_threads(NonZeroUsize::MIN);
        let alone: Vec<_> = texts.iter().map(|text| one_thread.tag(text)).collect();
        for (text, entities) in texts.iter().zip(&alone) {
            prop_assert!(entities.windows(2).all(|pair| pair[0].range().end <= pair[1].range().start));
            prop_assert!(entities.iter().all(|entity| text[entity.range()] == *text[entity.range()].trim() && (0.0..=1.0).contains(&entity.score())));
        }
        texts.reverse();
        let mut together = tagger().with_threads(NonZeroUsize::new(3).unwrap()).tag_batch(&texts);
        together.reverse();
        prop_assert!(!alone.concat().is_empty());
        prop_assert_eq!(together, alone);
    }
}

#[test]
fn the_built_in_model_is_small_holds_no_words_of_posts_and_reads_its_languages() {
    let tagger = Tagger::built_in();
    let model =
        jerga_model::Model::from_bytes(std::sync::Arc::new(jerga::BUILT_IN_MODEL), &jerga_hub::Unwatched).unwrap();
    assert!(jerga::BUILT_IN_MODEL.len() + jerga::ReadyModel::Multilingual.bytes().len() < 22_000_000);
    assert!(model.first().lexicon().is_none() && model.first().featurizer().words.is_none());
    assert!(tagger.labels().eq(["LOC", "ORG", "PER"]));
    for (text, expected) in [
        ("pero esta twitteando desde Miami con Shakira 😂", "Miami/LOC Shakira/PER"),
        ("Tim Cook says Google is leaving London", "Tim Cook/PER Google/ORG London/LOC"),
        ("Emmanuel Macron est à Marseille", "Emmanuel Macron/PER Marseille/LOC"),
        ("domani vado a Napoli con Francesca", "Napoli/LOC Francesca/PER"),
        ("Angela Merkel war gestern in Hamburg", "Angela Merkel/PER Hamburg/LOC"),
        ("yarın Ankara'ya gidiyoruz", "Ankara/LOC"),
        ("kal modi ji delhi aa rahe hain", "modi/PER delhi/LOC"),
        ("وصل محمد صلاح إلى مصر اليوم", "محمد صلاح/PER مصر/LOC"),
    ] {
        let name = |entity: &jerga::Entity| format!("{}/{}", &text[entity.range()], entity.label());
        assert_eq!(tagger.tag(text).iter().map(name).collect::<Vec<_>>().join(" "), expected);
    }
}
