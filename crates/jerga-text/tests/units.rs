//! The units of tokens, and the listed names among them.

use jerga_text::names::{among_units, key, longest};
use jerga_text::{tokenize, units};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn forms(text: &str) -> String {
    units(text, &tokenize(text)).into_iter().map(|unit| unit.form).collect::<Vec<_>>().join(" ")
}

fn found<'a>(names: &[&str], text: &'a str) -> Vec<&'a str> {
    let mut keys: Vec<_> = names.iter().map(|name| (key(name), ())).collect();
    keys.sort();
    let units = units(text, &tokenize(text));
    let slice = |run: std::ops::Range<usize>| &text[units[run.start].range.start..units[run.end - 1].range.end];
    longest(among_units(&keys[..], &units)).into_iter().map(|mention| slice(mention.range)).collect()
}

#[test]
fn tokens_are_cut_where_a_name_may_start_or_end() {
    for (text, expected) in [
        ("#TodosConMessi10 @NYCMarathon #la_paz", "# Todos Con Messi 10 @ NYC Marathon # la _ paz"),
        ("McDonald Messi'nin O'Hara https://t.co/aB", "McDonald Messi 'nin O'Hara https://t.co/aB"),
        ("وبمصر بنت", "و ب مصر بنت"),
        ("去iPhone店 น้ำ", "去 iPhone 店 น้ำ"),
        ("𝐋𝐢𝐦𝐚 Ｌｉｍａ ʟɪᴍᴀ Ⓛⓘⓜⓐ &lt;3", "Lima Lima lima Lima < 3"),
    ] {
        assert_eq!(forms(text), expected);
    }
}

#[test]
fn a_listed_name_is_found_wherever_it_stands() {
    for (name, text, expected) in [
        ("Notre Dame", "#PrayForNotreDame", "NotreDame"),
        ("Notre Dame", "#notredame", "notredame"),
        ("Notre Dame", "@notre_dame_", "notre_dame"),
        ("McDonald's", "#McDonald's", "McDonald's"),
        ("#VivaMessi", "y #VivaMessi", "#VivaMessi"),
        ("Messi", "Messi'nin", "Messi"),
        ("Messi", "Messiiii", "Messiiii"),
        ("AT&T", "on AT&amp;T", "AT&amp;T"),
        ("Beyoncé", "Beyonc&eacute;!", "Beyonc&eacute;"),
        ("Shakira", "𝐒𝐡𝐚𝐤𝐢𝐫𝐚", "𝐒𝐡𝐚𝐤𝐢𝐫𝐚"),
        ("مصر", "وبمصر", "مصر"),
        ("بيروت", "ببيروت", "بيروت"),
        ("القاهرة", "للقاهرة", "لقاهرة"),
        ("北京", "我在北京工作", "北京"),
    ] {
        assert_eq!(found(&[name], text), [expected]);
    }
    assert_eq!(found(&["Lima", "Louis XI", "New York", "Tony"], "#climate Louis XIII newyork to ny"), [""; 0]);
}

#[test]
fn a_token_of_a_megabyte_is_searched() {
    for (part, mentions) in [("Ab", 0), ("_", 0), ("a", 0), ("北京", 1)] {
        let repeats = (1 << 20) / part.len();
        assert_eq!(found(&["北京", "ab ab c"], &format!("#{}", part.repeat(repeats))).len(), mentions * repeats);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn units_tile_their_token(text in "(#|@|_|A|b|7|'| |و|ل|مصر|北|น้|𝐒|Ｌ|\u{200d}|\u{301}|😂|é){0,30}") {
        let tokens = tokenize(&text);
        let mut units = units(&text, &tokens).into_iter().peekable();
        for token in tokens {
            let mut end = token.start;
            while let Some(unit) = units.next_if(|unit| unit.range.end <= token.end) {
                prop_assert!(unit.range.start == end && text.get(unit.range.clone()).is_some_and(|part| !part.is_empty()));
                end = unit.range.end;
            }
            prop_assert_eq!(end, token.end);
        }
    }

    #[test]
    fn units_slice_a_text_with_references(text in "(&|#|;|amp|&amp;|&#39;|&#x1F602;|&eacute;|a|B| |𝐒){0,20}") {
        let units = units(&text, &tokenize(&text));
        prop_assert!(units.iter().all(|unit| text.get(unit.range.clone()).is_some_and(|part| !part.is_empty())));
        prop_assert!(units.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
    }
}
