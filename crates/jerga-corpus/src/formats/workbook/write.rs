//! Writes a table as an Excel workbook. Only jerga's own offsets and scores are numbers: all else is a string cell.

use std::io;

use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use crate::write::{Column, Kind, Sink, Table, TableFile, field_text};

pub(super) const XLSX: TableFile = TableFile { max_cell: 32_767, save };

/// The rows of a sheet, below its header. More go on to another sheet.
const SHEET_ROWS: usize = 1_048_575;

/// The widths of a column, in characters.
const WIDTHS: std::ops::RangeInclusive<usize> = 12..=80;

fn start_sheet(workbook: &mut Workbook, columns: &[Column], rows: usize) -> Result<Worksheet, XlsxError> {
    let mut sheet = workbook.new_worksheet_with_constant_memory()?;
    for (number, column) in (0..).zip(columns) {
        // A filter's button covers the end of the name.
        let width = column.longest.max(column.name.chars().count() + 2) + 2;
        sheet.set_column_width(number, width.clamp(*WIDTHS.start(), *WIDTHS.end()) as f64)?;
        sheet.write_string_with_format(0, number, &column.name, &Format::new().set_bold())?;
    }
    sheet.set_freeze_panes(1, 0)?;
    sheet.autofilter(0, 0, rows as u32, columns.len().saturating_sub(1) as u16)?;
    Ok(sheet)
}

fn save_in_sheets(table: Table, sheet_rows: usize, out: Sink<'_>) -> Result<(), XlsxError> {
    let Table { columns, count, mut rows } = table;
    let mut workbook = Workbook::new();
    let wrapped = Format::new().set_text_wrap();
    for first in (0..count.max(1)).step_by(sheet_rows) {
        let mut sheet = start_sheet(&mut workbook, &columns, sheet_rows.min(count - first))?;
        for (row, cells) in (1..).zip(rows.by_ref().take(sheet_rows)) {
            for ((number, column), cell) in (0..).zip(&columns).zip(cells?) {
                let Some(text) = cell.as_deref().map(field_text) else { continue };
                let is_number = column.is_own && matches!(column.kind, Kind::Integer | Kind::Float);
                match text.parse::<f64>() {
                    Ok(value) if is_number => sheet.write_number(row, number, value)?,
                    _ if column.is_own && column.name == "text" => {
                        sheet.write_string_with_format(row, number, text, &wrapped)?
                    }
                    _ => sheet.write_string(row, number, text)?,
                };
            }
        }
        workbook.push_worksheet(sheet);
    }
    workbook.save_to_writer(out)
}

fn save(table: Table, out: Sink<'_>) -> io::Result<()> {
    save_in_sheets(table, SHEET_ROWS, out).map_err(|error| match error {
        XlsxError::IoError(error) => error,
        error => io::Error::other(error),
    })
}

#[cfg(test)]
mod tests {
    use calamine::{Reader, Xlsx};
    use serde_json::value::to_raw_value;

    use super::*;

    #[test]
    fn rows_that_do_not_fit_go_on_to_another_sheet_with_the_header() {
        let columns = vec![Column { name: "text".into(), kind: Kind::Text, is_own: true, longest: 1 }];
        let rows = Box::new(["a", "b", "c"].into_iter().map(|text| Ok(vec![to_raw_value(text).ok()])));
        let mut bytes = Vec::new();
        save_in_sheets(Table { columns, count: 3, rows }, 2, &mut bytes).unwrap();
        let sheets = Xlsx::new(io::Cursor::new(bytes)).unwrap().worksheets();
        let cells =
            sheets.iter().map(|(_, range)| range.cells().map(|(.., cell)| cell.to_string()).collect::<Vec<_>>());
        assert_eq!(cells.collect::<Vec<_>>(), [vec!["text", "a", "b"], vec!["text", "c"]]);
    }
}
