//! The tokenizer on the kinds of text that it exists for, and offsets as a property.

use jerga_text::{OffsetMap, OffsetUnit, tokenize};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn words(text: &str) -> Vec<&str> {
    tokenize(text).into_iter().map(|token| &text[token]).collect()
}

#[test]
fn social_text() {
    let cases = [
        ("Lima!👍🏿#Perú", "Lima ! 👍🏿 #Perú"),
        ("👩‍👩‍👧🇵🇪🇲🇽#️⃣1️⃣❤️Ana", "👩‍👩‍👧 🇵🇪 🇲🇽 #️⃣ 1️⃣ ❤️ Ana"),
        ("top3️⃣ 🏴󠁧󠁢󠁥󠁮󠁧󠁿!", "top 3️⃣ 🏴󠁧󠁢󠁥󠁮󠁧󠁿 !"),
        ("(see https://t.co/a?b=1).", "( see https://t.co/a?b=1 ) ."),
        ("http://w.org/Lima_(Perú), ok", "http://w.org/Lima_(Perú) , ok"),
        ("www.rpp.pe😂 bit.ly/x1 Amazon.com's hoy.es", "www.rpp.pe 😂 bit.ly/x1 Amazon.com 's hoy . es"),
        ("https://t.co/ab…y #http://x.com", "https://t.co/ab… y # http://x.com"),
        (
            "http://t.co/x1مصر ar.org/wiki/مصر a.comです twitch.tv",
            "http://t.co/x1 مصر ar.org/wiki/مصر a.com です twitch.tv",
        ),
        ("RT@ana_99: ana.p@mail.com.", "RT @ana_99 : ana.p@mail.com ."),
        ("＠anaです #a#b #مصر_اليوم #col·legi $AAPL $5", "＠ana です #a #b #مصر_اليوم #col·legi $AAPL $ 5"),
        ("ok:) mal:'( hoy-.- <3 :Paris :P (: ^^", "ok :) mal :'( hoy -.- <3 : Paris :P (: ^^"),
        ("9:30pm, 3.14 1,000. 25/12/2026 2-1 3adyane", "9:30pm , 3.14 1,000 . 25/12/2026 2-1 3adyane"),
        ("I'm Ana’s can't DON'T O'Neill y'all", "I 'm Ana ’s ca n't DO N'T O'Neill y'all"),
        ("l'Algérie qu’il aujourd'hui dell'Inter", "l' Algérie qu’ il aujourd'hui dell' Inter"),
        ("'Lima' \"Quito\"", "' Lima ' \" Quito \""),
        ("¿¡Qué!? sí...no", "¿¡ Qué !? sí ... no"),
        ("مصر،تونس؟ «لبنان»؛", "مصر ، تونس ؟ « لبنان » ؛"),
        ("U.S. EE.UU. Dr.Who a.b.casa Jay-Z AT&T A&amp;B", "U.S. EE.UU. Dr. Who a.b. casa Jay-Z AT&T A &amp; B"),
        ("\u{200F}Lima\u{200B}Quito\u{200E}\r\nmi\u{200C}ra\u{A0}x", "Lima Quito mi\u{200C}ra x"),
        ("Peru\u{301}.", "Peru\u{301} ."),
    ];
    for (text, expected) in cases {
        assert_eq!(words(text).join(" "), expected);
    }
}

/// A rule that rescans would take minutes over one of these.
#[test]
fn long_runs_are_tokenized_whole() {
    for unit in
        ["a.", "a-", "1.", "@", "#", "🇵", "a'", ":", "(", "a@", "www.", "^_", "x.com,", "\u{200D}a", "ab.", "<3a"]
    {
        let text = unit.repeat(40_000);
        assert_eq!(words(&text).concat(), text.trim_start_matches('\u{200D}'), "{unit}");
    }
}

const AWKWARD: &str =
    "([a-cnt]|[0-9]|[ .:'@#&/(<_^-]|é|ب|😂|🏿|🇵|\u{200D}|\u{FE0F}|\u{20E3}|\u{301}|\r\n|http://|\\PC){0,90}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 600, ..Default::default() })]

    #[test]
    fn tokens_are_ordered_and_lose_nothing_visible(text in AWKWARD) {
        let mut end = 0;
        for token in tokenize(&text).into_iter().chain(std::iter::once(text.len()..text.len() + 1)) {
            prop_assert!(end <= token.start && token.start < token.end);
            prop_assert!(!text[end..token.start].contains(|c: char| c.is_alphanumeric() || c.is_ascii_graphic() || c == '😂'));
            end = token.end;
        }
    }

    #[test]
    fn offsets_slice_the_same_text_in_each_unit(text in AWKWARD) {
        let chars: Vec<char> = text.chars().collect();
        let utf16: Vec<u16> = text.encode_utf16().collect();
        for unit in OffsetUnit::ALL {
            let map = OffsetMap::new(&text, unit);
            for token in tokenize(&text) {
                let range = map.offset(token.start)..map.offset(token.end);
                prop_assert_eq!((map.byte(range.start), map.byte(range.end)), (Some(token.start), Some(token.end)));
                let slice = match unit {
                    OffsetUnit::Chars => chars[range].iter().collect(),
                    OffsetUnit::Bytes => text[range].to_owned(),
                    OffsetUnit::Utf16 => String::from_utf16(&utf16[range]).unwrap(),
                };
                prop_assert_eq!(slice, &text[token]);
            }
            prop_assert_eq!(map.byte(unit.measure(&text) + 1), None);
        }
    }
}

#[test]
fn an_offset_inside_a_character_has_no_byte() {
    assert_eq!(OffsetMap::new("😂a", OffsetUnit::Utf16).byte(1), None);
}
