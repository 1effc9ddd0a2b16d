//! Awkward content, and what is said about broken files.

mod common;

use common::*;
use jerga_corpus::read::*;
use jerga_corpus::{Misaligned, Overlaps, Repairs, Warnings, formats, write};
use jerga_text::OffsetUnit;

const TWICE: &str = r#"[{"data": {"text": "Lima"}, "annotations": [{"was_cancelled": true}, {"result": []}, {"result": [{"value": {"start": 0, "end": 4, "labels": ["LOC"]}}]}]}]"#;
const ANSWERS: &str = "{\"text\": \"a\", \"answer\": \"reject\"}\n{\"text\": \"b\", \"answer\": \"accept\"}\n{\"text\": \"c\", \"answer\": \"ignore\"}";
const BROWSER: &str = r#"{"text": "😂 Lima ya", "label": [{"start": 3, "end": 7, "text": "Lima", "labels": ["LOC"]}]}"#;

type Change = fn(&mut Options);

#[test]
fn awkward_content_is_read_as_meant() {
    let cases: &[(&str, &str, Change, &str, &str)] = &[
        ("a.conll", "# id = 1\n#Lima\tB-LOC\n#\tO\n#a=b\tO\n", |_| {}, "[#Lima LOC] # #a=b", ""),
        ("a.conll", "# id = 1\n# O\n#Lima B-LOC\n", |_| {}, "# [#Lima LOC]", ""),
        (
            "a.conll",
            "New\u{a0}York B-LOC\n\u{a0} O\n\u{200b} B-X\n",
            |_| {},
            "[New\u{a0}York LOC] \u{a0} [\u{200b} X]",
            "",
        ),
        ("a.conll", "New York\tB-LOC\nNA\tO\nnull\tO\n\"\tO\nO\tO\n", |_| {}, "[New York LOC] NA null \" O", ""),
        (
            "a.csv",
            "token,tag\nNA,O\nnull,O\n\",O\n\"\"\"\",O\n\",\",O\n,,O\nO,B-X\n",
            |_| {},
            "NA null \" \" , , [O X]",
            "",
        ),
        ("a.tsv", "token\ttag\n\"\tO\nhi\tB-X\n\"\tO\n", |_| {}, "\" [hi X] \"", ""),
        ("a.conll", "word\tO\ntag\tB-X\n", |_| {}, "word [tag X]", ""),
        ("a.conll", "1 O\n2 B-X\n", |_| {}, "1 [2 X]", ""),
        ("a.conll", "# text = Lima, ya\nLima\tB-LOC\n,\tO\nya\tO\n", |_| {}, "[Lima LOC], ya", ""),
        ("a.conll", "# text = del\nde\tO\nel\tO\n", |_| {}, "de el", "text-differs×1"),
        ("a.conll", "a\tO\n\tO\nb\tO\n", |_| {}, "a   b", "blank-token×1"),
        ("a.conll", "a\tO\n\tO\nb\tO\n", |o| o.blank_tokens = BlankTokens::Skip, "a b", "blank-token×1"),
        ("a.csv", "My posts, 2024\n\ntoken;tag\nLima;B-LOC\n", |_| {}, "[Lima LOC]", "title×1"),
        ("a.csv", "token,tag\n'@ana,B-PER\n's,O\n", |_| {}, "[@ana PER] 's", "guarded-cell×1"),
        ("a.csv", "token,tag\n'-',O\n", |o| o.apostrophes = Apostrophes::Keep, "'-'", ""),
        (
            "a.conll",
            "B-X x Lima B-LOC O\n",
            |o| (o.token_column, o.tag_column) = ("3".parse().ok(), "4".parse().ok()),
            "[Lima LOC]",
            "",
        ),
        (
            "a.csv",
            "w,gold,tag\nLima,B-LOC,O\n",
            |o| (o.token_column, o.tag_column) = ("W".parse().ok(), "gold".parse().ok()),
            "[Lima LOC]",
            "",
        ),
        (
            "a.jsonl",
            r#"{"b": "Lima", "s": [[0, 4, "LOC"]]}"#,
            |o| (o.field, o.tag_column) = ("b".parse().ok(), "s".parse().ok()),
            "[Lima LOC]",
            "",
        ),
        ("a.jsonl", r#"{"tweet": {"body": "ya"}, "label": []}"#, |o| o.field = "tweet.body".parse().ok(), "ya", ""),
        (
            "a.jsonl",
            r#"{"tokens": ["a", "b"], "ner_tags": [0, 1]}"#,
            |o| o.numbered_tags = ["O", "B-X"].map(|tag| tag.parse().unwrap()).into(),
            "a [b X]",
            "",
        ),
        (
            "a.conll",
            "a B-PERSON\nb B-MISC\nc B-LOC\n",
            |o| o.map = "PERSON=PER,MISC=O".parse().unwrap(),
            "[a PER] b [c LOC]",
            "",
        ),
        ("a.jsonl", BROWSER, |o| o.offsets = Some(OffsetUnit::Utf16), "😂 [Lima LOC] ya", ""),
        ("a.jsonl", ANSWERS, |_| {}, "b", "unaccepted×2"),
        ("a.jsonl", ANSWERS, |o| o.unaccepted = Unaccepted::Keep, "a / b / c", "unaccepted×2"),
        ("a.json", TWICE, |_| {}, "Lima", "several-annotations×1"),
        ("a.json", TWICE, |o| o.annotations = Annotations::Last, "[Lima LOC]", "several-annotations×1"),
        ("a.json", "Lima\tB-LOC", |o| o.format = formats::input("conll"), "[Lima LOC]", ""),
        ("a.conll", "", |_| {}, "", ""),
        ("a.csv", "text,label,annotation_id\nLima,\"[[0,4,\"\"LOC\"\"]]\",1\nya,,2\n", |_| {}, "[Lima LOC] / ya", ""),
        ("a.txt", "id\ttext\tentities\n1\tLima\t[[0,4,\"LOC\"]]\n", |o| o.labels = Labels::Optional, "[Lima LOC]", ""),
        ("a.txt", "token\ttag\n\"\"\"\"\tO\n", |_| {}, "\"", ""),
        ("a.csv", "text,label\nhola,O\nAna,PER\nLuz,PER\n", |_| {}, "hola [Ana Luz PER]", ""),
        ("a.tsv", "id\ttoken\ttag\n1\ta\tO\n\n1\tb\tO\n2\tc\tO\n", |_| {}, "a / b c", ""),
        ("a.conll", "1\ta\tO\n\n1\tb\tO\n", |_| {}, "a / b", ""),
        ("a.conll", "7\t0\ta\tO\n7\t1\tb\tO\n8\t0\tc\tO\n", |_| {}, "a b / c", ""),
        ("a.csv", ",tweet_num,token,tag\n0,5,a,O\n1,5,b,O\n2,6,c,O\n3,7,d,O\n", |_| {}, "a b / c / d", ""),
        ("a.csv", "doc_id,sentence_id,token,tag\n1,0,a,O\n2,0,b,O\n2,1,c,O\n", |_| {}, "a / b / c", ""),
        ("a.csv", "token,tag,who\na,O,x\nb,O,y\n", |o| o.post_column = "who".parse().ok(), "a / b", ""),
        (
            "a.csv",
            "1,hola,tweet\n2,ya,reply\n",
            |o| (o.labels, o.field) = (Labels::Ignored, "2".parse().ok()),
            "hola / ya",
            "",
        ),
        ("a.conll", "hola\t0\nLima\t1\n", |o| o.labels = Labels::Optional, "hola Lima", "no-labels×1"),
        (
            "a.jsonl",
            r#"{"text": "Lima", "entities": [], "label": [[0, 4, "LOC"]], "tags": ["news"]}"#,
            |_| {},
            "[Lima LOC]",
            "",
        ),
        ("a.jsonl", r#"{"tokens": ["Lima"], "spans": ["LOC: Lima"], "ner_tags": ["B-LOC"]}"#, |_| {}, "[Lima LOC]", ""),
        (
            "a.jsonl",
            r#"{"text": "Lima", "entities": [[0, 4, "A"]], "label": [[0, 4, "B"]]}"#,
            |_| {},
            "[Lima A]",
            "several-lists×1",
        ),
        (
            "a.jsonl",
            r#"{"text": ["Lima"], "labels": ["B-LOC"]}"#,
            |o| o.token_column = "text".parse().ok(),
            "[Lima LOC]",
            "overwritten-field×1",
        ),
        ("a.jsonl", r#"{"text": "Lima", "label": [[0, 4, "B-LOC"]]}"#, |_| {}, "[Lima B-LOC]", "tag-as-label×1"),
        ("a.jsonl", r#"{"text": "😂 Lima ya", "label": [[3, 7, "LOC"]]}"#, |_| {}, "😂 [Lima LOC] ya", ""),
        (
            "a.jsonl",
            "[\"Lima\", {\"entities\": [[0, 4, \"LOC\"]]}]\n[\"ya\", {\"entities\": []}]",
            |_| {},
            "[Lima LOC] / ya",
            "",
        ),
        ("a.jsonl", r#"{"text": "Lima", "label": [[0.0, "4", "LOC"]]}"#, |_| {}, "[Lima LOC]", ""),
        ("a.tsv", "id;token;tag\n1;Lima;B-LOC\n", |_| {}, "[Lima LOC]", ""),
        ("a.tsv", "Lima,B-LOC\nya,O\n", |_| {}, "[Lima LOC] ya", ""),
    ];
    for (name, text, change, expected, warnings) in cases {
        let (posts, summary) = read(name, text, &with(change)).expect(text);
        assert_eq!((&*show(&posts), &*concerns(&summary.warnings)), (*expected, *warnings), "{text:?}");
    }
    let (posts, _) =
        read("a.conll", b"Per\xfa\tB-LOC\n", &with(|options| options.encoding = "latin-1".parse().unwrap())).unwrap();
    assert_eq!(show(&posts), "[Perú LOC]");
}

#[test]
fn a_broken_file_is_refused_with_its_line_and_cause() {
    let deep = format!("{{\"text\": \"a\", \"label\": []}}\n{{\"a\": {}", "[".repeat(100_000));
    let cases: &[(&str, &[u8], Change, &[&str])] = &[
        (
            "a.conll",
            b"a\tO\nLima\nb\tO\n",
            |_| {},
            &["a.conll:2: expected a token and a tag, found 1 column: \"Lima\"", "NameTagColumn"],
        ),
        ("a.conll", b"a O\nb O\nJackie O B-PER\n", |_| {}, &["a.conll:3:", "3 columns"]),
        ("a.conll", b"a\tB-X\nb\tPER\n", |_| {}, &["a.conll:2:", "\"PER\" has no B- or I-"]),
        ("a.conll", b"a\tB-X\nb\t0\n", |_| {}, &["a.conll:2:", "O (the letter)"]),
        ("a.conll", b"a\tO\nb\tB-\n", |_| {}, &["a.conll:2:", "\"B-\""]),
        ("a.conll", b"a\tDT\nb\tNN\n", |_| {}, &["a.conll:1:", "no column of tags"]),
        ("a.conll", b"a\tO\n", |o| o.tag_column = "3".parse().ok(), &["a.conll:1:", "no column 3"]),
        ("a.conll", b"a\tO\n\nPer\xfa\tB-LOC\n", |_| {}, &["a.conll:3:", "NameEncoding"]),
        ("a.conll", b"a\0\t\0O\0\n\0", |_| {}, &["a.conll:1:", "NameUtf16"]),
        ("a.conll", b"\xff\xfea\0\t\0O\0\n\0\x00\xd8\t\0O\0", |_| {}, &["a.conll:2:", "NameEncoding"]),
        ("a.conll", b"a\tO\rb\tO\r", |_| {}, &["a.conll:1:", "carriage return"]),
        (
            "a.conll",
            b"a\tB-X\nb\tO\nc\tI-X\n",
            |o| o.invalid_tags = InvalidTags::Error,
            &["a.conll:3:", "not valid BIO"],
        ),
        ("a.conll", b"a\tO\n\tO\n", |o| o.blank_tokens = BlankTokens::Error, &["a.conll:2:", "ChangeRule(BlankToken)"]),
        ("a.conll.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03K", |_| {}, &["a.conll.gz:1:", "ends early"]),
        ("a.xlsx", b"PK\x03\x04", |_| {}, &["a.xlsx:", "a zip archive"]),
        ("a.csv", b"id,dicho\n1,hola Lima\n", |o| o.labels = Labels::Ignored, &["a.csv:1:", "NameTextOrTokenColumn"]),
        ("a.tsv", b"1\thola Lima\n2\tya va\n", |o| o.labels = Labels::Ignored, &["a.tsv:1:", "NameTextOrTokenColumn"]),
        ("a.jsonl", br#"{"tokens": ["a", "b"], "spans": [[1, 2, "X"]]}"#, |_| {}, &["a.jsonl:1:", "no text"]),
        ("a.jsonl", br#"{"text": "\ud83d", "label": []}"#, |_| {}, &["a.jsonl:1:", "half of an emoji"]),
        ("a.csv", b"id,tag\n1,O\n", |_| {}, &["a.csv:1:", "no column is called token"]),
        ("a.jsonl", b"{\"text\": NaN}", |_| {}, &["a.jsonl:1:", "JSON has no NaN"]),
        ("a.csv", b"id,token,tag\n1,a,O\n1,b,\n", |_| {}, &["a.csv:3:", "an empty tag"]),
        (
            "a.csv",
            b"text,n\nok,1\n\"never closed,2\nb,3\n",
            |o| o.labels = Labels::Ignored,
            &["a.csv:3:", "is not closed"],
        ),
        (
            "a.csv",
            b"text,n\none, two,3\n",
            |o| o.labels = Labels::Ignored,
            &["a.csv:2:", "expected 2 columns, found 3"],
        ),
        ("a.csv", b"who,what\nana,hola\n", |o| o.labels = Labels::Ignored, &["a.csv:1:", "NameTextOrTokenColumn"]),
        (
            "a.csv",
            b"id,text\n1,hola\n",
            |o| o.field = "body".parse().ok(),
            &["a.csv:1:", "no column \"body\"", "id, text"],
        ),
        ("a.csv", b"id,text\n1,hola\n", |_| {}, &["a.csv:2:", "no list of spans"]),
        (
            "a.jsonl",
            b"{\"text\": \"a\", \"label\": []}\n\n{\"text\": \"b\",\n",
            |_| {},
            &["a.jsonl:3:", "not valid JSON"],
        ),
        ("a.jsonl", b"{\"text\": null, \"label\": []}", |_| {}, &["a.jsonl:1:", "expected a string"]),
        ("a.jsonl", b"{\"text\": \"a\", \"label\": [[0, 9, \"X\"]]}", |_| {}, &["a.jsonl:1:", "past the text's end"]),
        (
            "a.jsonl",
            b"{\"text\": \"ab\", \"label\": [[1, 1, \"X\"]]}",
            |_| {},
            &["a.jsonl:1:", "does not end after it starts"],
        ),
        ("a.jsonl", b"{\"text\": \"ab\", \"label\": [[-1, 1, \"X\"]]}", |_| {}, &["a.jsonl:1:", "-1"]),
        (
            "a.jsonl",
            b"{\"text\": \"ab\", \"marks\": [[0, 1, \"X\"]]}",
            |o| o.labels = Labels::Optional,
            &["a.jsonl:1:", "NameLabelField"],
        ),
        ("a.jsonl", b"{\"tokens\": [\"a\"], \"ner_tags\": [3]}", |_| {}, &["a.jsonl:1:", "ListTags"]),
        (
            "a.jsonl",
            b"{\"tokens\": [\"a\"], \"ner_tags\": [\"O\", \"O\"]}",
            |_| {},
            &["a.jsonl:1:", "1 token and 2 tags"],
        ),
        ("a.jsonl", b"{\"tokens\": [\"a\"], \"ner_tags\": []}", |_| {}, &["a.jsonl:1:", "1 token and 0 tags"]),
        (
            "a.jsonl",
            BROWSER.as_bytes(),
            |o| o.offsets = Some(OffsetUnit::Chars),
            &["a.jsonl:1:", "should be \"Lima\"", "CountOffsets(Utf16)"],
        ),
        ("a.jsonl", ANSWERS.as_bytes(), |o| o.unaccepted = Unaccepted::Error, &["a.jsonl:1:", "reject"]),
        ("a.jsonl", deep.as_bytes(), |_| {}, &["a.jsonl:2:", "nested deeper"]),
        ("a.json", b"[{\"text\": \"a\", \"label\": []},\n", |_| {}, &["a.json:2:", "before its JSON array is closed"]),
    ];
    for (name, bytes, change, expected) in cases {
        let error = read(name, bytes, &with(change)).map(|(posts, _)| show(&posts)).unwrap_err();
        let message = format!("{error} {:?}", error.hint);
        assert!(message.starts_with(expected[0]) && expected.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_bad_record_costs_only_itself() {
    let json = b"{\"text\": \"a\"}\n{\"text\": \"b\n{\"text\": \"c\",\n{\"text\": \"\xff\"}\n[1]\n{\"text\": \"d\"} x\n{\"text\": \"e\"}\n";
    for (name, bytes, expected) in [
        ("a.jsonl", &json[..], "a 2 3 4 5 6 e"),
        ("a.txt", b"a\n\xff\nb\n", "a 2 b"),
        ("a.conll", b"a\n\nx\n\xff\ny\n\nb\n", "a 4 b"),
    ] {
        let reader =
            Reader::new(std::io::Cursor::new(bytes.to_vec()), name, &with(|options| options.labels = Labels::Ignored))
                .unwrap();
        let items: Vec<_> = reader
            .map(|post| post.map_or_else(|error| error.place.line().unwrap().to_string(), |post| post.text().into()))
            .collect();
        assert_eq!(items.join(" "), expected);
    }
}

#[test]
fn endless_input_is_refused_at_the_limits() {
    for (name, byte, limit) in [("a.txt", b'a', "64 MiB"), ("a.json", b'"', "64 MiB"), ("a.json", b'[', "limit of 100")]
    {
        let mut reader =
            Reader::new(std::io::repeat(byte), name, &with(|options| options.labels = Labels::Ignored)).unwrap();
        assert!(reader.next().unwrap().unwrap_err().message.contains(limit));
        assert!(reader.next().is_none());
    }
    assert!(read("a.conll", "O ".repeat(5000), &Options::default()).unwrap_err().message.contains("2000 columns"));
}

#[test]
fn spans_that_tags_cannot_hold_follow_the_chosen_rule() {
    let (cut, overlapping) = (r#"[[5, 9, "LOC"]]"#, r#"[[0, 9, "A"], [10, 13, "B"], [10, 13, "B"], [5, 18, "C"]]"#);
    let rules = |overlaps, misaligned| Repairs { overlaps, misaligned };
    for (spans, repairs, expected, warned) in [
        (cut, Repairs::default(), "#Viva [Lima LOC] por fin", "misaligned-span×1"),
        (cut, rules(Overlaps::Longest, Misaligned::Expand), "[#VivaLima LOC] por fin", "misaligned-span×1"),
        (cut, rules(Overlaps::Longest, Misaligned::Skip), "#VivaLima por fin", "misaligned-span×1"),
        (
            cut,
            rules(Overlaps::Longest, Misaligned::Error),
            "a.jsonl:1: the span \"Lima\" cuts a token in \"#VivaLima\"",
            "",
        ),
        (
            overlapping,
            Repairs::default(),
            "#Viva [Lima por fin C]",
            "overlapping-span×3 padded-span×1 misaligned-span×1",
        ),
        (
            overlapping,
            rules(Overlaps::First, Misaligned::Split),
            "[#VivaLima A] [por B] fin",
            "duplicate-span×1 overlapping-span×1 padded-span×1",
        ),
        (
            overlapping,
            rules(Overlaps::Error, Misaligned::Split),
            "a.jsonl:1: the spans \"#VivaLima\" (A) and \"Lima por fin\" (C) overlap",
            "",
        ),
    ] {
        let (mut posts, _) =
            read("a.jsonl", format!(r##"{{"text": "#VivaLima por fin ", "label": {spans}}}"##), &Options::default())
                .unwrap();
        let mut warnings = Warnings::default();
        match repairs.align(&mut posts[0], &mut warnings) {
            Err(error) => assert_eq!(error.to_string().lines().next(), Some(expected)),
            Ok(()) => {
                let (conll, _) =
                    write(&posts, write::Options { format: formats::output("conll").unwrap(), ..Default::default() });
                assert_eq!(
                    (&*show(&read("a.conll", conll, &Options::default()).unwrap().0), &*concerns(&warnings)),
                    (expected, warned)
                );
            }
        }
    }
}
