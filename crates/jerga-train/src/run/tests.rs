//! Holds the two forward passes together, and checks what a run shares, inherits and resumes.

use jerga::internal::{Cnn, Gazetteer, Part, VectorTableBuilder};
use jerga_corpus::Place;
use jerga_corpus::read::{Lists, Name, Options, Reader};
use jerga_kernels::crf::FORBIDDEN;
use rand::RngExt;

use super::*;
use crate::{Cache, Workshop};

#[path = "../../../jerga-encoder/tests/tiny/mod.rs"]
mod tiny;

const POSTS: &str =
    "vamos O\na O\nNueva B-LOC\nYork I-LOC\n@ana O\n\nMessi B-PER\n\nlol O\nMESSI B-PER\nen O\nLima B-LOC\n9:30 O\n";

const OTHERS: &str = "voy O\na O\nRoma B-CITY\n\nen O\nLima B-CITY\nñoño O\n";

fn read(posts: &'static str) -> Vec<Document> {
    Reader::new(posts.as_bytes(), "posts.conll", &Options::default()).unwrap().read_all().unwrap().0
}

fn recipe(name: &str, settings: &[&str]) -> Recipe {
    let mut recipe = Recipe::load(name).unwrap();
    let layers = (recipe.model.encoder.depth() > 0).then_some("model.encoder.layers=[[1],[2,3]]");
    let small = ["model.hidden=[6,9]", "training.encoder.precision=f32", "training.encoder.tuned_layers=0"];
    let small = &small[..if name == "finetune" { 2 } else { 3 }];
    small.iter().chain(&layers).chain(settings).for_each(|setting| recipe.set(&setting.parse().unwrap()).unwrap());
    recipe
}

fn workshop(folder: &Path) -> Workshop {
    Workshop { cache: Cache::new(Some(folder.into()), 0), threads: NonZeroUsize::MIN, device: Device::default() }
}

/// `data`, with what `recipe` takes from a tiny transformer.
fn equipped(recipe: &Recipe, mut data: Data) -> Data {
    let (folder, mut recipe) = (tempfile::tempdir().unwrap(), recipe.clone());
    tiny::write(folder.path(), "xlm-roberta");
    recipe.training.encoder.name = folder.path().display().to_string();
    workshop(folder.path()).equip(&mut data, &recipe, &mut |_| ()).unwrap();
    data
}

fn start<'a>(recipe: &'a Recipe, data: &'a Data, seed: u64) -> Run<'a> {
    Run::new(recipe, data, seed, &Device::default())
}

fn largest(matrix: &burn_tensor::Tensor<2>) -> f32 {
    Values::of(matrix).data().iter().fold(0.0, |most, value| most.max(value.abs()))
}

/// With vectors, there is a name list too.
fn data(with_vectors: bool) -> Data {
    let name = |text: &str| Name {
        text: text.into(),
        label: "city".parse().unwrap(),
        is_explicit: true,
        place: Place::default(),
    };
    let gazetteer = with_vectors.then(|| Gazetteer::new(&Lists(vec![name("Nueva York"), name("Lima")])));
    let table = |(name, words): (&str, [&str; 3])| {
        let mut table = VectorTableBuilder::default();
        (1..)
            .zip(words)
            .for_each(|(number, word)| table.add(word, &[1.0, 2.0, 3.0].map(|at: f32| (at * number as f32).sin())));
        table.finish(name.to_owned(), 3)
    };
    let tables = [("en", ["york", "lol", "a"]), ("es", ["a", "Messi", "vamos"])].map(table);
    let tables = if with_vectors { tables.into() } else { Vec::new() };
    Data { dev: read(POSTS), train: read(POSTS), tables, gazetteer, ..Data::default() }
}

/// Moves every weight off its start, and leans away from `O`, so that there are entities.
fn shake(run: &mut Run<'_>) -> Model {
    let (slots, mut noise) = (&mut run.setup.optimizer.slots, random(3, "noise", 0));
    for slot in slots.values_mut() {
        Values::edit([&mut slot.weights], |[all]| all.iter_mut().for_each(|one| *one += noise.random_range(-0.5..0.5)));
    }
    Values::edit([&mut slots.get_mut(&(0, Part::Transitions)).unwrap().weights], |[weights]| weights[0] -= 2.0);
    run.model(&run.members(), &Provenance::default())
}

/// An entity's score is the probability of the paths that have it, which training's loss gives too.
#[test]
fn training_and_tagging_give_each_entity_the_same_probability() {
    let variants: [&[&str]; 5] = [
        &[],
        &["model.crf=unigram", "model.hidden=[5]", "model.encoder.pooling=first"],
        &["model.capitals_size=0", "model.hidden=[4,7,3,5]", "model.words.norm=0"],
        &["model.char_lstm.hidden=0", "model.capitals_size=0"],
        &["model.char_cnn.filters=3", "model.char_cnn.max_length=2", "model.tags=bioes", "model.combiner=attention"],
    ];
    // Tagging rounds weights and states to bytes, which moves a score by under 1% of itself as a rule.
    let mut all = Vec::new();
    for (name, _) in Recipe::built_in() {
        for (settings, with_vectors) in variants.iter().flat_map(|settings| [(settings, true), (settings, false)]) {
            let recipe = recipe(name, settings);
            let gaps = score_gaps(&recipe, &equipped(&recipe, data(with_vectors)));
            assert!(!gaps.is_empty() && gaps.iter().all(|&gap| gap < 0.2), "{name} {settings:?}: {gaps:?}");
            all.extend(gaps);
        }
    }
    let mean = all.iter().sum::<f32>() / all.len() as f32;
    assert!(mean < 0.015, "{mean}");
}

/// For each entity that the tagger finds, how far the logarithm of its score is from training's.
fn score_gaps(recipe: &Recipe, data: &Data) -> Vec<f32> {
    let mut run = start(recipe, data, 3);
    // Through a file, so that saving and loading are held to the same standard.
    let folder = tempfile::tempdir().unwrap();
    shake(&mut run).save(&folder.path().join("m")).unwrap();
    let found = Tagger::load(folder.path().join("m")).unwrap().tag_documents(&data.train);
    let (corpus, tags) = (&run.setup.corpora[0], &run.setup.nets[0].tags);
    let network = Network::new(&corpus.featurizer, tags, &run.members()[0]);
    let (batch, mut gaps) = (corpus.examples.batch(&[0, 1, 2], &corpus.featurizer), Vec::new());
    for (post, span) in found.iter().enumerate().flat_map(|(post, spans)| spans.iter().map(move |span| (post, span))) {
        let tokens = span.tokens(&data.train[post].tokenize());
        let path = tags.encode(span.label(), tokens.len()).unwrap();
        let mut allowed = [0, 1, 2].map(|post| corpus.examples.allowed(post, tags));
        for (at, allowed) in allowed[post].iter_mut().enumerate() {
            let (token, tag) = (at / tags.count(), at % tags.count());
            let fits = if tokens.contains(&token) {
                tag == path[token - tokens.start]
            } else {
                token != tokens.end || Some(tag) != tags.extension(&path)
            };
            *allowed = if fits { 0.0 } else { FORBIDDEN };
        }
        let losses = network.losses(&batch, &allowed, 0.0, &mut Dropout::none());
        gaps.push((span.score().unwrap().ln() + losses.narrow(0, post, 1).into_scalar::<f32>()).abs());
    }
    gaps
}

/// How far the states that a graph on `device` gives are from the tagger's, in steps of their bytes.
fn states_gap(precision: &str, device: &Device) -> i32 {
    let recipe = recipe("accurate", &[&format!("training.encoder.precision={precision}")]);
    let (encoder, reading) = (equipped(&recipe, data(false)).encoder.unwrap(), &recipe.model.encoder);
    let (posts, weights) =
        ([vec!["vamos", "a", "Nueva", "York"], vec!["Messi"]], finetune::weights(&encoder, 9, device));
    let found = finetune::frozen_states((&encoder, reading), &weights, &posts);
    let expected = encoder.transformer().states(&posts, reading);
    assert_eq!(found.len(), expected.len());
    found.into_iter().zip(expected).map(|(a, b)| (i32::from(a as i8) - i32::from(b as i8)).abs()).max().unwrap()
}

#[test]
fn a_graph_gives_a_frozen_encoders_states() {
    let gaps = ["f32", "int8"].map(|precision| states_gap(precision, &Device::default()));
    assert!(gaps[0] <= 1 && gaps[1] <= 4, "{gaps:?}");
}

/// CUDA's products may keep only ten bits of their inputs, which sets the tolerance.
#[test]
#[ignore = "needs a GPU, and the feature cuda or wgpu"]
fn a_gpu_has_the_cpus_states_losses_gradients_and_steps() {
    let ((gpu, name), step) = (Device::gpu().unwrap(), [Step { corpus: 0, posts: vec![0, 1, 2] }]);
    assert!(states_gap("f32", &gpu) <= 1 && states_gap("int8", &gpu) <= 4);
    for ((recipe_name, _), with_vectors) in Recipe::built_in().flat_map(|recipe| [(recipe, true), (recipe, false)]) {
        let recipe = recipe(recipe_name, &["training.decay=false"]);
        let data = equipped(&recipe, data(with_vectors));
        let [expected, found] = [&Device::default(), &gpu].map(|device| {
            let mut run = Run::new(&recipe, &data, 1, device);
            let (before, mut gradients) = run.gradients(&step[0], &mut Dropout::none());
            run.epoch(&step, &AtomicBool::new(false), &mut |_| ()).unwrap();
            (before, gradients.remove(0), before - run.gradients(&step[0], &mut Dropout::none()).0)
        });
        let gap = |(part, gradient): (&Part, &burn_tensor::Tensor<2>)| {
            largest(&(gpu.take(gradient.clone()) - found.1[part].clone())) / largest(gradient).max(1e-4)
        };
        let worst = expected.1.iter().map(gap).fold(0.0, f32::max);
        let [loss, gain] = [found.0 / expected.0, found.2 / expected.2].map(|ratio| (ratio - 1.0).abs());
        println!(
            "{recipe_name} on {name}: loss off by {loss:.0e}, gradients by {worst:.0e}, a step's gain by {gain:.0e}"
        );
        assert!(loss < 1e-3 && worst < 0.02 && gain < 0.02);
    }
}

#[test]
fn a_student_that_is_its_teacher_has_no_gradient_and_any_other_has_a_higher_loss() {
    for crf in ["model.crf=unigram", "model.crf=bigram"] {
        let (recipe, mut data) = (recipe("blstm-cnn", &[crf]), data(true));
        let teacher = shake(&mut start(&recipe, &data, 1));
        let posts = std::mem::take(&mut data.train);
        data.learn_from((&teacher, &Place::default()), posts).unwrap();
        workshop(Path::new("none")).teach(&mut data, &teacher, &mut |_| ());
        let mut student = start(&recipe, &data, 1);
        let measure = |run: &Run<'_>| {
            let (loss, gradients) = run.gradients(&Step { corpus: 0, posts: vec![0, 1, 2] }, &mut Dropout::none());
            (loss, gradients[0].values().map(largest).fold(0.0, f32::max))
        };
        let other = measure(&student);
        shake(&mut student);
        let same = measure(&student);
        assert!(same.1 < other.1 / 20.0 && other.1 > 0.02 && other.0 > same.0 && same.0 > 0.0, "{same:?} {other:?}");
    }
}

#[test]
fn a_miss_cost_weighs_the_paths_that_leave_a_name_outside() {
    let (recipe, data) = (recipe("blstm-cnn", &[]), data(true));
    let run = start(&recipe, &data, 1);
    let (corpus, tags) = (&run.setup.corpora[0], &run.setup.nets[0].tags);
    let (network, batch) =
        (Network::new(&corpus.featurizer, tags, &run.members()[0]), corpus.examples.batch(&[1], &corpus.featurizer));
    let odds = |allowed: Vec<f32>, cost| {
        network.losses(&batch, &[allowed], cost, &mut Dropout::none()).into_scalar::<f32>().exp()
    };
    let outside = 1.0 / odds((0..tags.count()).map(|tag| if tag == 0 { 0.0 } else { FORBIDDEN }).collect(), 0.0);
    let [plain, costly] = [0.0, 3f32.ln()].map(|cost| odds(corpus.examples.allowed(1, tags), cost));
    assert!((costly / plain - (1.0 + 2.0 * outside)).abs() < 1e-4);
}

#[test]
fn a_word_is_cut_into_its_longest_pieces_as_written_and_as_a_name() {
    let mut table = VectorTableBuilder::default();
    [(" l", 1.0), (" li", 2.0), (" Lima", 40.0), ("m", 4.0), ("ma", 8.0), ("mar", 16.0)]
        .into_iter()
        .for_each(|(piece, value)| table.add(piece, &[value]));
    let table = table.finish("pieces".into(), 1).of_pieces();
    let vector = |word| {
        let mut vector = [0.0; 17];
        table
            .look_up(word, &mut vector)
            .then(|| [vector[0], vector[1]].map(|value| (value * word.chars().count() as f32).round()))
    };
    assert_eq!(
        ["lima", "#LIMA", "l😂m", "😂"].map(vector),
        [Some([10.0, 40.0]), Some([0.0, 40.0]), Some([5.0, 4.0]), None]
    );
    let mut vector = vec![0.0; table.dimensions()];
    table.look_up("lima", &mut vector);
    assert!((2..17).filter(|&column| vector[column] > 0.0).eq([3, 6, 11, 14]), "two pieces, one, two, and so fewer");
}

#[test]
fn a_word_is_padded_on_both_sides_or_cut_and_unknown_words_share_a_vector() {
    let (recipe, data) = (recipe("blstm-cnn", &["model.char_cnn.max_length=5"]), data(true));
    let features = start(&recipe, &data, 1).setup.corpora[0].featurizer.extract(&["Ab", "a-1", "ABCDEfg"]);
    assert_eq!(features.padded[1], [5, 0, 1, 5, 5, 5, 1, 2, 3, 5, 0, 0, 0, 0, 0]);
    assert!(features.fixed[..6] == features.fixed[6..12] && features.fixed.iter().any(|value| value.abs() > 0.5));
}

#[test]
fn a_step_on_a_source_moves_only_the_weights_that_the_recipe_shares() {
    let data = Data { sources: vec![read(OTHERS)], source_tables: data(true).tables.split_off(1), ..data(true) };
    for share in ["characters", "encoder"] {
        let recipe = recipe("blstm-cnn", &[&format!("training.source.share={share}")]);
        let mut run = start(&recipe, &data, 1);
        let before = run.members().remove(0);
        run.epoch(&[Step { corpus: 1, posts: vec![0, 1] }], &AtomicBool::new(false), &mut |_| ()).unwrap();
        for (part, after) in &run.members()[0] {
            let is_cnn = Cnn::BOTH
                .iter()
                .any(|&cnn| [Part::CnnEmbedding(cnn), Part::CnnFilters(cnn), Part::CnnBias(cnn)].contains(part));
            let is_shared = is_cnn || share == "encoder" && ![Part::Scores, Part::Transitions].contains(part);
            assert_eq!(Values::of(after).data() != Values::of(&before[part]).data(), is_shared, "{part} under {share}");
        }
        assert_eq!(run.model(&run.members(), &Provenance::default()).labels(), data.labels());
    }
}

#[test]
fn a_continued_run_starts_as_the_old_model_but_for_its_new_tags() {
    for (name, _) in Recipe::built_in() {
        let recipe = recipe(name, &["training.min_count=1"]);
        let old = shake(&mut start(&recipe, &equipped(&recipe, data(false)), 1));
        let mut data = Data { train: read(OTHERS), ..Data::default() };
        assert_eq!(data.continue_from(old.members[0].clone(), &Place::default()).unwrap().len(), 2);
        assert!(data.train.iter().all(|post| post.spans().iter().any(|span| &**span.label() == "CITY")));
        let mut run = start(&recipe, &data, 2);
        let count = run.setup.nets[0].tags.count();
        let transitions = &mut run.setup.optimizer.slots.get_mut(&(0, Part::Transitions)).unwrap().weights;
        Values::edit([transitions], |[all]| {
            all.chunks_mut(count).for_each(|row| row[old.members[0].tags.count()..].fill(-1e3))
        });
        let [before, after] = [old, run.model(&run.members(), &Provenance::default())]
            .map(|model| Tagger::from_model(model).tag("voy a Roma ñoño con Messi en Nueva York"));
        assert!(!before.is_empty() && before.len() == after.len(), "{name}");
        for (before, after) in before.iter().zip(&after) {
            assert!(before.label() == after.label() && (before.score() - after.score()).abs() < 1e-4, "{name}");
        }
    }
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one() {
    let data = Data { sources: vec![read(OTHERS)], partial: read(POSTS), ..data(true) };
    let settings =
        ["training.batch_size=1", "training.epochs=4", "training.per_type=true", "training.partial.way=pretrain"];
    let recipe = recipe("embedding-attention", &settings);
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
    let unbroken = bytes(start(&recipe, &data, 1), (0, 0));
    for stop_at in [(1, 1), (3, 2)] {
        assert!(bytes(start(&recipe, &data, 1), stop_at) != unbroken);
        assert!(start(&recipe, &data, 2).resume(&checkpoint).is_err());
        let mut run = start(&recipe, &data, 1);
        assert_eq!(run.resume(&checkpoint).unwrap(), stop_at.0 - 1);
        assert!(bytes(run, (0, 0)) == unbroken);
    }
}
