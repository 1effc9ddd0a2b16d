use serde_json::json;

use crate::Desk;

#[test]
fn convert_goes_there_and_back() {
    let desk = Desk::new();
    for (format, name) in
        [("jsonl", "a.jsonl"), ("csv", "a.csv"), ("hf", "b.jsonl"), ("conll --scheme bilou --comments", "a.iob")]
    {
        desk.ok(&format!("convert posts.conll -o {name} --to {format}"));
        assert!(
            desk.ok(&format!("convert {name} --to conll")).out.into_bytes() == desk.read("posts.conll").unwrap(),
            "{format}"
        );
    }
}

#[test]
fn convert_says_what_it_mended_and_which_flag_decides() {
    let desk = Desk::new();
    desk.write("a.jsonl", "{\"text\": \"#VivaLima\", \"label\": [[5, 9, \"LOC\"]]}\n".repeat(7));
    let ran = desk.ok("convert a.jsonl --to conll");
    assert_eq!(ran.out, "#Viva\tO\nLima\tB-LOC\n\n".repeat(7));
    assert!(
        ran.err.contains("7 spans cutting a token")
            && ran.err.contains("a.jsonl:5, …")
            && ran.err.contains("--misaligned"),
        "{}",
        ran.err
    );
    desk.fails("convert a.jsonl --to conll --misaligned error", "a.jsonl:1:");
    desk.write("b.json", r#"{"tokens": ["a", "b"], "ner_tags": [0, 1]}"#);
    desk.write("names.txt", "O\r\nB-person\r\n");
    for labels in ["O,B-person", "names.txt"] {
        assert_eq!(
            desk.ok(&format!("convert b.json --to conll --labels {labels} --map-labels person=PER")).out,
            "a\tO\nb\tB-PER\n\n"
        );
    }
}

#[test]
fn stats_counts_what_is_there() {
    let desk = Desk::new();
    desk.write("a.conll", "viva O\nمصر B-LOC\n! O\n\nNew B-LOC\nYork I-LOC\n\nviva O\n");
    desk.write("en.vec", "new 1 0\nyork 0 1\n");
    let stats = desk.ok("stats a.conll --vectors en.vec --json").json();
    assert_eq!(
        json!([stats["posts"], stats["tokens"], stats["entities"], stats["mixed_script_posts"]]),
        json!([3, 6, 2, 1])
    );
    assert_eq!(stats["scripts"], json!({"Arabic": 1, "Latin": 4, "None": 1}));
    assert_eq!(json!([stats["post_length"]["median"], stats["types"]["LOC"]["length"]["mean"]]), json!([2, 1.5]));
    assert_eq!(stats["coverage"]["en"], json!({"tokens": 0.4, "types": 0.5, "entity_tokens": 2.0 / 3.0}));
    assert!(desk.ok("stats a.conll").out.contains("Latin 66.67%"));
}

#[test]
fn check_finds_each_kind_of_fault() {
    let desk = Desk::new();
    assert_eq!(desk.ok("check posts.conll --fail-on warning").out, "120 posts: 0 errors and 0 warnings\n");
    desk.write(
        "train.conll",
        "Ana B-PER\n\nEva B-PER\n\ncon O\nLuis B-PERS\n\nen O\nLima I-LOC\n\nLIMA B-ORG\n\nlol O\n\nLOL O\n\nbroken\n",
    );
    desk.write(
        "dev.jsonl",
        "{\"text\": \"ana\", \"label\": [[0, 3, \"PER\"]]}\n{\"text\": \"yVivaEva\", \"label\": [[5, 8, \"PER\"]]}\n",
    );
    let ran = desk.pipe("check train.conll --dev dev.jsonl --min-examples 2 --json", "");
    let report = ran.json();
    let brief =
        |finding: &serde_json::Value| format!("{} {}", finding["kind"].as_str().unwrap(), finding["places"][0]["line"]);
    let findings: Vec<_> = report["findings"].as_array().unwrap().iter().map(brief).collect();
    let errors = ["invalid-transition 9", "label-typo 6", "leak 1", "misaligned-span 2", "unreadable 17"];
    assert_eq!(
        findings,
        [errors, ["conflicting-labels 11", "duplicate-post 13", "rare-type 9", "rare-type 11", "rare-type 6"]].concat()
    );
    assert_eq!((ran.status, &report["errors"]), (1, &json!(5)));
    desk.ok("check train.conll --allow invalid-transition,label-typo,unreadable");
    assert!(desk.ok("check train.conll --fail-on never").out.contains("--map-labels PERS=PER"));
}

#[test]
fn a_model_points_at_the_labels_that_were_spoilt_before_the_names_that_it_misses() {
    let desk = Desk::new();
    let posts = String::from_utf8(desk.read("posts.conll").unwrap()).unwrap();
    desk.write(
        "spoilt.conll",
        posts.replacen("Miami\tB-LOC", "Miami\tB-ORG", 1).replacen("Shakira\tB-PER", "Shakira\tO", 1)
            + &"\nno\tB-PER\n".repeat(200),
    );
    let report = desk.ok("check spoilt.conll --model m.jerga --top 2 --json").json();
    let mut doubted: Vec<_> = report["doubts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|doubt| (doubt["place"]["line"].as_u64(), doubt["text"].as_str()))
        .collect();
    doubted.sort();
    assert_eq!(doubted, [(Some(4), Some("Miami")), (Some(14), Some("Shakira"))]);
}

#[test]
fn each_example_on_the_formats_page_is_read() {
    let desk = Desk::new();
    let blocks: Vec<_> = include_str!("../../../../docs/formats.md").split("```").skip(1).step_by(2).collect();
    assert!(blocks.len() > 10);
    let examples = blocks.iter().map(|block| block.split_once('\n').unwrap());
    for (extension, example) in examples.filter(|(language, _)| *language != "sh") {
        desk.write(&format!("a.{extension}"), example);
        let ran = desk.ok(&format!("convert a.{extension} --to conll"));
        assert_eq!((&*ran.out, &*ran.err), ("viva\tO\nMessi\tB-PER\n\n", ""), "{example}");
    }
}
