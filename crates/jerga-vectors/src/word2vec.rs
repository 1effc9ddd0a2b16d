//! The formats that list each word before its vector: word2vec text (which fastText's `.vec` is),
//! GloVe (the same without a header) and word2vec binary.

use std::io::{BufRead, Cursor, Read};

use crate::{Fault, Intake, floats, read_until};

pub(crate) fn read(input: &mut dyn BufRead, intake: &mut Intake<'_>) -> Result<(), Fault> {
    let mut line = Vec::new();
    read_until(input, b'\n', &mut line)?;
    let first = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line).to_vec();
    let header: Option<Vec<usize>> = fields(&first).map(parse).collect();
    let Some(&[count, dimensions]) = header.as_deref() else {
        let dimensions = fields(&first).skip(1).filter_map(parse::<f32>).count();
        intake.set_dimensions(dimensions).map_err(|fault| fault.at(1))?;
        return read_text(&mut Cursor::new(first).chain(input), 1, intake);
    };
    intake.set_dimensions(dimensions).map_err(|fault| fault.at(1))?;

    // Text and binary files share the header; only in text do numerals follow the first word.
    let mut head = Vec::new();
    input.take(4 * dimensions as u64 + 1024).read_to_end(&mut head)?;
    let is_text = head.split(|&byte| byte == b'\n').next().is_some_and(|row| {
        let numbers: Vec<_> = fields(row).skip(1).collect();
        !numbers.is_empty()
            && numbers.concat().iter().all(|byte| b"0123456789.+-eE".contains(byte))
            && numbers.len() >= dimensions.min(2)
    });
    let mut input = Cursor::new(head).chain(input);
    if is_text {
        read_text(&mut input, 2, intake)?
    } else {
        read_binary(&mut input, intake)?
    }
    if intake.summary.words != count {
        return Err(Fault::new(format!(
            "the header promises {count} words, but the file holds {}",
            intake.summary.words
        )));
    }
    Ok(())
}

fn is_gap(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(is_gap).filter(|field| !field.is_empty())
}

fn parse<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field).ok()?.parse().ok()
}

fn read_text(input: &mut dyn BufRead, first_line: usize, intake: &mut Intake<'_>) -> Result<(), Fault> {
    let mut line = Vec::new();
    for number in first_line.. {
        if !read_until(input, b'\n', &mut line).map_err(|fault| fault.at(number))? {
            break;
        }
        read_row(&line, intake).map_err(|fault| fault.at(number))?;
    }
    Ok(())
}

fn read_row(line: &[u8], intake: &mut Intake<'_>) -> Result<(), Fault> {
    let dimensions = intake.summary.dimensions;
    let fields: Vec<&[u8]> = fields(line).collect();
    if fields.is_empty() {
        return Ok(());
    }
    // A few of GloVe's words hold spaces, as `. . .` does; none ends in a number.
    let (word, numbers) = fields.split_at(fields.len().saturating_sub(dimensions));
    if word.is_empty() || (word.len() > 1 && parse::<f32>(word[word.len() - 1]).is_some()) {
        return Err(Fault::new(format!("expected a word and {dimensions} numbers, found {} fields", fields.len())));
    }
    let word = word.join(&b' ');
    let Some(word) = intake.offer(&word) else { return Ok(()) };
    let number =
        |field: &&[u8]| parse(field).ok_or_else(|| Fault::new(format!("\"{}\" is not a number", field.escape_ascii())));
    let vector = numbers.iter().map(number).collect::<Result<Vec<f32>, _>>()?;
    intake.take(word, &vector)
}

fn read_binary(input: &mut dyn BufRead, intake: &mut Intake<'_>) -> Result<(), Fault> {
    let mut word = Vec::new();
    let mut bytes = vec![0; 4 * intake.summary.dimensions];
    while read_until(input, b' ', &mut word)? && word != b"\n" {
        input.read_exact(&mut bytes)?;
        // Some writers end each vector with a line feed, and some do not.
        if let Some(word) = intake.offer(word.trim_ascii()) {
            intake.take(word, &floats(&bytes).collect::<Vec<_>>())?;
        }
    }
    Ok(())
}
