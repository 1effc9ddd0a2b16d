//! spaCy's training examples in a Python file: `TRAIN_DATA = [("text", {"entities": [(0, 4, "LOC")]})]`.

use super::{Format, InputFormat, Open};
use crate::read::json::{Record, Records};
use crate::read::python::{self, Syntax};
use crate::read::text::Text;
use crate::read::{Context, PostReader};
use crate::{Error, Hint, Place, list, quote};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat {
        extensions: &["py"],
        resembles: |head| lists(head.text).next().is_some() && head.text.contains("entities"),
        ..InputFormat::new("python", "spaCy's `TRAIN_DATA`, as a Python literal. Nothing is run.", Open::Text(open))
    }],
    outputs: &[],
};

/// Each list of examples that starts a line or is assigned to a name: the name, and what follows its first bracket.
fn lists(source: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut code = source;
    python::skip_space(&mut code);
    let line_starts = source.match_indices('\n').map(|(at, _)| at + 1);
    let assigned = [0].into_iter().chain(line_starts).filter_map(|start| {
        let statement = source[start..].trim_start_matches([' ', '\t']);
        let name = &statement[..statement.find(|c: char| !c.is_alphanumeric() && c != '_')?];
        let line = statement[name.len()..].lines().next()?;
        let equals =
            line.find('=').filter(|&at| !name.is_empty() && (line[..at].trim().is_empty() || line.starts_with(':')))?;
        Some((name, statement[name.len() + equals + 1..].trim_start()))
    });
    [("", code)].into_iter().chain(assigned).filter_map(|(name, value)| {
        let items = value.strip_prefix('[')?;
        let mut rest = items;
        python::skip_space(&mut rest);
        rest = rest.strip_prefix(['(', '['])?;
        python::literal(&mut rest, Syntax::Source).filter(|text| text.is_string())?;
        rest = rest.strip_prefix(',')?;
        python::skip_space(&mut rest);
        rest.starts_with('{').then_some((name, items))
    })
}

/// The examples in `items`, a part of `source`.
fn records(source: &str, mut items: &str, file: &Place) -> Result<Vec<Record>, Error> {
    let mut line = 1;
    let mut counted = 0;
    let mut line_of = |rest: &str| {
        line += source[counted..source.len() - rest.len()].matches('\n').count();
        counted = source.len() - rest.len();
        line
    };
    let mut records = Vec::new();
    loop {
        python::skip_space(&mut items);
        if items.starts_with(']') {
            return Ok(records);
        }
        let first_line = line_of(items);
        let example = python::literal(&mut items, Syntax::Source);
        python::skip_space(&mut items);
        let Some(example) = example.filter(|_| items.starts_with([',', ']'])) else {
            let found = quote(items.lines().next().unwrap_or_default());
            let error =
                file.at(line_of(items)).error(format!("expected only strings, numbers and brackets, found {found}"));
            return Err(error.hint("jerga runs no code: have the program save its examples with json.dump").fatal());
        };
        items = items.strip_prefix(',').unwrap_or(items);
        records.push(Record::new(example.to_string(), first_line));
    }
}

fn open(text: Text, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    let source = text.whole()?;
    let file = &context.file;
    let mut found: Vec<_> = lists(&source).collect();
    let names = list(found.iter().map(|(name, _)| name));
    // Here the field is the name of the list.
    if let Some(chosen) = context.options.field.take() {
        found.retain(|(name, _)| *name == chosen.to_string());
    }
    match found[..] {
        [(_, items)] => Ok(Box::new(Records::new(records(&source, items, file)?.into_iter().map(Ok)))),
        _ if names.is_empty() => {
            let error = file.error(r#"this is code, with no list such as TRAIN_DATA = [("text", {"entities": […]})]"#);
            Err(error.hint(Hint::NameFormat).fatal())
        }
        _ => Err(file
            .error(format!("expected one list of examples; the file has {names}"))
            .hint(Hint::NameTextField)
            .fatal()),
    }
}
