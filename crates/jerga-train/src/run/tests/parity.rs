//! Holds the forward passes together: training's and tagging's, and the CPU's and a GPU's.

use jerga_kernels::Precision;

use super::*;

/// Calls `check` with the [`score_gaps`] of every built-in recipe in several variants.
fn for_each_network(precision: Precision, mut check: impl FnMut(&Recipe, Vec<f32>)) {
    let variants: [&[&str]; 5] = [
        &[],
        &["model.crf=unigram", "model.hidden=[5]", "model.encoder.pooling=first"],
        &["model.capitals_size=0", "model.hidden=[4,7,3,5]", "model.words.norm=0"],
        &["model.char_lstm.hidden=0", "model.capitals_size=0"],
        &["model.char_cnn.filters=3", "model.char_cnn.max_length=2", "model.tags=bioes", "model.combiner=attention"],
    ];
    for name in Recipe::built_in() {
        let partly_tuned: &[&str] = &["training.encoder.tuned_layers=1"];
        for settings in variants.into_iter().chain((name == "finetune").then_some(partly_tuned)) {
            for with_vectors in [true, false] {
                let recipe = recipe(name, settings);
                let gaps = score_gaps(&recipe, &prepared(&recipe, data(with_vectors)), precision);
                assert!(!gaps.is_empty(), "{recipe:?}");
                check(&recipe, gaps);
            }
        }
    }
}

/// An entity's score is the probability of the paths that have it, which training's loss gives too.
#[test]
fn in_f32_training_and_tagging_give_each_entity_the_same_probability() {
    for_each_network(Precision::F32, |recipe, gaps| {
        // Tagging has an encoder's states in int8. So does training, unless it fine-tunes the encoder.
        let tolerance = if recipe.tunes_encoder() { 0.03 } else { 1e-4 };
        assert!(gaps.iter().all(|&gap| gap < tolerance), "{gaps:?} {recipe:?}");
    });
}

#[test]
fn int8_moves_a_score_by_about_one_percent() {
    let mut all = Vec::new();
    for_each_network(Precision::Int8, |recipe, gaps| {
        assert!(gaps.iter().all(|&gap| gap < 0.2), "{gaps:?} {recipe:?}");
        all.extend(gaps);
    });
    let mean = all.iter().sum::<f32>() / all.len() as f32;
    assert!(mean < 0.015, "{mean}");
}

/// For each entity that tagging finds, how far the logarithm of its score is from training's.
fn score_gaps(recipe: &Recipe, data: &TrainingData, precision: Precision) -> Vec<f32> {
    let mut run = start(recipe, data, 3);
    // Through a file, so that saving and loading are held to the same standard.
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    perturb(&mut run).save(&file).unwrap();
    let predictor = Predictor::with_precision(Model::load(&file).unwrap(), precision);
    let tags = &run.setup.networks[0].tags;
    let mut gaps = Vec::new();
    for (post, spans) in predictor.tag_documents(&data.train).into_iter().enumerate() {
        for span in spans {
            let tokens = span.tokens(&data.train[post].tokenize());
            let path = tags.encode(span.label(), tokens.len()).unwrap();
            let mut allowed = [0, 1, 2].map(|post| run.setup.streams[0].corpus.examples.allowed_tags(post, tags));
            for (token, row) in allowed[post].chunks_mut(tags.count()).enumerate() {
                for (tag, allowed) in row.iter_mut().enumerate() {
                    let fits = if tokens.contains(&token) {
                        tag == path[token - tokens.start]
                    } else {
                        token != tokens.end || Some(tag) != tags.continuation(span.label())
                    };
                    *allowed = if fits { 0.0 } else { FORBIDDEN };
                }
            }
            gaps.push((span.score().unwrap().ln() + losses(&run, &[0, 1, 2], &allowed, 0.0)[post]).abs());
        }
    }
    gaps
}

/// How far the states that a graph on `device` gives are from tagging's, in steps of their bytes.
fn states_gap(precision: &str, device: &Device) -> i32 {
    let recipe = recipe("accurate", &[&format!("training.encoder.precision={precision}")]);
    let saved = tiny::SAVED.map(|name| prepared_with(|folder| tiny::write_saved(folder, name), &recipe, data(false)));
    let all = saved.into_iter().chain([prepared(&recipe, data(false))]);
    all.map(|data| encoder_gap(&data.encoder.unwrap(), &recipe, device)).max().unwrap()
}

fn encoder_gap(encoder: &jerga_model::Encoder, recipe: &Recipe, device: &Device) -> i32 {
    let selection = recipe.model.sources.encoder.layers();
    let posts = [vec!["vamos", "a", "Nueva", "York"], vec!["Messi"]];
    let weights = transformer::top_layers(encoder.transformer(), usize::MAX, device);
    let found = transformer::states_on_device(encoder.transformer(), &weights, selection, &posts);
    let expected = encoder.transformer().states(&posts, selection);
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
    let (gpu, name) = Device::gpu().unwrap();
    assert!(states_gap("f32", &gpu) <= 1 && states_gap("int8", &gpu) <= 4);
    for (recipe_name, with_vectors) in Recipe::built_in().flat_map(|recipe| [(recipe, true), (recipe, false)]) {
        let recipe = recipe(recipe_name, &["training.decay=false"]);
        let data = prepared(&recipe, data(with_vectors));
        let [(expected, expected_gain), (found, found_gain)] = [&Device::default(), &gpu].map(|device| {
            let mut run = Run::new(&recipe, &data, 1, device);
            let before = run.forward_and_backward(&whole_corpus(), &mut Dropout::none());
            run.take_steps(&[whole_corpus()], &Monitor::silent()).unwrap();
            let gain = before.loss - run.forward_and_backward(&whole_corpus(), &mut Dropout::none()).loss;
            (before, gain)
        });
        let gap = |(parameter, gradient): (&Parameter, &burn_tensor::Tensor<2>)| {
            largest(&(gpu.take(gradient.clone()) - found.gradients[0][parameter].clone())) / largest(gradient).max(1e-4)
        };
        let worst = expected.gradients[0].iter().map(gap).fold(0.0, f32::max);
        let [loss, gain] = [found.loss / expected.loss, found_gain / expected_gain].map(|ratio| (ratio - 1.0).abs());
        println!(
            "{recipe_name} on {name}: loss off by {loss:.0e}, gradients by {worst:.0e}, a step's gain by {gain:.0e}"
        );
        assert!(loss < 1e-3 && worst < 0.02 && gain < 0.02);
    }
}
