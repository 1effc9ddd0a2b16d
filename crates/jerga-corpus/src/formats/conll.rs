//! A token a line, in columns: CoNLL, CoNLL-U and CALCS.

use std::io::{self, Write};

use super::{Format, InputFormat, Open, OutputFormat};
use crate::read::detect::Head;
use crate::read::table::{self, Style};
use crate::write::{Output, PostWriter, WriteError, field_text};
use crate::{Document, Error};

pub(super) const FORMAT: Format = Format { inputs: &[INPUT], outputs: &[OUTPUT] };

/// A file with one of these endings is read as columns unless it looks like another format.
pub(crate) const EXTENSIONS: &[&str] =
    &["conll", "conllu", "conllup", "iob", "iob1", "iob2", "bio", "bioes", "bilou", "bmes"];

const ALIASES: &[&str] = &["conllu", "calcs"];

pub(crate) const INPUT: InputFormat = InputFormat {
    aliases: ALIASES,
    resembles,
    ..InputFormat::new(
        "conll",
        "A token a line, in columns: CoNLL, CoNLL-U, CALCS.",
        Open::Text(|text, context| table::open(text, Style::Columns, context)),
    )
};

const OUTPUT: OutputFormat = OutputFormat {
    aliases: ALIASES,
    extensions: &["conll"],
    error_record: Some(error_comment),
    ..OutputFormat::new("conll", "`token TAB tag`, with a blank line after each post.", || Box::new(Conll))
};

fn resembles(head: &Head<'_>) -> bool {
    head.options.field.is_none() && head.has_tags_after(&['\t', ' ']) && !table::has_header(head.text, head.options)
}

pub(super) fn error_comment(out: &mut dyn Write, error: &Error, _hint: Option<&str>) -> io::Result<()> {
    writeln!(out, "# error = {}: {}\n", error.place, error.message.replace(char::is_control, " "))
}

struct Conll;

impl PostWriter for Conll {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        let tags = output.row_tags(&mut document)?;
        if tags.is_empty() {
            return Ok(());
        }
        if output.options.comments {
            let number = || (output.posts + 1).to_string();
            let id = document.fields.get("id").map_or_else(number, |id| field_text(id));
            for (key, value) in [("id", &id), ("text", &document.text)] {
                writeln!(output.out, "# {key} = {}", value.replace(['\t', '\r', '\n'], " "))?;
            }
        }
        for (word, tag) in output.row_words(&document).iter().zip(tags) {
            writeln!(output.out, "{word}\t{tag}")?;
        }
        Ok(writeln!(output.out)?)
    }
}
