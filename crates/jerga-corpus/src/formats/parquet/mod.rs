//! Parquet, with a row a post or a row a token.

mod read;
mod write;

use super::{Format, InputFormat, Open, OutputFormat};
use crate::write::PostRows;

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat::new(
        "parquet",
        "Parquet, also as Hugging Face datasets have it.",
        Open::File(b"PAR1\x15", read::open),
    )],
    outputs: &[OutputFormat {
        extensions: &["parquet"],
        table_file: Some(&write::PARQUET),
        is_binary: true,
        ..OutputFormat::new("parquet", "Parquet, with a row a post.", || Box::<PostRows>::default())
    }],
};
