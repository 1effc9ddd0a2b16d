//! What a run learns, shares, inherits and resumes.

use jerga::Tagger;
use jerga_model::sources::char_cnn::{CASING, CHARS};

use super::*;
use crate::CancelToken;
use crate::data::Distilled;

#[test]
fn a_student_that_is_its_teacher_has_no_gradient_and_any_other_has_a_higher_loss() {
    for crf in ["model.crf=unigram", "model.crf=bigram"] {
        let recipe = recipe("blstm-cnn", &[crf]);
        let mut data = data(true);
        let teacher = perturb(&mut start(&recipe, &data, 1));
        let posts = std::mem::take(&mut data.train);
        let soft_labels =
            with_preprocessor(|preprocessor| preprocessor.label_with_teacher(&teacher, &posts)).unwrap().into();
        data.distilled = Some(Distilled { posts, soft_labels, labels: teacher.first().tags().labels().to_vec() });
        let mut student = start(&recipe, &data, 1);
        let measure = |run: &Run<'_>| {
            let StepResult { loss, gradients } = run.forward_and_backward(&whole_corpus(), &mut Dropout::none());
            (loss, gradients[0].values().map(largest).fold(0.0, f32::max))
        };
        let (other_loss, other_gradient) = measure(&student);
        perturb(&mut student);
        let (loss, gradient) = measure(&student);
        assert!(gradient < other_gradient / 20.0 && other_gradient > 0.02, "{gradient} {other_gradient}");
        assert!(other_loss > loss && loss > 0.0, "{loss} {other_loss}");
    }
}

#[test]
fn a_miss_cost_weighs_the_paths_that_leave_a_name_outside() {
    let recipe = recipe("blstm-cnn", &[]);
    let data = data(true);
    let run = start(&recipe, &data, 1);
    let tags = &run.setup.networks[0].tags;
    let odds = |allowed: Vec<f32>, cost| losses(&run, &[1], &[allowed], cost)[0].exp();
    let outside = 1.0 / odds((0..tags.count()).map(|tag| if tag == 0 { 0.0 } else { FORBIDDEN }).collect(), 0.0);
    let [plain, costly] =
        [0.0, 3f32.ln()].map(|cost| odds(run.setup.streams[0].corpus.examples.allowed_tags(1, tags), cost));
    assert!((costly / plain - (1.0 + 2.0 * outside)).abs() < 1e-4);
}

#[test]
fn a_step_on_a_source_moves_only_the_weights_that_the_recipe_shares() {
    let data =
        TrainingData { sources: vec![read(OTHERS)], source_tables: data(true).tables.split_off(1), ..data(true) };
    for share in ["characters", "encoder"] {
        let recipe = recipe("blstm-cnn", &[&format!("training.source.share={share}")]);
        let mut run = start(&recipe, &data, 1);
        let before = run.setup.member_weights().remove(0);
        run.take_steps(&[Step { corpus: 1, examples: vec![0, 1] }], &Monitor::silent()).unwrap();
        for (parameter, after) in &run.setup.member_weights()[0] {
            let is_cnn = [CHARS, CASING].iter().any(|cnn| [cnn.embedding, cnn.filters, cnn.bias].contains(parameter));
            let is_crf = [Parameter::Scores, Parameter::Transitions].contains(parameter);
            let has_moved = Values::of(after).data() != Values::of(&before[parameter]).data();
            assert_eq!(has_moved, is_cnn || share == "encoder" && !is_crf, "{parameter} under {share}");
        }
        assert!(present_model(&run).labels().into_iter().eq(data.labels()));
    }
}

#[test]
fn partial_fine_tuning_changes_only_the_top_layers() {
    for tuned_layers in 1..=3 {
        let recipe = recipe("finetune", &[&format!("training.encoder.tuned_layers={tuned_layers}")]);
        let data = prepared(&recipe, data(false));
        let mut run = start(&recipe, &data, 1);
        run.take_steps(&[whole_corpus()], &Monitor::silent()).unwrap();
        let model = present_model(&run);
        let [before, after] = [&data.encoder, &model.first().featurizer().encoder]
            .map(|encoder| &encoder.as_ref().unwrap().transformer().weights().tensors);
        for (name, tensor) in before {
            let is_tuned = (3 - tuned_layers..3).any(|layer| name.starts_with(&format!("layers.{layer}.")));
            let has_changed = tensor.bytes() != after[name].bytes();
            assert_eq!(has_changed, is_tuned && !name.ends_with(".standard"), "{name} of {tuned_layers}");
        }
    }
}

#[test]
fn a_continued_run_starts_as_the_old_model_but_for_its_new_tags() {
    for name in Recipe::built_in() {
        let recipe = recipe(name, &["training.min_count=1"]);
        let old = perturb(&mut start(&recipe, &prepared(&recipe, data(false)), 1));
        let mut data = TrainingData { train: read(OTHERS), ..TrainingData::default() };
        data.continue_from(old.first().clone(), NonZeroUsize::MIN);
        assert_eq!(data.inherited.len(), 2);
        assert!(data.train.iter().all(|post| post.spans().iter().any(|span| &**span.label() == "CITY")));
        let mut run = start(&recipe, &data, 2);
        let count = run.setup.networks[0].tags.count();
        let transitions = &mut run.setup.optimizer.parameters.get_mut(&TRANSITIONS).unwrap().weights;
        Values::edit([transitions], |[all]| {
            all.chunks_mut(count).for_each(|row| row[old.first().tags().count()..].fill(-1e3))
        });
        let [before, after] = [old, present_model(&run)]
            .map(|model| Tagger::from(Predictor::new(model)).tag("voy a Roma ñoño con Messi en Nueva York"));
        assert!(!before.is_empty() && before.len() == after.len(), "{name}");
        for (before, after) in before.iter().zip(&after) {
            assert!(before.label() == after.label() && (before.score() - after.score()).abs() < 1e-4, "{name}");
        }
    }
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one() {
    let data = TrainingData { sources: vec![read(OTHERS)], partial: read(POSTS), ..data(true) };
    let settings =
        ["training.batch_size=1", "training.epochs=4", "training.per_type=true", "training.partial.way=pretrain"];
    let recipe = recipe("embedding-attention", &settings);
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("model");
    // The model's fingerprint, unless the run is stopped at that step of that epoch.
    let finish = |run: Run<'_>, stop_at| {
        let token = CancelToken::default();
        let monitor = Monitor::new(|event| {
            if matches!(event, Event::Progress(Progress { task: Task::Epoch(epoch), done, .. }) if (*epoch, *done) == stop_at)
            {
                token.cancel();
            }
        });
        let mut checkpoint = Checkpoint::find(&run, &output);
        match run.train(NonZeroUsize::MIN, Some(&mut checkpoint), &monitor.with_cancel_token(token.clone())).unwrap() {
            Outcome::Finished(model) => std::fs::remove_file(checkpoint.path()).map(|()| model.fingerprint()).ok(),
            Outcome::Cancelled(_) => None,
        }
    };
    let unbroken = finish(start(&recipe, &data, 1), (0, 0)).unwrap();
    for (epoch, step) in [(1, 1), (3, 2)] {
        assert_eq!(finish(start(&recipe, &data, 1), (epoch, step)), None);
        assert!(!Checkpoint::find(&start(&recipe, &data, 2), &output).exists());
        let mut run = start(&recipe, &data, 1);
        assert_eq!(Checkpoint::find(&run, &output).restore(&mut run).unwrap(), epoch - 1);
        assert_eq!(finish(run, (0, 0)), Some(unbroken));
    }
}
