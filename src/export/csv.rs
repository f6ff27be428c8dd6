//! A table as CSV, with numbers in their base unit: seconds and bytes.

use crate::api::{Cell, Row};

pub fn write<'a>(columns: &[String], rows: impl Iterator<Item = &'a Row>) -> Result<String, ::csv::Error> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    writer.write_record(columns)?;
    for row in rows {
        writer.write_record(row.cells.iter().map(field))?;
    }
    let bytes = writer.into_inner().map_err(|error| error.into_error())?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn field(cell: &Cell) -> String {
    match cell.value {
        Some(value) if cell.style == crate::api::Style::Number => value.to_string(),
        // A spreadsheet would run such a field as a formula.
        _ if cell.text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("'{}", cell.text),
        _ => cell.text.clone(),
    }
}
