//! One small table in each format, whole and broken.

use std::io::Write;

use jerga_vectors::Sink;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

const WORDS: [(&str, [f32; 3]); 3] = [("la", [1.0, -2.0, 0.5]), ("Perú", [0.0, 3.0, -0.25]), ("#", [4.0, 5.0, 6.0])];

type Table = Vec<(String, Vec<f32>)>;

struct Keep(Table, fn(usize, &str) -> bool);

impl Sink for Keep {
    fn wants(&mut self, rank: usize, word: &str) -> bool {
        self.1(rank, word)
    }

    fn take(&mut self, word: &str, vector: &[f32]) {
        self.0.push((word.to_owned(), vector.to_vec()));
    }
}

fn read(bytes: &[u8], wants: fn(usize, &str) -> bool) -> Result<Table, String> {
    let (mut file, mut keep) = (tempfile::NamedTempFile::new().unwrap(), Keep(Vec::new(), wants));
    file.write_all(bytes).unwrap();
    jerga_vectors::read(file.path(), &mut keep).map_err(|error| error.to_string())?;
    Ok(keep.0)
}

fn bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A fastText model whose words have their n-grams of `length` in one bucket, which holds `shared`.
fn fasttext(length: i32, shared: [f32; 3]) -> Vec<u8> {
    let ints = |values: &[i32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let longs = |values: &[i64]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let mut file = [
        ints(&[793_712_314, 12, 3, 5, 5, 1, 5, 1, 2, 2, 1, length, length, 100]),
        vec![0; 8],
        ints(&[3, 3, 0]),
        longs(&[99, -1]),
    ]
    .concat();
    WORDS.iter().for_each(|(word, _)| file.extend([word.as_bytes(), &[0; 10]].concat()));
    file.extend([vec![0], longs(&[4, 3]), bytes(&WORDS.map(|word| word.1).concat()), bytes(&shared)].concat());
    file
}

fn files() -> Vec<Vec<u8>> {
    let glove: String = WORDS.iter().map(|(word, [a, b, c])| format!("{word} {a} {b} {c:e}\n")).collect();
    let binary = |end: &[u8]| {
        [
            b"3 3\n".to_vec(),
            WORDS.iter().flat_map(|(word, vector)| [word.as_bytes(), b" ", &bytes(vector), end].concat()).collect(),
        ]
        .concat()
    };
    let texts = [
        format!("3 3\n{}", glove.replace('\n', " \n")),
        format!("\u{feff}3 3\r\n{}", glove.replace('\n', "\r\n")),
        glove.trim_end().to_owned(),
    ];
    texts.map(String::into_bytes).into_iter().chain([binary(b"\n"), binary(b""), fasttext(0, [0.0; 3])]).collect()
}

#[test]
fn every_format_gives_the_same_vectors_gzipped_or_not() {
    let table: Table = WORDS.map(|(word, vector)| (word.to_owned(), vector.to_vec())).into();
    for file in files() {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&file).unwrap();
        assert_eq!(read(&file, |_, _| true).unwrap(), table);
        assert_eq!(
            read(&gzip.finish().unwrap(), |rank, word| rank < 1 || word == "#").unwrap(),
            [table[0].clone(), table[2].clone()]
        );
    }
}

#[test]
fn a_fasttext_vector_is_the_mean_of_the_word_and_its_ngrams() {
    // `<Perú>` has four 3-grams of characters, and five of bytes.
    let table = read(&fasttext(3, [5.0, 3.0, 0.0]), |_, word| word == "Perú").unwrap();
    assert_eq!(table, [("Perú".to_owned(), vec![4.0, 3.0, -0.05])]);
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    let model = fasttext(3, [0.0; 3]);
    for (file, expected) in [
        (&b""[..], "found 0"),
        (b"a 1 2\nb 1\n", ":2: expected a word and 2 numbers"),
        (b"a 1 2\nb 1 x\n", ":2: \"x\" is not a number"),
        (b"a 1 2\nb 1 nan\n", ":2: the vector of \"b\""),
        (b"3 2\na 1 2\n", "promises 3 words"),
        (b"1 99999999999\n", "1 to 4096 numbers"),
        (&model[..model.len() - 1], "ends early"),
    ] {
        let message = read(file, |_, _| true).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_gives_an_error_or_no_more_than_it_holds(which: Index, changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4), cut: Option<Index>) {
        let mut file = which.get(&[files(), vec![fasttext(3, [1.0; 3])]].concat()).clone();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut file) = *byte);
        file.truncate(cut.map_or(file.len(), |cut| cut.index(file.len())));
        let values: Vec<f32> = read(&file, |_, _| true).unwrap_or_default().into_iter().flat_map(|(_, vector)| vector).collect();
        prop_assert!(values.len() <= file.len() && values.iter().all(|value| value.is_finite()));
    }
}
