//! Python's literals, as JSON values. Nothing is run.
//!
//! The grammar is our own because the crates for it read neither comments nor the arrays that NumPy prints.

use serde_json::Value;
use winnow::Parser;
use winnow::ascii::{multispace1, till_line_ending};
use winnow::combinator::{alt, opt, repeat};
use winnow::error::{EmptyError, ParserError};
use winnow::token::{any, one_of, take, take_while};

use super::json::MAX_DEPTH;

type Parsed<T> = Result<T, EmptyError>;

/// Where a literal is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    /// In a program, where strings that stand side by side are one.
    Source,
    /// As Python or NumPy printed it. NumPy puts no commas between items.
    Printed,
}

/// The literal at the start of `input`, which is moved past it. After a failure, `input` starts at the fault.
pub(crate) fn literal(input: &mut &str, syntax: Syntax) -> Option<Value> {
    value(input, syntax, 0).ok()
}

/// Skips white space and comments.
pub(crate) fn skip_space(input: &mut &str) {
    let _: Parsed<()> = repeat(0.., alt((multispace1.void(), ('#', till_line_ending).void()))).parse_next(input);
}

/// Takes `mark` if it is next.
fn skip(input: &mut &str, mark: char) -> bool {
    skip_space(input);
    input.strip_prefix(mark).inspect(|rest| *input = rest).is_some()
}

fn value(input: &mut &str, syntax: Syntax, depth: usize) -> Parsed<Value> {
    if depth > MAX_DEPTH {
        return Err(EmptyError);
    }
    let inner = |input: &mut &str| value(input, syntax, depth + 1);
    if skip(input, '[') {
        return items(input, ']', syntax, inner).map(Value::Array);
    }
    if skip(input, '(') {
        let start = *input;
        let mut all = items(input, ')', syntax, inner)?;
        let ends_in_comma = start[..start.len() - input.len() - 1].trim_end().ends_with(',');
        // Brackets around one string only group it.
        let is_group = syntax == Syntax::Source && !ends_in_comma && matches!(all[..], [Value::String(_)]);
        return Ok(if is_group { all.remove(0) } else { Value::Array(all) });
    }
    if skip(input, '{') {
        let entry = |input: &mut &str| {
            let key = inner(input)?;
            let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
            if skip(input, ':') { Ok((key, inner(input)?)) } else { Err(EmptyError) }
        };
        return Ok(items(input, '}', syntax, entry)?.into_iter().collect());
    }
    if let Some(mut text) = opt(string).parse_next(input)? {
        skip_space(input);
        while let Some(more) = opt(string.verify(|_: &String| syntax == Syntax::Source)).parse_next(input)? {
            text.push_str(&more);
            skip_space(input);
        }
        return Ok(text.into());
    }
    let start = *input;
    match take_while(1.., |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c)).parse_next(input)? {
        "None" | "nan" => Ok(Value::Null),
        "True" => Ok(true.into()),
        "False" => Ok(false.into()),
        // `array(['a'], dtype=object)`, `np.str_('a')` and `np.int64(3)`
        name if syntax == Syntax::Printed && (name == "array" || name.starts_with("np.")) && skip(input, '(') => {
            let wrapped = inner(input)?;
            (take_while(0.., |c| c != ')'), ')').value(wrapped).parse_next(input)
        }
        word => serde_json::from_str(word.trim_end_matches('.')).ok().filter(Value::is_number).ok_or_else(|| {
            *input = start;
            EmptyError
        }),
    }
}

/// What stands before `closing`.
fn items<T>(input: &mut &str, closing: char, syntax: Syntax, item: impl Fn(&mut &str) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut all = Vec::new();
    while !skip(input, closing) {
        all.push(item(input)?);
        if !skip(input, ',') && syntax == Syntax::Source && !input.starts_with(closing) {
            return Err(EmptyError);
        }
    }
    Ok(all)
}

fn string(input: &mut &str) -> Parsed<String> {
    let is_raw = matches!(opt(one_of(['r', 'R', 'u', 'U'])).parse_next(input)?, Some('r' | 'R'));
    let quote = alt(("'''", "\"\"\"", "'", "\"")).parse_next(input)?;
    let mut text = String::new();
    while opt(quote).parse_next(input)?.is_none() {
        match alt(("\r\n".value('\n'), any)).parse_next(input)? {
            '\n' if quote.len() == 1 => return Err(EmptyError),
            '\\' if is_raw => text.extend(['\\', any.parse_next(input)?]),
            '\\' => escape(input, &mut text)?,
            c => text.push(c),
        }
    }
    Ok(text)
}

fn hexadecimal<'a, E: ParserError<&'a str>>(digits: usize) -> impl Parser<&'a str, u32, E> {
    take(digits).verify_map(|digits| u32::from_str_radix(digits, 16).ok())
}

/// Adds to `text` what the characters after a backslash stand for.
fn escape(input: &mut &str, text: &mut String) -> Parsed<()> {
    let octal = take_while(1..=3, '0'..='7').verify_map(|digits| u32::from_str_radix(digits, 8).ok());
    if let Some(code) = opt(octal).parse_next(input)? {
        text.extend(char::from_u32(code));
        return Ok(());
    }
    let code = match alt(("\r\n".value('\n'), any)).parse_next(input)? {
        '\n' => return Ok(()),
        'x' => hexadecimal(2).parse_next(input)?,
        'U' => hexadecimal(8).parse_next(input)?,
        'u' => match hexadecimal(4).parse_next(input)? {
            // An emoji that was pasted from JSON is two escapes.
            high @ 0xd800..0xdc00 => {
                let (_, low) =
                    ("\\u", hexadecimal(4).verify(|low| (0xdc00..0xe000).contains(low))).parse_next(input)?;
                0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00)
            }
            code => code,
        },
        'N' => return Err(EmptyError),
        c @ ('\\' | '\'' | '"') => c.into(),
        c => match "abtnvfr".find(c) {
            Some(place) => 7 + place as u32,
            None => {
                text.push('\\');
                c.into()
            }
        },
    };
    text.push(char::from_u32(code).ok_or(EmptyError)?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn literals_have_the_values_that_python_gives_them() {
        let read = |mut text, syntax| literal(&mut text, syntax);
        let source = "[('a' \"b\", # note\n {'k': (1, -2.5, None)}), u'\\'\\x41\\n\\u00f1\\ud83d\\ude02\\d', r'\\n', '''x\ny''',]";
        let expected = json!([["ab", {"k": [1, -2.5, null]}], "'A\nñ😂\\d", "\\n", "x\ny"]);
        assert_eq!(read(source, Syntax::Source), Some(expected));
        let printed = "['a' \"'s\"\n np.str_('#') array([0, 1], dtype=int64) 2.]";
        assert_eq!(read(printed, Syntax::Printed), Some(json!(["a", "'s", "#", [0, 1], 2])));
        let deep = "(".repeat(100_000);
        for refused in ["[open('x')]", "[f'{a}']", "['a' + 'b']", "[1 2]", "['a", &deep] {
            assert_eq!(read(refused, Syntax::Source), None);
        }
        assert_eq!(read("['a' ... 'z']", Syntax::Printed), None);
    }
}
