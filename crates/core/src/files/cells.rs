//! A line of a table, as spreadsheets save it.

/// `None` splits at white space. With a separator, cells may be quoted.
pub fn split_cells(line: &str, separator: Option<u8>) -> Vec<String> {
    let trimmed = |cell: &str| cell.trim().to_owned();
    match separator {
        None => line.split_whitespace().map(trimmed).collect(),
        Some(separator) if !line.contains('"') => {
            line.split(char::from(separator)).map(trimmed).collect()
        }
        Some(separator) => {
            let mut reader = csv::ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .from_reader(line.as_bytes());
            reader.records().flatten().next().unwrap_or_default().iter().map(trimmed).collect()
        }
    }
}

/// A finite number, with a decimal point or comma.
pub fn number(cell: &str) -> Option<f64> {
    let value = cell.parse().or_else(|_| cell.replacen(',', ".", 1).replacen('−', "-", 1).parse());
    value.ok().filter(|value: &f64| value.is_finite())
}
