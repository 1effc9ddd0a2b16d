//! The flags that fix a library's errors and warnings. The libraries themselves name none.

use jerga_corpus::write::WriteError;
use jerga_corpus::{Hint, WarningKind};
use jerga_infer::UnknownType;
use jerga_train::{EncoderError, Error, Warning};

const MAP_LABELS: &str = "--map-labels OLD=NEW renames a label, and OLD=O removes it";

/// The flag that chooses what is done about a kind of problem.
fn for_warning(kind: WarningKind) -> Option<String> {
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
        WarningKind::OtherUnit => "--input-offsets chars|utf16",
        WarningKind::OtherSheet => "--sheet NAME",
        WarningKind::Unbroken => "--post-column COLUMN",
        WarningKind::NotDone => {
            return Some("type x in that column once a row's names are right, even if it has none".into());
        }
        WarningKind::NotPost
        | WarningKind::CutShort
        | WarningKind::UnknownTag
        | WarningKind::LongNumber
        | WarningKind::TextDiffers
        | WarningKind::Title
        | WarningKind::Overwritten => return None,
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
        Hint::NameLabelField => "name the field that holds the spans or tags with --tag-column; \
                                 a sheet with a column of names for each type needs a column called done"
            .into(),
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
        Hint::NameFormat => "name its format with --from; --from lines reads any text as a post a line".into(),
        Hint::ReadAsColumns => {
            "if the file has tags, pass --from conll; if it marks names as in [Lima](LOC), --from markup".into()
        }
        Hint::WriteJsonLines => "--to jsonl keeps any input's fields".into(),
        Hint::RemoveLabel(label) => format!("label more, or remove it with --map-labels {label}=O"),
        Hint::RenameLabel(old, new) => format!("if it is, pass --map-labels {old}={new}"),
    }
}

/// `message`, and any `hint` on a line of its own.
fn with_hint(message: impl std::fmt::Display, hint: Option<String>) -> String {
    hint.map_or_else(|| message.to_string(), |hint| format!("{message}\nhint: {hint}"))
}

/// The hint that an error's own message leaves to the front end.
fn for_input_error(error: &jerga_corpus::Error) -> Option<String> {
    error.hint.as_ref().filter(|hint| !matches!(hint, Hint::Advice(_))).map(wording)
}

fn for_training_error(error: &Error) -> Option<String> {
    let hint = match error {
        Error::Input(error) => return for_input_error(error),
        Error::UnknownKey { nearest: Some(key), .. } => &format!("did you mean {key}?"),
        Error::UnknownKey { .. } => "`jerga recipe NAME` lists the keys",
        Error::Encoder { cause: EncoderError::TooShallow { has, .. }, .. } => {
            &format!("pass --set model.encoder.layers=[[{has}]], or lower")
        }
        Error::Encoder { cause: EncoderError::MissingFile(file), .. } if file == "tokenizer.json" => {
            "in Python, AutoTokenizer.from_pretrained(NAME).save_pretrained(DIR) writes one; save the model there too"
        }
        Error::Encoder { cause: EncoderError::NotTheModels, .. } => {
            "leave out --link-encoder, or name the model's own encoder with `jerga pack --encoder`"
        }
        Error::NothingToLink { .. } => "leave out --link-encoder",
        Error::Model(jerga_model::Error { cause: jerga_model::Cause::Link { .. }, .. }) => {
            "where the encoder can be had, `jerga pack MODEL -o OTHER` makes a model that needs nothing else"
        }
        Error::Encoder { .. } => {
            "--encoder takes a name on the Hugging Face hub, a folder with config.json, tokenizer.json and the \
             weights, or a jerga model; --recipe blstm-cnn needs none"
        }
        Error::NothingToHoldOut { .. } | Error::SweepWithoutDevSet => "pass --dev FILE",
        Error::TooManyLabels { .. } => "`jerga stats` lists them; merge some with --map-labels",
        Error::PartialHasOtherLabels(_) | Error::LabelsUnknownToTeacher { .. } => MAP_LABELS,
        Error::SourceVectorsAlone => "--source-vectors needs --vectors for the target too",
        Error::TooFewPostsForFolds { .. } => "lower --folds",
        Error::UnusedEncoder { .. } => "leave out --encoder, or pass --recipe accurate or fast",
        Error::QuantizedEncoder { .. } => {
            "pass --set training.encoder.tuned_layers=0, or start from an encoder with precision f32"
        }
        Error::InitConflict => "leave out --init, or --vectors, --gazetteer and --encoder",
        Error::InitIsEnsemble { .. } => "give --init one of the models that were joined",
        Error::InitChangesNetwork { .. } => "with --init, leave out --recipe, and --set only training keys",
        Error::StudentHasOtherScheme { .. } => "leave out --set model.tags",
        Error::OtherUnits { .. } => "train them with the same --set model.units",
        Error::NoGpuFeature => "install it with --features cuda or --features wgpu",
        Error::NoGpu(_) => "check its driver, or pass --device cpu",
        Error::CheckpointOfOtherRun(_) => "resume with the arguments that the run had, or delete it to start again",
        Error::DamagedCheckpoint(_) => "delete it, and the run starts again",
        Error::KeyCannotBeSwept(_) => "give it to --set",
        Error::Unranked(_) => "name the models to join, without --top",
        Error::EnsembleLabelsDiffer { .. } => "--merge likeliest joins models with different labels",
        _ => return None,
    };
    Some(hint.to_owned())
}

fn for_mentions_error(error: &jerga_mentions::Error) -> Option<String> {
    match error {
        jerga_mentions::Error::Input(error) => for_input_error(error),
        jerga_mentions::Error::NoDateField { .. } => Some("name the field with --date".into()),
        jerga_mentions::Error::DateOrderUnknown { .. } => Some("pass --date-order dmy or --date-order mdy".into()),
        _ => None,
    }
}

/// The message of `warning`, with its hint.
pub(crate) fn describe_warning(warning: &Warning) -> String {
    let hint = match warning {
        Warning::Input(warning) => for_warning(warning.kind),
        Warning::LabelsOnlyInDev(_) | Warning::LabelsOnlyInPartial(_) | Warning::LabelSetsDiffer { .. } => {
            Some(MAP_LABELS.into())
        }
        Warning::FindsNothing => Some("`jerga select --like SEEDS` finds posts that have names like yours".into()),
        Warning::NeedsUnits => Some("pass --set model.units=true".into()),
        Warning::CacheNotWritten(_) => Some("--cache DIR gives it another".into()),
        Warning::CheckpointNotUsed(_) => Some("to go on from it instead, press Ctrl-C and pass --resume".into()),
        _ => None,
    };
    with_hint(warning, hint)
}

/// The message of `error`, with its causes and its hint.
pub(crate) fn describe(error: &anyhow::Error) -> String {
    let hint = if let Some(WriteError::Post(error)) = error.downcast_ref() {
        for_input_error(error)
    } else if let Some(error) = error.downcast_ref() {
        for_training_error(error)
    } else if let Some(error) = error.downcast_ref() {
        for_mentions_error(error)
    } else if error.is::<UnknownType>() {
        Some("choose among those with --types".into())
    } else {
        error.downcast_ref().and_then(for_input_error)
    };
    with_hint(format_args!("{error:#}"), hint)
}
