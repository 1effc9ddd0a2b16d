//! Prints what a transformer makes of posts, for `bench/agreement.py`: a JSON record for each line of words in a
//! file, with its pieces, and their last states in f32 and in int8.

use std::error::Error;

use jerga_encoder::{Batch, Checkpoint, Files};
use jerga_hub::Unwatched;
use jerga_kernels::Precision;

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |place| std::env::args().nth(place).ok_or("give the transformer's folder and a file of posts");
    let posts = std::fs::read_to_string(argument(2)?)?;
    let exact = Checkpoint::open(Files::new(&argument(1)?, &Unwatched)?)?.transformer(usize::MAX)?;
    let quantized = exact.with_weights(exact.calibrated(Precision::Int8))?;
    for line in posts.lines() {
        let pieces = Batch::new(&exact, &[line.split(' ').collect()]).sequences;
        let [f32, int8] =
            [&exact, &quantized].map(|transformer| transformer.run(&pieces, exact.shape().layers, |_, _, _| ()));
        println!("{}", serde_json::json!({"pieces": pieces.concat(), "f32": f32, "int8": int8}));
    }
    Ok(())
}
