use crate::Desk;

/// Cities and foods, each kind in contexts of its own.
fn posts() -> String {
    let (cities, foods) = (["Lima", "Quito", "Cali"], ["tacos", "arepas", "sopa"]);
    let post = |n: usize| format!("vivo en {} hace años\nquiero comer {} con salsa\n", cities[n % 3], foods[n % 3]);
    (0..300).map(post).chain(["una rareza\n".into()]).collect()
}

#[test]
fn words_with_the_same_contexts_are_neighbours_in_each_kind_of_file() {
    let desk = Desk::new();
    desk.write("posts.txt", posts());
    let answers = ["v.bin", "v.vec", "v.bin.gz"].map(|file| {
        desk.ok(&format!("vectors train posts.txt --dimensions 12 --sample 0 --epochs 5 --threads 1 -o {file}"));
        desk.ok(&format!("vectors nearest {file} Lima sopa --top 2 --json")).json()
    });
    assert!(answers[0] == answers[1] && answers[0] == answers[2]);
    for (query, expected) in
        answers[0]["words"].as_array().unwrap().iter().zip([["cali", "quito"], ["arepas", "tacos"]])
    {
        let mut nearest = [0, 1].map(|place| query["nearest"][place]["word"].as_str().unwrap());
        nearest.sort_unstable();
        assert_eq!(nearest, expected);
    }
    assert!(desk.read("v.vec").unwrap().starts_with(b"14 12\n"));
    assert!(desk.fails("vectors nearest v.bin lima rareza", "no vector for \"rareza\"").out.contains("quito"));
    desk.ok("train posts.conll --recipe blstm-cnn --epochs 1 --vectors v.bin.gz -o a.jerga");
}

#[test]
fn faults_are_named_and_leave_no_file() {
    let desk = Desk::new();
    desk.write("few.txt", "hola mundo\n");
    desk.write("bad.txt", b"hola\nol\xe9\n");
    for (arguments, expected) in [
        ("few.txt -o v.bin", "lower --min-count"),
        ("bad.txt -o v.bin", "bad.txt:2"),
        ("few.txt -o few.txt", "also an input"),
        ("few.txt -o nowhere/v.bin", "there is no folder nowhere"),
    ] {
        desk.fails(&format!("vectors train {arguments}"), expected);
    }
    assert!(desk.read("v.bin").is_none());
}
