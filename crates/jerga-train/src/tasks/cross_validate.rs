//! Cross-validation.

use jerga_corpus::Document;
use jerga_corpus::score::{Report, Score, TagSchemes};
use jerga_infer::Predictor;

use crate::data::TrainingData;
use crate::data::split::{self, Split};
use crate::{Error, Evaluation, Event, Trainer};

impl Trainer<'_> {
    /// Scores every training post once, with a model that never saw it. The folds are the same for every seed and recipe.
    pub fn cross_validate(&self, folds: usize) -> Result<Evaluation, Error> {
        let config = self.runner.config;
        let monitor = self.runner.monitor;
        let posts = split::count_with_entities(&self.inputs.gold);
        if folds < 2 {
            return Err(Error::TooFewFolds(folds));
        }
        if posts < folds {
            return Err(Error::TooFewPostsForFolds { folds, posts });
        }
        let mut gold = Vec::new();
        let mut predicted = Vec::new();
        let mut fold_scores = Vec::new();
        for fold in 1..=folds {
            monitor.send(Event::FoldStarted { fold, folds });
            let Split { train, held_out: test } = split::fold(self.inputs.gold.clone(), fold - 1, folds);
            let mut data = self.data_with(train)?;
            let model = self.runner.train_in_memory(self.runner.start(&self.recipe, &mut data)?)?;
            let found = data.predictions(&Predictor::new(model).with_threads(config.threads), &test);
            let tagged: Vec<Document> =
                test.iter().cloned().zip(found).map(|(post, spans)| post.with_spans(spans)).collect();
            let f1 = Score::new(&test, &tagged, TagSchemes::default()).total().f1();
            monitor.send(Event::FoldScored { fold, folds, f1 });
            fold_scores.push(f1);
            gold.extend(test);
            predicted.extend(tagged);
        }
        let report = Report { folds: fold_scores, ..Report::new(&gold, &predicted, TagSchemes::default()) };
        Ok(Evaluation { report, file: self.inputs.file.clone(), gold, predicted })
    }

    /// The data of a run that has only these training `posts`. Any dev set is held out of them.
    fn data_with(&self, posts: Vec<Document>) -> Result<TrainingData, Error> {
        let config = self.runner.config;
        let Split { train, held_out } = split::hold_out(posts, config.held_out(&self.recipe), &self.inputs.file)?;
        let mut data = self.inputs.data.clone();
        data.train = data.with_inherited_entities(train, config.threads);
        if config.dev.is_none() {
            data.dev = held_out;
        }
        Ok(data)
    }
}
