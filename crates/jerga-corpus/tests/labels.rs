//! The label files of annotation tools and data sets.

mod common;

use common::*;
use jerga_corpus::read::Options;
use jerga_corpus::{formats, write};

fn check(name: &str, content: &str, expected: &str, warned: &str) {
    let (posts, summary) = read(name, content, &Options::default()).unwrap();
    assert_eq!([show(&posts), concerns(&summary.warnings)], [expected, warned], "{content}");
}

#[test]
fn webanno_has_stacked_escaped_and_partial_spans() {
    let file = "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.POS|PosValue\n#T_SP=b.NamedEntity|identifier|value\n\n\n\
        #Text=😂 Ana Paz\n1-1\t0-2\t😂\tX\t_\t_\t\n1-2\t3-6\tAna\tN\t*[1]\tA\\_B[1]\t\n1-3\t7-10\tPaz\tN\t*[1]\tA\\_B[1]\t\n\n\
        #Text=#enLima\n2-1\t11-18\t#enLima\tX\t_\t_\t\n2-1.1\t14-18\tLima\t_\t*\tLOC\t\n";
    check("a.tsv", file, "😂 [Ana Paz A_B] / #en[Lima LOC]", "");
}

#[test]
fn python_examples_are_parsed_and_never_run() {
    let source = "import spacy\n# posts\nTRAIN_DATA = [\n  ('en Lima', {'entities': [(3, 7, 'LOC')]}),  # one\n  (\"it's\", {\"entities\": []}),\n]\n";
    check("a.py", source, "en [Lima LOC] / it's", "");
    let error = read("a.py", source.replace("[]", "load()"), &Options::default()).unwrap_err();
    assert!(error.to_string().starts_with("a.py:5: expected only strings"), "{error}");
}

#[test]
fn the_json_of_other_tools_is_read() {
    let annotator = r#"{"classes": ["LOC"], "annotations": [["en Lima\r", {"entities": [[3, 7, "LOC"]]}], null]}"#;
    check("a.json", annotator, "en [Lima LOC]\r", "not-a-post×1");
    let gliner =
        r#"[{"tokenized_text": ["en", "La", "Paz"], "ner": [[1, 2, "city"]]}, {"tokenized_text": ["no"], "ner": []}]"#;
    check("a.json", gliner, "en [La Paz city] / no", "");
    check("a.conll", "# id a-1\tdomain=dev\nen _ _ O\nlima _ _ B-LOC\n", "en [lima LOC]", "");
}

#[test]
fn an_unknown_tag_stays_unknown() {
    let (posts, summary) =
        read("a.jsonl", r#"{"tokens": ["a", "b"], "ner": ["U-X", "-"]}"#, &Options::default()).unwrap();
    assert_eq!(concerns(&summary.warnings), "unknown-tag×1");
    assert_eq!(write(&posts, write::Options::new(formats::output("conll").unwrap(), None)).0, "a\tB-X\nb\t-\n\n");
}

#[test]
fn cells_may_hold_lists_and_line_breaks() {
    check("a.csv", ",tokens,ner_tags\n0,\"['en', \"\"l'a\"\"]\",\"['O', 'B-X']\"\n", "en [l'a X]", "");
    check("a.csv", "Tokens,NER Tags\n\"['en'\n 'Lima']\",['O' 'B-LOC']\n", "en [Lima LOC]", "");
    check("a.csv", "text,entities\nen Lima,\"[(3, 7, 'LOC')]\"\n", "en [Lima LOC]", "");
    check("a.csv", "sentence_id,token,tag\n1,\"a\nb\",O\n1,\",O\n1,Lima,B-LOC\n", "a\nb \" [Lima LOC]", "");
    let error = read("a.csv", "tokens,tags\n['a' ... 'z'],['O' ... 'O']\n", &Options::default()).unwrap_err();
    assert!(error.message.contains("NumPy left out"), "{error}");
}

#[test]
fn offsets_count_what_fits_the_words() {
    let record = |text, start, end| format!(r#"{{"text": "{text}", "label": [[{start}, {end}, "X"]]}}"#);
    check("a.jsonl", &record("😂 Lima ya", 2, 6), "😂 [Lima X] ya", "");
    check("a.jsonl", &record("😂 Lima ya", 3, 7), "😂 [Lima X] ya", "");
    check("a.jsonl", &record("😂😂 a b c", 5, 6), "😂😂 a [b X] c", "other-unit×1");
    check(
        "a.jsonl",
        &record("😂😂 a b c", 5, 6).replace('}', r#", "Comments": []}"#),
        "😂😂 [a X] b c",
        "other-unit×1",
    );
    check("a.jsonl", &record("😂 Arequipa", 4, 6), "😂 Ar[eq X]uipa", "other-unit×1");
}

#[test]
fn label_studio_leaves_out_unlabelled_tasks_and_reads_taxonomies() {
    let short = r#"[{"text": "a", "annotation_id": null}, {"text": "b", "annotation_id": 1},
        {"text": "Lima", "annotation_id": 2, "kind": [{"start": 0, "end": 4, "taxonomy": [["Place", "City"]]}]}]"#;
    check("a.json", short, "b / [Lima Place/City]", "unaccepted×1");
    check("a.csv", "annotation_id,label,text\n,,a\n1,,b\n", "b", "unaccepted×1");
    let full = r#"[{"data": {"text": "Lima"}, "annotations": [{"result": [
        {"type": "taxonomy", "value": {"taxonomy": [["Travel"]]}},
        {"type": "taxonomy", "value": {"start": 0, "end": 4, "taxonomy": [["Place"]]}}]}]}]"#;
    check("a.json", full, "[Lima Place]", "");
}
