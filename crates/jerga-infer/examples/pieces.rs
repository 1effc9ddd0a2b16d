//! Prints the word pieces that a model's encoder reads for a file of posts, a sequence a line, so that a benchmark can give
//! a peer the same ones: `pieces MODEL POSTS`.

use std::error::Error;
use std::path::Path;

use jerga_encoder::Batch;
use jerga_infer::{Post, Predictor};
use jerga_model::Model;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, posts] = &Vec::from_iter(std::env::args())[..] else { return Err("expected MODEL POSTS".into()) };
    let predictor = Predictor::new(Model::load(Path::new(model))?);
    let featurizer = predictor.model().first().featurizer();
    let encoder = featurizer.encoder.as_ref().ok_or("the model has no encoder")?;
    for text in std::fs::read_to_string(posts)?.lines() {
        let words = predictor.read(Post { text, tokens: None });
        let batch =
            Batch::of_selection(encoder.transformer(), &[words.all()], featurizer.description.sources.encoder.layers());
        batch.sequences.iter().for_each(|pieces| println!("{pieces:?}"));
    }
    Ok(())
}
