use serde_json::json;

use crate::Desk;

/// Only some formats have entities' probabilities.
fn without_confidence(mut report: serde_json::Value) -> serde_json::Value {
    report.as_object_mut().unwrap().retain(|key, _| !["by_min_score", "calibration"].contains(&&**key));
    report
}

#[test]
fn eval_scores_unseen_names_apart_and_what_each_min_score_keeps() {
    let desk = Desk::new();
    desk.write("old.conll", "MIAMI B-ORG\n");
    desk.write("gold.conll", "vamos O\na O\nMiami B-LOC\n\ngracias B-ORG\nShakira B-PER\n");
    let report = desk.ok("eval gold.conll --model m.jerga --train old.conll --json").json();
    assert_eq!(json!([report["support"], report["unseen"]["support"], report["unseen"]["correct"]]), json!([3, 2, 1]));
    let all = desk.ok("eval posts.conll --model m.jerga --json").json();
    let sure = desk.ok("eval posts.conll --model m.jerga --min-score 0.9 --json").json();
    assert!(
        all["by_min_score"][0]["f1"] == all["f1"]
            && all["by_min_score"][9]["f1"] == sure["f1"]
            && sure["f1"] != all["f1"]
    );
}

#[test]
fn eval_scores_a_model_as_it_scores_the_models_output() {
    let desk = Desk::new();
    let direct = without_confidence(desk.ok("eval posts.conll --model m.jerga --json").json());
    assert!(direct["f1"].as_f64() > Some(0.8) && direct["support"] == 102 && direct["types"]["LOC"]["recall"].is_f64());
    for table in ["csv", "csv-posts"] {
        desk.ok(&format!("convert posts.conll --to {table} -o gold.csv"));
        desk.ok("tag gold.csv --model m.jerga --to input -o both.csv");
        let f1 = |system: &str| desk.ok(&format!("eval gold.csv {system} --json")).json()["f1"].as_f64();
        assert!(f1("--predicted both.csv") == f1("--model m.jerga") && f1("--model m.jerga") < Some(1.0));
    }
    for format in ["conll", "jsonl", "csv", "tags"] {
        desk.ok(&format!("tag posts.conll --model m.jerga --to {format} -o p.{format}"));
        assert_eq!(
            without_confidence(desk.ok(&format!("eval posts.conll --predicted p.{format} --strict --json")).json()),
            direct
        );
    }
    desk.ok("tag posts.conll --model m.jerga --to input -o both.conll");
    assert_eq!(desk.ok("eval both.conll --predicted-column 3 --json").json(), direct);
    let against = &desk.ok("eval posts.conll --predicted posts.conll --against p.conll --json").json()["against"];
    assert_eq!(
        json!([against["f1"], against["difference"]]),
        json!([direct["f1"], 1.0 - direct["f1"].as_f64().unwrap()])
    );
}

#[test]
fn eval_prints_a_table_and_says_when_labels_differ() {
    let desk = Desk::new();
    desk.write("gold.conll", "vamos O\na O\nMiami B-PLACE\n\ngracias O\nShakira B-PER\n");
    let ran = desk.ok("eval gold.conll --model m.jerga");
    assert!(ran.err.contains("only the gold file has PLACE; only the model has LOC, ORG"), "{}", ran.err);
    assert!(
        ran.out.split_whitespace().collect::<Vec<_>>().join(" ").contains("overall 50.00 50.00 50.00 2")
            && ran.out.contains("80.00 of 5 tokens"),
        "{}",
        ran.out
    );
    let mapped = desk.ok("eval gold.conll --model m.jerga --map-labels PLACE=LOC,ORG=O --json");
    assert_eq!((&mapped.json()["f1"], &*mapped.err), (&json!(1.0), ""));
    desk.fails(
        "eval gold.conll --predicted posts.conll",
        "posts.conll:1: found the token \"mañana\", but gold.conll:1",
    );
}

#[test]
fn eval_can_leave_the_tokens_to_the_model() {
    let desk = Desk::new();
    desk.write("gold.conll", "# text = vamos a #Miami\nvamos\tO\na\tO\n#\tO\nMiami\tB-LOC\n");
    let f1 = |flags: &str| desk.ok(&format!("eval gold.conll --model m.jerga --json{flags}")).json()["f1"].as_f64();
    assert_eq!((f1(""), f1(" --raw")), (Some(1.0), Some(0.0)));
}

#[test]
fn a_models_recipe_is_printed_and_reads_back() {
    let desk = Desk::new();
    let info = desk.ok("info m.jerga").out;
    assert!(["LOC, ORG, PER", "MB", "tiny", "dev F1"].iter().all(|part| info.contains(part)), "{info}");
    desk.ok("train posts.conll --recipe tiny.toml --epochs 1 -o a.jerga");
    desk.write("again.toml", desk.ok("info a.jerga --recipe").out);
    assert_eq!(desk.ok("recipe again.toml").out, desk.ok("recipe tiny.toml --set training.epochs=1").out);
    let [attention, baseline] =
        ["embedding-attention --set model.combiner=concat --set name=concat-baseline", "concat-baseline"]
            .map(|recipe| desk.ok(&format!("recipe {recipe}")).out);
    assert_eq!(attention, baseline);
    assert_eq!(
        desk.ok("recipe").out,
        "embedding-attention\nconcat-baseline\nblstm-cnn\nfast\nstudent\naccurate\nlarge\nfinetune\n"
    );
}

#[test]
fn a_recipe_of_format_1_opens_whole() {
    let (desk, saved) = (Desk::new(), include_str!("../fixtures/v1-recipe.toml"));
    desk.write("old.toml", saved);
    let now = desk.ok("recipe old.toml").out;
    let settings =
        |text: &str| text.lines().map(|line| line.split('#').next().unwrap().trim().to_owned()).collect::<Vec<_>>();
    assert!(settings(saved).iter().all(|setting| settings(&now).contains(setting)));
}

#[test]
fn explain_gives_weights_that_sum_to_one_and_prints_no_control_character() {
    let (desk, post) = (Desk::new(), "😂 Miami \u{1b}[2J @ana\n\n");
    let records = desk.pipe("explain --model m.jerga --json", post).records();
    let tokens = records[0]["tokens"].as_array().unwrap();
    assert_eq!(
        json!([tokens[1]["start"], tokens[1]["found_in"], tokens[tokens.len() - 1]["form"], records[1]["tokens"]]),
        json!([2, ["words"], "[user]", []])
    );
    for attention in tokens.iter().map(|token| &token["attention"]) {
        assert!((attention["words"].as_f64().unwrap() + attention["chars"].as_f64().unwrap() - 1.0).abs() < 1e-5);
    }
    let text = desk.pipe("explain --model m.jerga", post).out;
    assert!(text.contains("Miami") && !text.contains('\u{1b}'));
    assert_eq!(
        desk.pipe("explain --model m.jerga --summary --json", "Miami Miami xq").json()["found_in"]["words"]["tokens"],
        2
    );
    desk.ok("train posts.conll --recipe tiny.toml --set model.combiner=concat --epochs 1 -o a.jerga");
    desk.fails("explain --model a.jerga --text hola", "no attention to show");
}
