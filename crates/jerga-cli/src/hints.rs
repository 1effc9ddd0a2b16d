//! The flags that fix a library's errors and warnings. The libraries themselves name none.

use jerga_corpus::write::WriteError;
use jerga_corpus::{Hint, WarningKind};

/// The flag that chooses what is done about a kind of problem.
pub(crate) fn for_warning(kind: WarningKind) -> Option<String> {
    let flag = match kind {
        WarningKind::InvalidTags => "--invalid-tags keep|error",
        WarningKind::Guarded => "--apostrophes remove|keep",
        WarningKind::BlankToken => "--blank-tokens keep|skip|error",
        WarningKind::Unaccepted => "--unaccepted skip|keep|error",
        WarningKind::SeveralAnnotations => "--annotations first|last|error",
        WarningKind::Discontinuous => "--discontinuous split|join|skip|error",
        WarningKind::Duplicate | WarningKind::Overlap => "--overlaps longest|first|error",
        WarningKind::Padded | WarningKind::Misaligned => "--misaligned split|expand|skip|error",
        WarningKind::NoTokens | WarningKind::Respelled | WarningKind::NoColumn => "--to jsonl",
        WarningKind::RunTogether => "--scheme bio",
        WarningKind::NoLabels => "--tag-column or --labels",
        WarningKind::SeveralLists => "--tag-column NAME",
        WarningKind::TagAsLabel => "--map-labels B-PER=PER,O=O",
        WarningKind::OtherUnit => "--input-offsets utf16",
        WarningKind::Unbroken => "--post-column COLUMN",
        WarningKind::TextDiffers | WarningKind::Title | WarningKind::Overwritten => return None,
    };
    Some(format!("to choose otherwise, pass {flag}"))
}

/// `hint` in words.
pub(crate) fn wording(hint: &Hint) -> String {
    match hint {
        Hint::Advice(advice) => advice.clone(),
        Hint::ChangeRule(kind) => for_warning(*kind).unwrap_or_default(),
        Hint::NameTextField => "name the field that holds the text with --field".into(),
        Hint::NameTokenField => "name their field with --token-column".into(),
        Hint::NameLabelField => "name the field that holds the spans or tags with --tag-column".into(),
        Hint::NameTextOrTokenColumn => {
            "name or number the column of posts with --field, or that of tokens with --token-column".into()
        }
        Hint::NameTagColumn => "every token needs a tag; if the tag is in another column, pass --tag-column".into(),
        Hint::NameTagColumnOrListTags => {
            "name the column with --tag-column; if tags are numbers, list them with --labels".into()
        }
        Hint::ListTags => "list the tags that 0, 1, 2… stand for, as in --labels O,B-PER,I-PER".into(),
        Hint::NameEncoding => {
            "name the file's encoding, as in --encoding windows-1252 or --encoding windows-1256".into()
        }
        Hint::NameUtf16 => "if the file is UTF-16, pass --encoding utf-16le or --encoding utf-16be".into(),
        Hint::CountOffsets(unit) => format!("the spans fit if their offsets count {unit}: pass --input-offsets {unit}"),
        Hint::ReadAsColumns => "if the file has tags, pass --from conll".into(),
        Hint::WriteJsonLines => "--to jsonl keeps any input's fields".into(),
        Hint::RemoveLabel(label) => format!("label more, or remove it with --map-labels {label}=O"),
        Hint::RenameLabel(old, new) => format!("if it is, pass --map-labels {old}={new}"),
    }
}

/// `message`, and any `hint` on a line of its own.
pub(crate) fn with_hint(message: impl std::fmt::Display, hint: Option<String>) -> String {
    hint.map_or_else(|| message.to_string(), |hint| format!("{message}\nhint: {hint}"))
}

/// The hint that an error's own message leaves to the front end.
fn for_input_error(error: &jerga_corpus::Error) -> Option<String> {
    error.hint.as_ref().filter(|hint| !matches!(hint, Hint::Advice(_))).map(wording)
}

/// The message of `error`, with its causes and its hint.
pub(crate) fn describe(error: &anyhow::Error) -> String {
    let hint = if let Some(WriteError::Post(error)) = error.downcast_ref() {
        for_input_error(error)
    } else if let Some(jerga_train::Error::Input(error)) = error.downcast_ref() {
        for_input_error(error)
    } else {
        error.downcast_ref().and_then(for_input_error)
    };
    with_hint(format_args!("{error:#}"), hint)
}
