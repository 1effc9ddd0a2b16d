//! Networks that read the units of tokens.

use serde_json::json;

use crate::{Desk, tiny};

const TRAIN: &str = "train --recipe tiny.toml -o a.jerga";

/// Posts without spaces, in which 北京 and 上海 are places.
fn unspaced_posts() -> String {
    let post = |number: usize| {
        let before = ["我在", "明天去", "", "他们不喜欢"][number % 4];
        let text = [before, ["北京", "上海"][number / 4 % 2], ["工作", "。", "的天气好"][number % 3]].concat();
        let start = before.chars().count();
        format!("{}\n", json!({"text": text, "entities": [[start, start + 2, "LOC"]]}))
    };
    (0..96).map(post).collect()
}

#[test]
fn a_name_is_found_in_any_letters_and_in_a_hashtag_unless_that_is_turned_off() {
    let desk = Desk::new();
    let post = |tag: &str, label: &str| format!("vamos O\n{tag} {label}\nhoy O\n\n");
    let posts = [
        post("Miami", "B-LOC"),
        post("#Miami", "B-LOC"),
        post("#Viva", "O"),
        post("#VivaViva", "O"),
        post("#VivaMiami", "B-LOC"),
    ];
    desk.write("hashtags.conll", posts.concat().repeat(30));
    desk.ok(&format!("{TRAIN} hashtags.conll --set model.text.placeholders.punct=false"));
    let raw = "vamos 𝐌𝐢𝐚𝐦𝐢 hoy\nvamos #Miami hoy\nvamos #Viva hoy\n";
    assert_eq!(desk.pipe("tag -m a.jerga", raw).entities(), ["𝐌𝐢𝐚𝐦𝐢/LOC", "Miami/LOC", ""]);
    assert_eq!(desk.pipe("tag -m a.jerga --no-hashtags", raw).entities(), ["𝐌𝐢𝐚𝐦𝐢/LOC", "", ""]);
    assert_eq!(desk.pipe("tag -m a.jerga --from conll", "vamos\n#VivaMiami\nhoy\n").entities(), ["#VivaMiami/LOC"]);
    assert_eq!(desk.ok("eval hashtags.conll -m a.jerga --raw --json").json()["f1"], 1.0);
    desk.fails("ensemble a.jerga m.jerga --merge likeliest -o b.jerga", "differ in model.units");
}

#[test]
fn a_model_whose_handles_are_optional_gives_them_only_when_asked() {
    let desk = Desk::new();
    desk.write("handles.conll", "con O\n@Messi B-PER\n\ncon O\nMessi B-PER\n\ncon O\n@viva O\n\n".repeat(30));
    let tagged = |flags: &str| desk.pipe(&format!("tag -m a.jerga{flags}"), "con @Messi\ncon Messi\n").entities();
    desk.ok(&format!("{TRAIN} handles.conll --set training.units.min_labelled=0"));
    assert_eq!(tagged(""), ["Messi/PER"; 2]);
    desk.ok(&format!("{TRAIN} handles.conll --set training.units.min_labelled=0 --set model.optional_handles=true"));
    assert_eq!([tagged(""), tagged(" --handles")], [["", "Messi/PER"], ["Messi/PER"; 2]]);
    assert_eq!(desk.ok("eval handles.conll -m a.jerga --handles --json").json()["f1"], 1.0);
}

#[test]
fn a_name_is_found_without_its_affixes_though_whole_words_were_labelled() {
    let desk = Desk::new();
    let post = |word: &str| format!("vamos O\n{word} B-LOC\nhoy O\n\n");
    desk.write(
        "affixes.conll",
        ["مصر", "مصر", "بمصر", "بيروت", "Ankara", "Ankara", "Ankara'da"].map(post).concat().repeat(20),
    );
    desk.ok(&format!("{TRAIN} affixes.conll"));
    let raw = "vamos بمصر hoy\nvamos بيروت hoy\nvamos Ankara'da hoy\n";
    assert_eq!(desk.pipe("tag -m a.jerga", raw).entities(), ["مصر/LOC", "بيروت/LOC", "Ankara/LOC"]);
    assert_eq!(desk.ok("eval affixes.conll -m a.jerga --raw --json").json()["f1"], 1.0);
}

#[test]
fn a_span_of_whole_units_is_no_fault_and_shows_what_its_offsets_count() {
    let desk = Desk::new();
    let posts = [("😂 #VivaMessiForever", 7, 12), ("😂 #VivaMessiForever", 8, 13), ("بمصر", 1, 4), ("Messi'nin", 0, 5)];
    desk.write(
        "a.jsonl",
        posts
            .map(|(text, start, end)| format!("{}\n", json!({"text": text, "entities": [[start, end, "X"]]})))
            .concat(),
    );
    assert!(desk.ok("check a.jsonl").out.contains(" 0 errors"));
    assert_eq!(desk.ok("convert a.jsonl --to jsonl").entities(), ["Messi/X", "Messi/X", "مصر/X", "Messi/X"]);
}

#[test]
fn autolabel_finds_listed_names_among_units() {
    let desk = Desk::new();
    desk.write("lists/LOC.txt", "Notre Dame\nمصر\n北京\n");
    desk.write("raw.txt", "#PrayForNotreDame\nأنا بمصر\n我在北京工作\n");
    let labelled = desk.ok("autolabel raw.txt --gazetteer lists --no-filter --to jsonl");
    assert_eq!(labelled.entities(), ["NotreDame/LOC", "مصر/LOC", "北京/LOC"]);
}

#[test]
fn a_script_without_spaces_is_learnt_with_and_without_an_encoder() {
    let desk = Desk::new();
    tiny::write(&desk.0.path().join("tiny"), "xlm-roberta");
    desk.write("zh.jsonl", unspaced_posts());
    assert!(
        desk.ok(&format!("{TRAIN} zh.jsonl --epochs 1 --set model.units=false")).err.contains("--set model.units=true")
    );
    for flags in ["", " --encoder tiny --set model.encoder.layers=[[2]]"] {
        assert!(!desk.ok(&format!("{TRAIN} zh.jsonl{flags}")).err.contains("cutting a token"));
        assert_eq!(desk.pipe("tag -m a.jerga", "明天去上海工作\n").entities(), ["上海/LOC"]);
    }
}

#[test]
fn a_model_says_which_format_its_file_has() {
    let desk = Desk::new();
    desk.ok(&format!("{TRAIN} posts.conll --epochs 1"));
    assert_eq!(
        ["m", "a"].map(|name| desk.ok(&format!("info {name}.jerga --json")).json()["format_version"].clone()),
        [1, 2]
    );
}
