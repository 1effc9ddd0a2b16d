//! Prints a vector file as text: a word and its values on each line.

struct Printer;

impl jerga_vectors::Sink for Printer {
    fn wants(&mut self, _: usize, _: &str) -> bool {
        true
    }

    fn take(&mut self, word: &str, vector: &[f32]) {
        println!("{word}\t{vector:?}");
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("expected the path of a vector file")?;
    jerga_vectors::read(path.as_ref(), &mut Printer)?;
    Ok(())
}
