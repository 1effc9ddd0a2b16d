//! One small corpus in every format, saved in every way.

mod common;

use std::io::Write;

use common::*;
use jerga_corpus::Scheme;
use jerga_corpus::read::{Labels, Options, Reader};

const EXPECTED: &str = "😂 en [Nueva York LOC] / viva [Messi PER]";

const SAMPLES: &[(&str, &str)] = &[
    ("tabs.conll", "😂\tO\nen\tO\nNueva\tB-LOC\nYork\tI-LOC\n\nviva\tO\nMessi\tB-PER\n"),
    ("spaces.txt", "😂 O\nen    O\nNueva B-LOC\nYork  I-LOC\n\nviva O\nMessi B-PER\n"),
    ("padded.conll", "😂\t\tO\nen\t\tO\nNueva\tB-LOC\nYork\tI-LOC\n\nviva\tO\nMessi\tB-PER\n"),
    ("no-extension", "😂\tO\nen\tO\nNueva\tLOC\nYork\tLOC\n\nviva\tO\nMessi\tPER\n"),
    ("iob1.iob", "😂 O\nen O\nNueva I-LOC\nYork I-LOC\n\nviva O\nMessi I-PER\n"),
    ("bioes.conll", "😂 O\nen O\nNueva B-LOC\nYork E-LOC\n\nviva O\nMessi S-PER\n"),
    ("bilou.conll", "😂 O\nen O\nNueva B-LOC\nYork L-LOC\n\nviva O\nMessi U-PER\n"),
    (
        "2003.conll",
        "-DOCSTART- -X- -X- O\n\n😂 SYM O O\nen IN B-PP O\nNueva NNP B-NP B-LOC\nYork NNP I-NP I-LOC\n\nviva VB B-VP O\nMessi NNP B-NP B-PER\n",
    ),
    ("markers.conll", "-docstart-\n😂\tO\nen\tO\nNueva\tB-LOC\nYork\tI-LOC\n-DOCSTART-\tO\nviva\tO\nMessi\tB-PER\n"),
    (
        "lince.conll",
        "# sent_enum = 1\n😂\tother\tO\nen\tlang2\tO\nNueva\tne\tB-LOC\nYork\tne\tI-LOC\n\n# a post with a word and a tag\nviva\tlang2\tO\nMessi\tne\tB-PER\n",
    ),
    (
        "uner.iob2",
        "# text = 😂 en Nueva York\n1\t😂\tO\t-\t-\n2\ten\tO\t-\t-\n3\tNueva\tB-LOC\t-\tann\n4\tYork\tI-LOC\t-\tann\n\n# text = viva Messi\n1\tviva\tO\t-\t-\n2\tMessi\tB-PER\t-\tann\n",
    ),
    (
        "germeval.tsv",
        "1\t😂\tO\tO\n2\ten\tO\tO\n3\tNueva\tB-LOC\tO\n4\tYork\tI-LOC\tB-LOC\n\n1\tviva\tO\tO\n2\tMessi\tB-PER\tO\n",
    ),
    (
        "misc.conllu",
        "1\t😂\t_\tSYM\t_\t_\t0\troot\t_\t_\n2\ten\t_\tADP\t_\t_\t3\tcase\t_\t_\n3-4\tNuevaYork\t_\t_\t_\t_\t_\t_\t_\t_\n3\tNueva\t_\tPROPN\t_\t_\t1\tobl\t_\tNER=B-LOC\n4\tYork\t_\tPROPN\t_\t_\t3\tflat\t_\tSpaceAfter=No|NER=I-LOC\n\n1\tviva\t_\tVERB\t_\t_\t0\troot\t_\t_\n2\tMessi\t_\tPROPN\t_\t_\t1\tnsubj\t_\tNER=B-PER\n",
    ),
    (
        "calcs.tsv",
        "71\t9\t0\t0\t😂\tO\n71\t9\t2\t3\ten\tO\n71\t9\t5\t9\tNueva\tB-LOC\n71\t9\t11\t14\tYork\tI-LOC\n72\t9\t0\t3\tviva\tO\n72\t9\t5\t9\tMessi\tB-PER\n",
    ),
    ("spacy.iob", "😂|SYM|O en|IN|O Nueva|NNP|B-LOC York|NNP|I-LOC\nviva|O Messi|B-PER\n"),
    (
        "every-id.csv",
        ",Sentence,Token,Tag\n0,1,😂,O\n1,1,en,O\n2,1,Nueva,B-LOC\n3,1,York,I-LOC\n4,2,viva,O\n5,2,Messi,B-PER\n",
    ),
    (
        "first-id.csv",
        "Sentence #,Word,POS,Tag\nSentence: 1,😂,SYM,O\n,en,IN,O\n,Nueva,NNP,B-LOC\n,York,NNP,I-LOC\nSentence: 2,viva,VB,O\n,Messi,NNP,B-PER\n",
    ),
    (
        "semicolons.csv",
        "SENTENCE_ID;TOKEN;TAG\n1;😂;O\n1;en;O\n;;\n1;Nueva;B-LOC\n1;York;I-LOC\n2;viva;O\n2;Messi;B-PER\n;;\n",
    ),
    ("tabs.csv", "id\ttext\tlabel\na\t😂\tO\na\ten\tO\na\tNueva\tB-LOC\na\tYork\tI-LOC\nb\tviva\tO\nb\tMessi\tB-PER\n"),
    ("no-id.csv", "\"word\",\"tag\"\n\"😂\",\"O\"\nen,O\nNueva,B-LOC\nYork,I-LOC\n,\nviva,O\nMessi,B-PER\n"),
    ("no-header.csv", "s1,😂,O\ns1,en,O\ns1,Nueva,B-LOC\ns1,York,I-LOC\ns2,viva,O\ns2,Messi,B-PER\n"),
    ("header.tsv", "token\tner\n😂\tO\nen\tO\nNueva\tB-LOC\nYork\tI-LOC\n\nviva\tO\nMessi\tB-PER\n"),
    (
        "posts.csv",
        "id,Text,entities\n1,😂 en Nueva York,\"[[5, 15, \"\"LOC\"\"]]\"\n2,viva Messi,\"[[5, 10, \"\"PER\"\"]]\"\n",
    ),
    (
        "own.jsonl",
        r#"{"text": "😂 en Nueva York", "entities": [{"start": 5, "end": 15, "label": "LOC", "text": "Nueva York", "score": 0.9}]}
{"text": "viva Messi", "entities": [{"start": 5, "end": 10, "label": "PER"}]}
"#,
    ),
    (
        "datasets.jsonl",
        r#"{"id": "0", "tokens": ["😂", "en", "Nueva", "York"], "ner_tags": ["O", "O", "B-LOC", "I-LOC"]}
{"words": ["viva", "Messi"], "ner": ["O", "B-PER"]}
"#,
    ),
    (
        "doccano.jsonl",
        r#"{"id": 1, "text": "😂 en Nueva York", "label": [[5, 15, "LOC"]], "Comments": []}
{
  "text": "viva Messi",
  "entities": [{"id": 0, "start_offset": 5, "end_offset": 10, "label": "PER"}],
  "relations": []
}
"#,
    ),
    (
        "prodigy.jsonl",
        r#"{"text": "😂 en Nueva York", "spans": [{"start": 5, "end": 15, "token_start": 2, "token_end": 3, "label": "LOC"}], "answer": "accept"}
{"text": "viva Messi", "tokens": [{"text": "viva", "start": 0, "end": 4}, {"text": "Messi", "start": 5, "end": 10}], "spans": [{"start": 5, "end": 10, "label": "PER"}], "answer": "accept"}
"#,
    ),
    (
        "label-studio.json",
        r#"[{"id": 1, "data": {"text": "😂 en Nueva York"}, "predictions": [7], "annotations": [{"result": [
  {"type": "choices", "value": {"choices": ["spam"]}},
  {"type": "labels", "value": {"start": 5, "end": 15, "text": "Nueva York", "labels": ["LOC"]}}]}]},
 {"id": 2, "text": "viva Messi", "annotation_id": 4, "label": [{"start": 5, "end": 10, "text": "Messi", "labels": ["PER"]}]}]
"#,
    ),
    (
        "spacy2.json",
        r#"[{"id": 0, "paragraphs": [{"sentences": [
 {"tokens": [{"orth": "😂", "ner": "O"}, {"orth": "en", "ner": "O"}, {"orth": "Nueva", "ner": "B-LOC"}, {"orth": "York", "ner": "L-LOC"}]},
 {"tokens": [{"orth": "viva", "ner": "O"}, {"orth": "Messi", "ner": "U-PER"}]}]}]}]
"#,
    ),
    (
        "spacy3.json",
        r#"[["😂 en Nueva York", {"entities": [[5, 15, "LOC"]]}], {"text": "viva Messi", "ents": [{"start": 5, "end": 10, "label": "PER"}]}]
"#,
    ),
];

/// The same file as different programs and people save it.
fn saved(name: &str, text: &str) -> Vec<(String, Vec<u8>)> {
    let windows = text.replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{windows}").encode_utf16().flat_map(order).collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let texts = [
        text.to_owned(),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        text.replace('\n', "  \n"),
        format!("\n \n{}\n\n \n", text.replace("\n\n", "\n\n \t\n\n")),
        windows.clone(),
    ];
    let files = texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]);
    files
        .map(|bytes| (name.to_owned(), bytes))
        .chain([(name.to_uppercase(), text.into()), (format!("{name}.gz"), gzip.finish().unwrap())])
        .collect()
}

#[test]
fn every_format_gives_the_same_posts_however_it_was_saved() {
    for (name, text) in SAMPLES {
        for ((name, bytes), labels) in
            saved(name, text).into_iter().flat_map(|file| [(file.clone(), Labels::Required), (file, Labels::Optional)])
        {
            let context = format!("{name}: {:?}", String::from_utf8_lossy(&bytes));
            let (posts, summary) = read(&name, bytes, &Options { labels, ..Options::default() }).expect(&context);
            assert_eq!((&*show(&posts), &*concerns(&summary.warnings)), (EXPECTED, ""), "{context}");
        }
    }
}

#[test]
fn the_same_files_give_their_texts_for_tagging() {
    for (name, text) in SAMPLES.iter().filter(|(name, _)| !name.ends_with(".txt")) {
        let (posts, _) = read(name, text, &with(|options| options.labels = Labels::Ignored)).expect(name);
        assert_eq!(show(&posts), "😂 en Nueva York / viva Messi", "{name}");
    }
}

#[test]
fn files_without_tags_are_read_for_tagging() {
    for (name, text, expected) in [
        ("a.conll", "#\nNew York\n\n# id = 2\ntext\n", "# New York / text"),
        ("a.tsv", "7\t9\t0\t3\tLima\n7\t9\t4\t4\t!\n8\t9\t0\t1\tok\n", "Lima! / ok"),
        ("a.conllu", "1\thola\n2\tLima\n\n1\tok\n", "hola Lima / ok"),
        ("a.csv", "sentence_id,token\n1,hola\n1,Lima\n2,ok\n", "hola Lima / ok"),
        ("a.csv", "text\nhola, Lima\n\"dos\nlíneas, \"\"ok\"\"\"\n", "hola, Lima / dos\nlíneas, \"ok\""),
        ("a.csv", "user;Tweet\nana;hola, Lima\nluis;\n", "hola, Lima / "),
        ("a.tsv", "id\ttext\n1\t\"hola\" dijo\n", "\"hola\" dijo"),
        ("a.tsv", "id\ttext\n1\t\"hola\n2\tadiós\"\n3\t\"dos\nlíneas\"\n", "\"hola / adiós\" / dos\nlíneas"),
        ("a.csv", "tweet_id,Tweet Text,words\n1,hola Lima,2\n", "hola Lima"),
        ("a.json", r#"["hola", {"data": {"text": "ok"}}, {"text": "no", "answer": "reject"}]"#, "hola / ok / no"),
        ("a.txt", " a \r\n\n\u{2028}b\rc\u{85}\tO\n{\"text\": 1}", " a  /  / \u{2028}b\rc\u{85}\tO / {\"text\": 1}"),
    ] {
        let (posts, _) = read(name, text, &with(|options| options.labels = Labels::Ignored)).expect(text);
        assert_eq!(show(&posts), expected);
    }
}

#[test]
fn the_scheme_is_recognised() {
    for (tags, scheme, warnings) in [
        ("B-X I-X O B-X", Scheme::Bio, ""),
        ("I-X I-X O I-Y", Scheme::Io, ""),
        ("I-X B-X O I-Y", Scheme::Iob1, ""),
        ("B-X E-X S-Y", Scheme::Bioes, ""),
        ("B-X L-X U-Y", Scheme::Bilou, ""),
        ("B-X O I-X O I-Y", Scheme::Bio, "invalid-transition×2"),
        ("B-X I-Y", Scheme::Bio, "invalid-transition×1"),
        ("S-X S-X B-X O B-X E-X", Scheme::Bioes, "invalid-transition×1"),
    ] {
        let text: String = tags.split(' ').map(|tag| format!("w\t{tag}\n")).collect();
        let (_, summary) = read("a.conll", text, &Options::default()).unwrap();
        assert_eq!((summary.scheme, &*concerns(&summary.warnings)), (scheme, warnings), "{tags}");
    }
}

#[test]
fn a_brat_folder_is_a_post_for_each_text() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("a.txt", "😂 en\r\nNueva York"),
        ("a.ann", "T1\tLOC 5 15\tNueva York\r\nR1\tIn Arg1:T1 Arg2:T1\r\n#1\tAnnotatorNotes T1\tok\r\n"),
        ("b.TXT", "North and South America"),
        ("b.ann", "T1\tLOC 0 5;16 23\tNorth America\n"),
        ("c.txt", "not annotated"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let (posts, summary) = Reader::open(folder.path(), &Options::default()).unwrap().read_all().unwrap();
    assert_eq!(show(&posts), "😂 en\n[Nueva York LOC] / [North LOC] and South [America LOC]");
    assert_eq!(concerns(&summary.warnings), "unaccepted×1 discontinuous-span×1");
    let joined = with(|options| options.discontinuous = jerga_corpus::read::Discontinuous::Join);
    let (posts, _) = Reader::open(&folder.path().join("b.ann"), &joined).unwrap().read_all().unwrap();
    assert_eq!(show(&posts), "[North and South America LOC]");
}
