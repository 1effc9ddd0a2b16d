//! What each output format looks like, and that nothing is lost on the way there and back.

mod common;

use common::*;
use jerga_corpus::read::{Labels, Options};
use jerga_corpus::{Choice, Document, Place, Scheme, Span, formats, write};
use jerga_text::OffsetUnit;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

fn to(name: &str) -> write::Options {
    write::Options::new(formats::output(name).unwrap(), None)
}

#[test]
fn each_format_has_its_shape() {
    let record = r#"{"id": 12345678901234567890123, "text": "=😂\tLima", "label": [[3, 7, "LOC"]]}"#;
    let (posts, _) = read("a.jsonl", record, &Options::default()).unwrap();
    let start = r#"{"id":12345678901234567890123,"text":"=😂\tLima""#;
    for (options, expected) in [
        (to("jsonl"), format!(r#"{start},"entities":[{{"start":3,"end":7,"label":"LOC","text":"Lima"}}]}}"#)),
        (write::Options { offsets: OffsetUnit::Utf16, ..to("doccano") }, format!(r#"{start},"label":[[4,8,"LOC"]]}}"#)),
        (to("huggingface"), format!(r#"{start},"tokens":["=","😂","Lima"],"ner_tags":["O","O","B-LOC"]}}"#)),
        (to("conll"), "=\tO\n😂\tO\nLima\tB-LOC\n".into()),
        (
            write::Options { comments: true, scheme: Scheme::Bilou, ..to("conll") },
            "# id = 12345678901234567890123\n# text = =😂 Lima\n=\tO\n😂\tO\nLima\tU-LOC\n".into(),
        ),
        (to("tags"), "O\nO\nB-LOC\n".into()),
        (to("csv"), "sentence_id,token,tag\n1,'=,O\n1,😂,O\n1,Lima,B-LOC".into()),
    ] {
        assert_eq!(write(&posts, options).0, expected + "\n");
    }
    assert!(
        write(&posts, to("csv-posts")).0.starts_with("id,text,entities\n12345678901234567890123,\"'=😂\tLima\",\"[{")
    );
    let tasks: serde_json::Value = serde_json::from_str(&write(&posts, to("label-studio")).0).unwrap();
    assert_eq!(
        tasks[0]["annotations"][0]["result"][0]["value"],
        serde_json::json!({"start": 3, "end": 7, "text": "Lima", "labels": ["LOC"]})
    );
}

#[test]
fn tags_are_added_beside_the_inputs_own_lines() {
    for (name, text, input, tags) in [
        (
            "a.conll",
            "-DOCSTART- X\n# id = 1\nLima NNP\n\n\nya RB\n",
            "-DOCSTART- X\n# id = 1\nLima NNP B-LOC\n\n\nya RB B-LOC\n",
            "B-LOC\n\n\nB-LOC\n",
        ),
        ("a.tsv", "7\t9\t0\t3\tLima\n7\t9\t4\t4\t!\n", "7\t9\t0\t3\tLima\tB-LOC\n7\t9\t4\t4\t!\tO\n", "B-LOC\nO\n"),
        (
            "a.csv",
            "post;word;note\n1;Lima\n1;\";\";x\n",
            "post;word;note;predicted_tag\n1;Lima;;B-LOC\n1;\";\";x;O\n",
            "B-LOC\nO\n",
        ),
        (
            "a.csv",
            "text\nLima, ya\n",
            "text,predicted_entities\n\"Lima, ya\",\"[{\"\"start\"\":0,\"\"end\"\":4,\"\"label\"\":\"\"LOC\"\",\"\"text\"\":\"\"Lima\"\"}]\"\n",
            "B-LOC\nO\nO\n\n",
        ),
    ] {
        let (posts, _) =
            read(name, text, &Options { labels: Labels::Ignored, keep_lines: true, ..Options::default() }).unwrap();
        let first_token =
            |post: &Document| post.clone().with_spans(vec![Span::over(&post.tokenize()[..1], "LOC".parse().unwrap())]);
        let posts: Vec<_> = posts.iter().map(first_token).collect();
        assert_eq!((&*write(&posts, to("input")).0, &*write(&posts, to("tags")).0), (input, tags));
    }
}

#[test]
fn what_a_format_cannot_hold_is_reported() {
    let records = r#"{"tokens": ["a\tb", "-DOCSTART-"], "tags": ["B-X", "B-X"]}
{"text": " ", "label": []}"#;
    let (posts, _) = read("a.jsonl", records, &Options::default()).unwrap();
    let (text, warnings) = write(&posts, write::Options { scheme: Scheme::Io, ..to("conll") });
    assert_eq!(text, "a b\tI-X\n-DOCSTART-_\tI-X\n\n");
    assert_eq!(concerns(&warnings), "no-tokens×1 respelled-token×1 respelled-token×1 run-together×1");
}

#[test]
fn fields_that_the_output_needs_are_set_aside() {
    let options = with(|options| (options.labels, options.field) = (Labels::Ignored, "body".parse().ok()));
    let (posts, _) = read("a.jsonl", r#"{"text": 1.50, "body": "ya", "entities": {"urls": []}}"#, &options).unwrap();
    let expected = r#"{"body":"ya","input_text":1.50,"input_entities":{"urls": []},"text":"ya","entities":[]}"#;
    assert_eq!(write(&posts, to("jsonl")).0.trim_end(), expected);
}

#[test]
fn a_label_studio_task_keeps_its_own_data() {
    let task = r#"[{"id":1,"data":{"body":"ya"},"annotations":[]}]"#;
    let (posts, _) = read("a.json", task, &with(|options| options.labels = Labels::Ignored)).unwrap();
    let (text, _) = write(&posts, write::Options { predicted: true, ..to("label-studio") });
    assert_eq!(
        text.replace('\n', ""),
        r#"[{"id":1,"data":{"body":"ya"},"annotations":[],"predictions":[{"result":[]}]}]"#
    );
}

const PIECES: &[&str] = &[
    "Lima", "Perú", "O", "B-X", "NA", "token", "text", "1", "2", "#", "# ", "=", "'", "\"", ",", ";", "|", "@ana", "-",
    "+", "😂", "👍🏿", "مصر", "\\", " ", " ", " ", " ", "\t", "\n", "\r\n", "\u{a0}", "\u{200b}", "\u{2028}", "{", "[",
];

/// A post that starts with a word, and has spans that may cut tokens and touch each other.
fn post() -> impl Strategy<Value = Document> {
    let span = (any::<Index>(), 1..4usize, select(&["PER", "Work of art", "creative-work"][..]));
    (prop::collection::vec(select(PIECES), 0..12), prop::collection::vec(span, 0..4)).prop_map(|(mut pieces, drawn)| {
        pieces.push("fin");
        let ends: Vec<usize> = (0..=pieces.len()).map(|count| pieces[..count].concat().len()).collect();
        let (text, mut spans) = (pieces.concat(), Vec::<Span>::new());
        for (start, length, label) in drawn {
            let start = start.index(pieces.len());
            let range = ends[start]..ends[pieces.len().min(start + length)];
            let is_solid = |c: char| !c.is_whitespace() && c != '\u{200b}';
            let is_free = spans.iter().all(|span| span.range().end <= range.start || range.end <= span.range().start);
            if is_free && text[range.clone()].starts_with(is_solid) && text[range.clone()].ends_with(is_solid) {
                spans.extend(Span::new(range, label.parse().unwrap()));
            }
        }
        Document::new(text, Place::default()).with_spans(spans)
    })
}

/// Each span's label, and its place among the characters that tokens are made of.
fn skeleton(post: &Document) -> (String, Vec<(usize, usize, String)>) {
    let solid = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\u{200b}', "");
    let place = |byte| solid(&post.text()[..byte]).len();
    (
        solid(post.text()),
        post.spans()
            .iter()
            .map(|span| (place(span.range().start), place(span.range().end), span.label().to_string()))
            .collect(),
    )
}

const NAMES: &[&str] = &["a.conll", "a.csv", "a.tsv", "a.jsonl", "a.iob", "a.txt", "a"];
const SCRAPS: &[&[u8]] = &[
    b"a",
    b"O",
    b"B-X",
    b"I-X",
    b"S-",
    b"0",
    b"1",
    b"1-2",
    b"99999999999999999999",
    b"18446744073709551615",
    b"\t",
    b"\t",
    b" ",
    b"\n",
    b"\n",
    b"\r",
    b",",
    b";",
    b"\"",
    b"'",
    b"|",
    b"#",
    b"# text = ",
    b"-DOCSTART-",
    b"token,tag\n",
    b"text",
    b"id",
    b"entities",
    b"{",
    b"}",
    b"[",
    b"]",
    b":",
    b"\\",
    b"\xff",
    b"\0",
    b"\xff\xfe",
    b"\x1f\x8b",
    "😂".as_bytes(),
    b"7\t9\t0\t3\t",
    b"{\"text\":\"a\xc3\xa9 b\",",
    b"\"label\":[[",
    b"0,2,\"X\"]]}\n",
    b"\"tokens\":[\"a\",\"\"],",
    b"\"tags\":[\"O\",\"B-X\"]}\n",
];

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn round_trips_keep_every_span(posts in prop::collection::vec(post(), 1..4), offsets in select(&OffsetUnit::ALL[..]), comments: bool) {
        let reading = with(|options| options.offsets = Some(offsets));
        for (format, name) in [("jsonl", "a.jsonl"), ("doccano", "a.jsonl"), ("label-studio", "a.json"), ("huggingface", "a.jsonl"), ("csv-posts", "a.csv")] {
            let (text, _) = write(&posts, write::Options { offsets, ..to(format) });
            prop_assert_eq!(show(&read(name, &text, &reading).expect(&text).0), show(&posts), "{}", text);
        }
        for &(scheme, ..) in Scheme::ALL.iter().filter(|choice| choice.0 != Scheme::Io) {
            for (format, name) in [("conll", "a.conll"), ("csv", "a.csv")] {
                let (text, _) = write(&posts, write::Options { scheme, comments, ..to(format) });
                let back = read(name, &text, &reading).expect(&text).0;
                prop_assert_eq!(back.iter().map(skeleton).collect::<Vec<_>>(), posts.iter().map(skeleton).collect::<Vec<_>>(), "{}", text);
            }
        }
    }

    #[test]
    fn any_bytes_give_sound_posts_or_an_error(scraps in prop::collection::vec(select(SCRAPS), 0..25)) {
        for (name, labels) in NAMES.iter().flat_map(|name| [Labels::Required, Labels::Optional, Labels::Ignored].map(|labels| (name, labels))) {
            match read(name, scraps.concat(), &Options { labels, keep_lines: true, ..Options::default() }) {
                Err(error) => prop_assert!(error.to_string().starts_with(name)),
                Ok((posts, _)) => {
                    prop_assert!(posts.iter().all(|post| post.spans().iter().all(|span| post.text().get(span.range()).is_some())));
                    for format in formats::outputs().filter(|format| format.name != "input" || posts.is_empty()) {
                        write(&posts, to(format.name));
                    }
                }
            }
        }
    }
}
