//! Cross-validation.

use anyhow::{Result, ensure};
use jerga::Tagger;
use jerga_corpus::score::{Score, TagSchemes};
use jerga_corpus::{Document, count};
use jerga_train::{Data, Recipe};

use crate::Status;
use crate::scores::Report;
use crate::terminal::{self, percent};
use crate::training::Training;

/// Prints the scores of all the training posts, each tagged by a model that did not see it.
pub(crate) fn cross_validate(
    training: &Training,
    recipe: &Recipe,
    data: &Data,
    folds: usize,
    json: bool,
) -> Result<Status> {
    let named = data.train.iter().filter(|post| !post.spans().is_empty()).count();
    ensure!(
        named >= folds,
        "--folds {folds} needs as many posts with entities, and TRAIN has {}",
        count(named, "post")
    );
    let (folder, mut gold, mut predicted, mut each) = (tempfile::tempdir()?, Vec::new(), Vec::new(), Vec::new());
    for fold in 0..folds {
        terminal::note(format_args!("fold {} of {folds}", fold + 1));
        let (mut data, posts) = data.fold(fold, folds);
        let outcome = training.train(training.start(recipe, &mut data)?, &folder.path().join("fold.resume"))?;
        let Some(model) = outcome.model.filter(|_| outcome.finished) else { return Ok(Status::Interrupted) };
        let found = Tagger::from_model(model).with_threads(training.threads.get()).tag_documents(&posts);
        let tagged: Vec<Document> =
            posts.iter().cloned().zip(found).map(|(post, spans)| post.with_spans(spans)).collect();
        let f1 = Score::new(&posts, &tagged, TagSchemes::default()).total().f1();
        terminal::note(format_args!("fold {} of {folds}: F1 {}", fold + 1, percent(f1)));
        each.push(f1);
        gold.extend(posts);
        predicted.extend(tagged);
    }
    Report { folds: each, ..Report::new(&gold, &predicted, TagSchemes::default()) }.print(json)?;
    Ok(Status::Done)
}
