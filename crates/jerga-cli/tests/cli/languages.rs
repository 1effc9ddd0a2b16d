use serde_json::{Value, json};

use crate::Desk;

#[test]
fn each_word_has_a_language_but_names_numbers_and_emoji() {
    let desk = Desk::new();
    desk.write("posts.csv", "id,text\n1,😂 vamos to work\n2,mañana vamos con Barack Obama a las 10\n3,😂 123\n");
    let records = desk.ok("languages posts.csv --only en,es").records();
    let words = [(2, 7, "es"), (8, 10, "en"), (11, 15, "en")];
    let words = words.map(|(start, end, language)| json!({"start": start, "end": end, "language": language}));
    let mixed =
        json!({"id": "1", "text": "😂 vamos to work", "languages": ["en", "es"], "mixed": true, "words": words});
    assert_eq!(records[0], mixed);
    let summary = |record: &Value| (record["languages"].clone(), record["words"].as_array().unwrap().len());
    assert_eq!([summary(&records[1]), summary(&records[2])], [(json!(["es"]), 5), (json!([]), 0)]);
    desk.fails("languages posts.csv --only en,xx", "no language \"xx\"");
}

#[test]
fn counts_and_scores_are_told_apart_by_language() {
    let desk = Desk::new();
    desk.write("posts.txt", "I really want to meet [Shakira](PER) pero no tengo dinero\nquiero ver a [Shakira](PER)\n");
    let counts = desk.ok("count posts.txt --tagged --by language --json").json();
    assert_eq!(counts["entities"][0]["by"], json!({"en+es": 1, "es": 1}));
    let scores = desk.ok("eval posts.txt --json").json();
    assert_eq!([&scores["mixed"]["support"], &scores["unmixed"]["support"]], [1, 1]);
}

#[test]
fn a_model_whose_labels_are_languages_serves_too() {
    let desk = Desk::new();
    desk.write("words.conll", "ik\tI-fy\nbin\tI-fy\nheel\tI-nl\nmoe\tI-nl\n!\tO\n\n".repeat(40));
    desk.ok("train words.conll --recipe tiny.toml --set model.tags=io -o own.jerga");
    assert_eq!(desk.pipe("languages --model own.jerga", "ik bin heel moe !").json()["languages"], json!(["fy", "nl"]));
}
