use crate::Desk;

const SHEET: &str = "id,text,game,city,done\n\
    1,Rocket League en Lima y #RocketLeague,rocket league,Lima,x\n\
    2,nada que ver hoy,,,TRUE\n\
    3,Fortnite en Quito,,,\n";
const GAMES: [&str; 6] = ["Fortnite", "Rocket League", "Minecraft", "Tetris", "Zelda", "Overwatch"];

/// Posts in markup that name games, and nothing else.
fn games() -> String {
    let posts =
        |game| format!("playing [{game}](game) all night\nhoy toca jugar [{game}](game) jaja\nno hay nada que hacer\n");
    GAMES.map(posts).concat().repeat(2)
}

#[test]
fn names_are_labelled_in_a_sheet_in_markup_or_without_offsets() {
    let desk = Desk::new();
    let expected = ["Rocket League/game Lima/city RocketLeague/game", ""];
    desk.write("sheet.csv", SHEET);
    let ran = desk.ok("convert sheet.csv --to jsonl");
    assert_eq!(ran.entities(), expected);
    assert!(ran.err.contains("1 row not marked in the column done"), "{}", ran.err);
    desk.write("marked.txt", "[Rocket League](game) en [Lima](city) y #[RocketLeague](game)\nnada que ver hoy\n");
    assert_eq!(desk.ok("convert marked.txt --to jsonl").entities(), expected);
    desk.write("named.jsonl", r#"{"text": "Lima y Quito y Lima", "entities": [{"text": "Lima", "label": "city"}]}"#);
    assert_eq!(desk.ok("convert named.jsonl --to jsonl").entities(), ["Lima/city Lima/city"]);
    desk.write("sheet.csv", SHEET.replace(",rocket league", ",Roket League"));
    let ran = desk.fails("train sheet.csv --recipe tiny.toml -o new.jerga", "sheet.csv:2");
    assert!(ran.err.contains("the nearest text is \"Rocket League\""), "{}", ran.err);
}

#[test]
fn a_round_is_a_prefilled_sheet_that_is_read_once_it_is_done() {
    let desk = Desk::new();
    desk.write("raw.txt", "E\nSoy pobre\nShakira sings in Miami tonight with us\n");
    desk.ok("select raw.txt --random --types PER,game -o round.csv");
    let sheet = desk.text("round.csv");
    assert_eq!(
        sheet.trim_start_matches('\u{feff}'),
        "text,PER,game,done\nShakira sings in Miami tonight with us,Shakira,,\n"
    );
    desk.fails("eval round.csv", "not marked in the column done");
    desk.write("round.csv", sheet.replace(",,\n", ",,x\n"));
    assert_eq!(desk.ok("eval round.csv --json --types PER").json()["f1"], 1.0);
    desk.ok("select raw.txt --random -o round.xlsx");
    assert!(desk.ok("select raw.txt --labelled round.xlsx").err.contains("picked 0 of 3"));
}

#[test]
fn a_type_is_added_beside_those_of_the_built_in_model() {
    let desk = Desk::new();
    desk.write("games.txt", games());
    let log = desk.ok("train games.txt --init built-in -o new.jerga").err;
    assert!(log.contains("starting from the built-in model: game resembles"), "{log}");
    assert!(log.contains("estimated F1") && log.lines().count() < 10, "{log}");
    let tagged = desk.pipe("tag --model new.jerga", "Barack Obama is playing Fortnite in Paris");
    assert_eq!(tagged.entities(), ["Barack Obama/PER Fortnite/game Paris/LOC"]);
    desk.fails("train games.txt --init built-in --set model.hidden=[8] -o new.jerga", "model.hidden");
}

#[test]
fn few_posts_start_from_the_multilingual_model_unless_a_network_is_chosen() {
    let desk = Desk::with_encoder();
    desk.write("games.txt", games());
    desk.fails("train games.txt -o new.jerga", "xlm-roberta-base");
    let log = desk.ok(&format!("train games.txt --encoder tiny {} -o new.jerga", crate::encoder::SMALL)).err;
    assert!(!log.contains("starting from") && log.contains("estimated F1"), "{log}");
}

#[test]
fn training_warns_of_rare_types_and_of_a_model_that_finds_nothing() {
    let desk = Desk::new();
    desk.write("few.txt", format!("viva [Messi](PER)\n{}", "nada que ver\n".repeat(60)));
    let log = desk.ok("train few.txt --recipe tiny.toml --epochs 1 --set training.held_out=0 -o new.jerga").err;
    assert!(log.contains("too few examples to learn well of PER (1)") && log.contains("finds nothing"), "{log}");
}

#[test]
fn folds_find_a_wrong_label_among_the_training_posts() {
    let desk = Desk::new();
    let posts = desk.text("posts.conll");
    let line = posts.lines().position(|line| line == "Miami\tB-LOC").unwrap() + 1;
    desk.write("posts.conll", posts.replacen("Miami\tB-LOC", "Miami\tB-PER", 1));
    let checked = desk.ok("check posts.conll --folds 2 --init built-in --json --fail-on never").json();
    assert_eq!(checked["doubts"][0]["place"]["line"], line, "{checked}");
}

#[test]
fn a_sources_types_are_matched_to_the_posts_own() {
    let desk = Desk::new();
    desk.write("source.conll", desk.text("posts.conll").replace("-PER", "-gente").replace("-LOC", "-lugar"));
    let flags = "--recipe tiny.toml --epochs 1 --set training.source.match_types=true";
    let log = desk.ok(&format!("train posts.conll --source source.conll {flags} -o new.jerga")).err;
    assert!(log.contains("gente counts as PER, lugar counts as LOC"), "{log}");
}
