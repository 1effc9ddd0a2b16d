use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::Desk;

#[test]
fn each_line_gives_one_record_in_order() {
    let ran =
        Desk::new().pipe("tag --model m.jerga", "\u{feff}😂 gracias Shakira\r\n\n lol\u{2028}\r ok \nvamos a Miami");
    let mut records = ran.records();
    let texts: Vec<_> = records.iter().map(|record| record["text"].as_str().unwrap()).collect();
    assert_eq!(texts, ["😂 gracias Shakira", "", " lol\u{2028}\r ok ", "vamos a Miami"]);
    assert!(records[0]["entities"][0]["score"].take().as_f64().unwrap() > 0.5);
    assert_eq!(
        records[0]["entities"],
        json!([{"start": 10, "end": 17, "label": "PER", "text": "Shakira", "score": null}])
    );
    assert_eq!((ran.status, &*ran.err), (0, ""));
}

#[test]
fn offsets_slice_the_text_in_each_unit() {
    let (desk, text) = (Desk::new(), "👩🏽‍🚀❤️\u{200b}\r\nmañana vamos a Miami");
    for (unit, length) in
        [("chars", text.chars().count()), ("bytes", text.len()), ("utf16", text.encode_utf16().count())]
    {
        let record = desk
            .pipe(&format!("tag --model m.jerga --from jsonl --offsets {unit}"), json!({"text": text}).to_string())
            .json();
        let entity = record["entities"].as_array().unwrap().last().unwrap();
        assert_eq!(json!([entity["start"], entity["end"], entity["text"]]), json!([length - 5, length, "Miami"]));
    }
}

#[test]
fn fields_tokens_and_columns_are_kept() {
    let desk = Desk::new();
    desk.write("a.jsonl", r#"{"id": 1234567890123456789012, "body": "vamos a Miami", "user": {"n": 1.0}}"#);
    let ran = desk.ok("tag a.jsonl --model m.jerga --field body --map-labels LOC=PLACE");
    assert!(
        ran.out.starts_with(r#"{"id":1234567890123456789012,"body":"vamos a Miami","user":{"n": 1.0},"#)
            && ran.out.contains("PLACE")
    );
    desk.write("a.tsv", "7\t9\t0\t4\tvamos\n7\t9\t6\t6\ta\n7\t9\t8\t12\tMiami\n7\t9\t13\t15\t!:)\n");
    assert_eq!(desk.ok("tag a.tsv --model m.jerga --to tags --scheme bioes").out, "O\nO\nS-LOC\nO\n");
    assert!(desk.ok("tag a.tsv --model m.jerga --to input").out.ends_with("12\tMiami\tB-LOC\n7\t9\t13\t15\t!:)\tO\n"));
    assert_eq!(
        desk.ok("tag a.tsv --model m.jerga --to conll --min-score 1").out,
        "vamos\tO\na\tO\nMiami\tO\n!:)\tO\n\n"
    );
}

#[test]
fn a_bad_record_stops_the_run_or_gives_an_error_record() {
    let desk = Desk::new();
    desk.write("a.jsonl", "{\"text\": \"a\"}\n{\"text\": 5}\n{\"text\": \"c\"}\n");
    assert_eq!(desk.fails("tag a.jsonl --model m.jerga", "a.jsonl:2:").records().len(), 1);
    desk.write("out", "old");
    desk.fails("tag a.jsonl --model m.jerga -o out", "a.jsonl:2:");
    assert_eq!(desk.read("out").unwrap(), b"old");
    let ran = desk.ok("tag a.jsonl --model m.jerga --on-error record");
    let records = ran.records();
    assert_eq!(json!([records[0]["text"], records[1]["line"], records[2]["text"]]), json!(["a", 2, "c"]));
    assert!(records[1]["error"].is_string() && ran.err.contains("1 record could not be read"));
    desk.fails("tag a.jsonl --model m.jerga -o ./a.jsonl", "also an input");
    desk.fails("tag a.jsonl missing.txt --model m.jerga", "missing.txt: no such file");
    desk.fails("tag a.jsonl --model posts.conll", "posts.conll: not a jerga model file");
}

#[test]
fn a_post_is_answered_before_the_input_ends_and_a_closed_pipe_is_quiet() {
    let desk = Desk::new();
    for (format, post) in
        [("lines", "vamos a Miami\n"), ("jsonl", "{\"text\": \"vamos a Miami\"}\n"), ("conll", "vamos\na\nMiami\n\n")]
    {
        let mut command = desk.command(&format!("tag --model m.jerga --from {format}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut input, mut lines) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for _ in 0..2 {
            input.write_all(post.as_bytes()).unwrap();
            assert!(lines.next().unwrap().unwrap().contains("LOC"));
        }
        drop(lines);
        input.write_all(post.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}

#[test]
fn a_long_stream_keeps_its_order_on_any_number_of_threads() {
    let (desk, posts) =
        (Desk::new(), (0..20_000).map(|number| format!("#tag{number} con Shakira\n")).collect::<String>());
    let [one, three] =
        [1, 3].map(|threads| desk.pipe(&format!("tag --model m.jerga --threads {threads}"), posts.clone()));
    assert!(one.out == three.out);
    assert!(one.records().iter().map(|record| record["text"].as_str().unwrap()).eq(posts.lines()));
}

#[test]
fn the_built_in_model_serves_when_none_is_named() {
    let desk = Desk::new();
    desk.write("never.txt", "Miami\n");
    assert_eq!(desk.pipe("tag", "vamos a Miami con Shakira").entities(), ["Miami/LOC Shakira/PER"]);
    assert_eq!(desk.pipe("tag --never never.txt", "vamos a Miami con Shakira").entities(), ["Shakira/PER"]);
    assert!(desk.ok("eval posts.conll --json").json()["f1"].as_f64() > Some(0.7));
    assert_eq!(desk.ok("info --json").json()["members"][0]["recipe"]["name"], "built-in");
    desk.fails("eval posts.conll --predicted posts.conll --never never.txt", "cannot be used with");
}
