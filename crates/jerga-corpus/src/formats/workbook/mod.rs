//! Workbooks: Excel's `.xlsx`, which is read and written, and OpenDocument's `.ods`, which is read.

mod limits;
mod read;
mod write;

pub(crate) use self::read::first_sheet;
use super::{Format, InputFormat, Open, OutputFormat};
use crate::write::PostRows;

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat {
        aliases: &["ods"],
        ..InputFormat::new(
            "xlsx",
            "A sheet of an Excel or OpenDocument workbook.",
            Open::File(b"PK\x03\x04", read::open),
        )
    }],
    outputs: &[OutputFormat {
        extensions: &["xlsx"],
        table_file: Some(&write::XLSX),
        is_binary: true,
        ..OutputFormat::new("xlsx", "An Excel workbook, with a row a post.", || Box::<PostRows>::default())
    }],
};
