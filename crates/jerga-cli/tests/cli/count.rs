use serde_json::{Value, json};

use crate::Desk;

const LABELLED: &str = "\
    viva [Lionel Messi](PER) y [Messi](PER)\n\
    gol de [MESSIII](PER) en [España](LOC)\n\
    [Serena Williams](PER) and [Venus Williams](PER) in [Spain](LOC)\n\
    go [Williams](PER)\n";

/// Each row's name and mentions.
fn rows(counts: &Value) -> Vec<String> {
    let row = |row: &Value| format!("{} {}", row["name"].as_str().unwrap(), row["mentions"]);
    counts["entities"].as_array().unwrap().iter().map(row).collect()
}

/// Posts that each name Messi, on these `dates`.
fn dated(dates: &[&str]) -> String {
    dates.iter().fold("text,date,lang\n".into(), |table, date| format!("{table}gol de Lionel Messi,{date},es\n"))
}

#[test]
fn a_thing_has_one_row_which_lists_its_variants() {
    let desk = Desk::new();
    desk.write("posts.txt", LABELLED);
    let counts = desk.ok("count posts.txt --tagged --json").json();
    assert_eq!(rows(&counts).len(), 6);
    let variants = ["Lionel Messi", "MESSIII", "Messi"].map(|text| json!({"text": text, "mentions": 1}));
    let mut first = counts["entities"][0].clone();
    first["variants"].as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(first, json!({"name": "Lionel Messi", "label": "PER", "mentions": 3, "posts": 2, "variants": variants}));
    assert_eq!(rows(&desk.ok("count posts.txt --tagged --json --top 1").json()), ["Lionel Messi 3"]);
    desk.ok("count posts.txt --tagged -o counts.csv");
    assert!(desk.text("counts.csv").contains("name,label,mentions,posts,variants\nLionel Messi,PER,3,2,"));
    desk.fails("count posts.txt -o posts.txt", "also an input");
    desk.fails("count posts.txt -o counts.pdf", "its name gives no format");
}

#[test]
fn aliases_win_in_count_and_in_tag() {
    let desk = Desk::new();
    desk.write("posts.txt", LABELLED);
    desk.write("aliases.csv", "variant,name,type,id\nespana,Spain,GPE,Q29\nWilliams,Serena Williams,,\n");
    let counts = desk.ok("count posts.txt --tagged --json --aliases aliases.csv").json();
    assert_eq!(rows(&counts), ["Lionel Messi 3", "Serena Williams 2", "Spain 2", "Venus Williams 1"]);
    assert_eq!([&counts["entities"][2]["label"], &counts["entities"][2]["id"]], ["GPE", "Q29"]);
    let entity = &desk.pipe("tag --aliases aliases.csv", "vamos a España").json()["entities"][0];
    assert_eq!([&entity["text"], &entity["name"], &entity["id"]], ["España", "Spain", "Q29"]);
    desk.write("aliases.csv", "Leo,Lionel Messi\nLEO,Leo Tolstoy\n");
    desk.fails("count posts.txt --aliases aliases.csv", "aliases.csv:2");
}

#[test]
fn a_name_that_is_sure_in_one_post_is_counted_in_the_others() {
    let desk = Desk::new();
    desk.write("posts.txt", "the president Barack Zorvaxquill said so\njajaja que barack zorvaxquill ni que nada\n");
    let counts = desk.ok("count posts.txt --json").json();
    assert_eq!(rows(&counts), ["Barack Zorvaxquill 2"]);
}

#[test]
fn posts_are_counted_by_date_unless_day_and_month_are_in_doubt() {
    let desk = Desk::new();
    let by = |flags: &str| desk.ok(&format!("count posts.csv --json --by {flags}")).json()["entities"][0]["by"].clone();
    desk.write("posts.csv", dated(&["05/01/2026 10:00", "13/01/2026", "2026-02-01T08:00:00Z"]));
    assert_eq!(by("week"), json!({"2026-W02": 1, "2026-W03": 1, "2026-W05": 1}));
    assert_eq!(by("month"), json!({"2026-01": 2, "2026-02": 1}));
    assert_eq!(by("lang"), json!({"es": 3}));
    desk.fails("count posts.csv --by city", "no field \"city\"");

    desk.write("posts.csv", dated(&["05/01/2026"]));
    desk.fails("count posts.csv --by day", "--date-order");
    assert_eq!(by("day --date-order mdy"), json!({"2026-05-01": 1}));
    desk.write("posts.csv", dated(&["2026-01-05", "soon"]));
    desk.fails("count posts.csv --by day", "posts.csv:3");
}
