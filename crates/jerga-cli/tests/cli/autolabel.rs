use crate::Desk;

const POSTS: &str = "\
Je pars pour Lyon demain avec Jean Dujardin
je relis 1984 ce soir à LYON
on regarde Avatar ce soir
mon Ami a un avatar bleu
un Bon avatar pour toi
il habite à Lyon Perrache depuis hier
rien à voir ici
rien à voir ici
";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("posts.txt", POSTS);
    desk.write("lists/geoloc.txt", "\u{feff}Lyon \r\n\r\nParis\r\n");
    desk.write("lists/movie.txt", "Je\n1984\nAvatar\nPour toi");
    desk.write("lists/more.csv", "Name;Type\nJean Dujardin;person\n");
    desk
}

#[test]
fn ambiguous_names_are_left_out_and_reported() {
    let desk = desk();
    let ran = desk.ok("autolabel posts.txt --gazetteer lists --language fr --report left.jsonl");
    assert_eq!(ran.entities(), ["Lyon/geoloc Jean Dujardin/person", "LYON/geoloc"]);
    assert!(
        ran.err.contains("1 as repeats") && ran.err.contains("(fewer than three letters): Je, 1984"),
        "{}",
        ran.err
    );
    let report = String::from_utf8(desk.read("left.jsonl").unwrap()).unwrap();
    assert!(report.starts_with(r#"{"name":"Avatar","list":"movie","mentions":3,"reason":"used-in-lower-case"}"#));
    assert_eq!(report.lines().count(), 4);
}

#[test]
fn flags_keep_every_mention_rename_types_and_choose_posts() {
    let desk = desk();
    let labelled = |flags: &str| desk.ok(&format!("autolabel posts.txt --gazetteer lists {flags}")).entities();
    assert_eq!(labelled("--no-filter")[1], "je/movie 1984/movie LYON/geoloc");
    assert_eq!(
        labelled("--all-posts --map-labels geoloc=LOC,person=O"),
        ["Lyon/LOC", "LYON/LOC", "", "", "", "", "", ""]
    );
    assert!(labelled("--no-filter --max-posts 5").concat().contains("Dujardin"));
    assert_eq!(labelled("--max-posts 1").len(), 1);
    desk.write("lists/bad.txt", "Lyon\na\tb\tc\n");
    desk.fails("autolabel posts.txt --gazetteer lists", "bad.txt:2: expected a name");
}

#[test]
fn a_posts_topic_picks_the_concept_of_its_name() {
    let desk = Desk::new();
    let topics = ["fruits sucrés tarte verger dessert", "entreprises bourse actions bénéfices patron"];
    let posts = topics.map(|words| (0..40).map(|number| format!("Pomme {words} {number}\n")).collect::<String>());
    desk.write("posts.txt", posts.concat());
    desk.write("lists/org.txt", "Pomme\n");
    desk.write("graph.tsv", "fruit\tapple\t60\nbig company\tapple\t40\ncity\tparis\t9\n");
    desk.write("words.tsv", "pomme\tapple\nentreprise\tcompany\n");
    let command =
        "autolabel posts.txt --gazetteer lists --language fr --no-filter --all-posts --concepts graph.tsv --topics 2";
    let labelled = |flags: &str| desk.ok(&format!("{command} --dictionary words.tsv{flags}")).entities();
    assert_eq!(labelled(""), [[""; 40], ["Pomme/org"; 40]].concat());
    desk.write("types.tsv", "fruit\torg\nbig company\tO\n");
    assert_eq!(labelled(" --concept-types types.tsv"), [["Pomme/org"; 40], [""; 40]].concat());
    desk.fails(command, "none of the listed names is in its second column");
    desk.write("graph.tsv", "fruit\tapple\t60\ncity\tparis\tmany\n");
    desk.fails(command, "graph.tsv:2: expected a concept, a name and a count");
}

#[test]
fn parts_of_names_and_one_word_titles_are_left_out() {
    let desk = Desk::new();
    let common: Vec<String> = ('a'..='t').map(|letter| format!("word{letter}")).collect();
    let mut posts: Vec<String> = common.iter().map(|word| format!("so I say {word} again")).collect();
    posts.extend(["see you on Sunday then", "we saw Blade Runner last night", "I flew to Lima today"].map(Into::into));
    posts.extend(
        ["we met in Hyde Park at two", "a run in Regent Park at one", "we like the Park a lot"].map(Into::into),
    );
    desk.write("posts.txt", posts.join("\n"));
    desk.write("lists/geoloc.txt", "Lima\nPark\n");
    let reasons = |titles: &[String]| {
        desk.write("lists/movie.txt", format!("Sunday\nBlade Runner\n{}", titles.join("\n").replace('w', "W")));
        let ran = desk.ok("autolabel posts.txt --gazetteer lists --report left.jsonl");
        (ran.entities(), String::from_utf8(desk.read("left.jsonl").unwrap()).unwrap())
    };
    let (entities, report) = reasons(&common);
    assert_eq!(entities, ["Blade Runner/movie", "Lima/geoloc"]);
    assert!(report.contains(r#""Park","list":"geoloc","mentions":3,"reason":"mostly-fragment""#), "{report}");
    assert!(report.contains(r#""Sunday","list":"movie","mentions":1,"reason":"title""#), "{report}");
    assert_eq!(reasons(&[]).0, ["Sunday/movie", "Blade Runner/movie", "Lima/geoloc"]);
}
