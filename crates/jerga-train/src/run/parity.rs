//! Holds the two forward passes together: training's on Burn, and the tagger's.

use jerga::internal::{Part, VectorTableBuilder};
use jerga_corpus::read::{Options, Reader};
use rand::RngExt;

use super::*;

const POSTS: &str =
    "vamos O\na O\nNueva B-LOC\nYork I-LOC\n@ana O\n\nMessi B-PER\n\nlol O\nMESSI B-PER\nen O\nLima B-LOC\n9:30 O\n";

fn data(with_vectors: bool) -> Data {
    let (train, _) = Reader::new(POSTS.as_bytes(), "posts.conll", &Options::default()).unwrap().read_all().unwrap();
    let table = |(name, words): (&str, [&str; 3])| {
        let mut table = VectorTableBuilder::default();
        (1..)
            .zip(words)
            .for_each(|(number, word)| table.add(word, &[1.0, 2.0, 3.0].map(|at: f32| (at * number as f32).sin())));
        table.finish(name.to_owned(), 3)
    };
    let tables = [("en", ["york", "lol", "a"]), ("es", ["a", "Messi", "vamos"])].map(table);
    Data { dev: train.clone(), train, tables: if with_vectors { tables.into() } else { Vec::new() } }
}

/// An entity's score is the probability of the paths that have it, which training's loss gives too.
#[test]
fn training_and_tagging_give_each_entity_the_same_probability() {
    let variants: [&[&str]; 4] = [
        &[],
        &["model.crf=unigram", "model.hidden=[5]"],
        &["model.capitals_size=0", "model.hidden=[4,7,3,5]", "model.words.norm=0"],
        &["model.char_lstm.hidden=0", "model.capitals_size=0"],
    ];
    for (name, _) in Recipe::built_in() {
        for (settings, with_vectors) in variants.iter().flat_map(|settings| [(settings, true), (settings, false)]) {
            let mut recipe = Recipe::load(name).unwrap();
            ["model.hidden=[6,9]"]
                .iter()
                .chain(*settings)
                .for_each(|setting| recipe.set(&setting.parse().unwrap()).unwrap());
            assert!(compare(&recipe, &data(with_vectors)) > 0, "{name} {settings:?} found no entity to compare");
        }
    }
}

fn compare(recipe: &Recipe, data: &Data) -> usize {
    let (mut run, mut noise) = (Run::new(recipe, data, 3), random(3, "noise", 0));
    run.optimizer
        .weights
        .values_mut()
        .flat_map(Values::data_mut)
        .for_each(|weight| *weight += noise.random_range(-0.5..0.5));
    // A lean away from `O`, so that there are entities to compare.
    run.optimizer.weights.get_mut(&Part::Transitions).unwrap().data_mut()[0] -= 2.0;
    // Through a file, so that saving and loading are held to the same standard.
    let folder = tempfile::tempdir().unwrap();
    run.model(&run.optimizer.weights, Provenance::default()).save(&folder.path().join("m")).unwrap();
    let found = Tagger::load(folder.path().join("m")).unwrap().tag_documents(&data.train);
    let (tags, network) = (run.examples.tags.count(), Network::new(&run.examples, &run.optimizer.weights));
    for (post, span) in found.iter().enumerate().flat_map(|(post, spans)| spans.iter().map(move |span| (post, span))) {
        let tokens = span.tokens(&data.train[post].tokenize());
        let path = run.examples.tags.encode(span.label(), tokens.len()).unwrap();
        let mut batch = run.examples.batch(&[0, 1, 2]);
        for (at, allowed) in batch.allowed[post].iter_mut().enumerate() {
            let (token, tag) = (at / tags, at % tags);
            *allowed = if tokens.contains(&token) {
                tag == path[token - tokens.start]
            } else {
                token != tokens.end || tag != path[0] + 1
            };
        }
        let losses = network.losses(&batch, &mut Dropout { rate: 0.0, random: random(0, "", 0) });
        let expected = (-losses.narrow(0, post, 1).into_scalar::<f32>()).exp();
        assert!((span.score().unwrap() - expected).abs() < 1e-4, "{span:?} should have {expected} under\n{recipe}");
    }
    found.concat().len()
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one() {
    let (data, mut recipe) = (data(true), Recipe::load(Recipe::DEFAULT).unwrap());
    ["model.hidden=[8]", "training.batch_size=1", "training.epochs=4"]
        .iter()
        .for_each(|setting| recipe.set(&setting.parse().unwrap()).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let (checkpoint, saved) = (folder.path().join("checkpoint"), folder.path().join("model"));
    let bytes = |run: Run<'_>, stop_at| {
        let stop = AtomicBool::new(false);
        let watch = |event| {
            stop.store(matches!(event, Event::Step { epoch, done, .. } if (epoch, done) == stop_at), Ordering::Relaxed)
        };
        let model = run.train(NonZeroUsize::MIN, &checkpoint, &stop, watch).unwrap().model?;
        model.save(&saved).unwrap();
        std::fs::read(&saved).ok()
    };
    let unbroken = bytes(Run::new(&recipe, &data, 1), (0, 0));
    for stop_at in [(1, 1), (3, 2)] {
        assert!(bytes(Run::new(&recipe, &data, 1), stop_at) != unbroken);
        assert!(Run::new(&recipe, &data, 2).resume(&checkpoint).is_err());
        let mut run = Run::new(&recipe, &data, 1);
        assert_eq!(run.resume(&checkpoint).unwrap(), stop_at.0 - 1);
        assert!(bytes(run, (0, 0)) == unbroken);
    }
}
