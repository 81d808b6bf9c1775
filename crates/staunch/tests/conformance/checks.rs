//! Holds the output of a run to the sections of its case.

use fancy_regex::Regex;
use libtest_mimic::Failed;
use serde_json::Value;

/// Fails unless the output satisfies the section called `name`, whose body is `expected`.
pub fn check(name: &str, expected: &str, stdout: &str, stderr: &str) -> Result<(), Failed> {
    let stream = if name.starts_with("stderr") || name == "diagnostics" { stderr } else { stdout };
    let mut matches = expected.trim().lines().map(|pattern| Regex::new(pattern).unwrap().is_match(stream).unwrap());
    let holds = match name {
        "stdout" => stream == expected,
        "csv" => csv_matches(expected, stream)?,
        "diagnostics" => diagnostics_match(expected, stream)?,
        "stdout has" | "stderr has" => matches.all(|is_found| is_found),
        _ => matches.all(|is_found| !is_found),
    };
    if holds { Ok(()) } else { Err(format!("expected {name}:\n{expected}\nfound:\n{stream:.2000}").into()) }
}

/// Whether the output has the expected rows, in the columns that those name.
fn csv_matches(expected: &str, output: &str) -> Result<bool, csv::Error> {
    let read =
        |text: &str| csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records().collect();
    let expected: Result<Vec<csv::StringRecord>, _> = read(expected);
    let expected = expected?;
    let output = read(output)?;
    if expected.len() != output.len() {
        return Ok(false);
    }
    let column_matches = |(column, name): (usize, &str)| {
        let Some(found) = output[0].iter().position(|heading| heading == name) else { return false };
        expected.iter().zip(&output).skip(1).all(|(expected, row)| cell_matches(&expected[column], &row[found]))
    };
    Ok(expected[0].iter().enumerate().all(column_matches))
}

fn cell_matches(expected: &str, found: &str) -> bool {
    let (centre, tolerance) = expected.split_once('~').unwrap_or((expected, "1e-12"));
    match [centre, tolerance, found].map(str::parse::<f64>) {
        _ if expected == "*" || expected == found => true,
        [Ok(centre), Ok(tolerance), Ok(found)] => (centre - found).abs() <= tolerance.max(1e-9 * centre.abs()),
        _ => false,
    }
}

/// Whether the JSON diagnostics on `stderr` are the expected lines of `SEVERITY CODE FILE:LINE:COLUMN`.
fn diagnostics_match(expected: &str, stderr: &str) -> Result<bool, Failed> {
    let mut found = Vec::new();
    for line in stderr.lines().filter(|line| line.starts_with('{')) {
        let diagnostic: Value = serde_json::from_str(line)?;
        let text = |value: &Value| value.as_str().unwrap_or("None").to_owned();
        let primary = diagnostic["labels"].as_array().into_iter().flatten().find(|label| label["primary"] == true);
        let position = primary.map_or("-".into(), |label| {
            format!("{}:{}:{}", text(&label["file"]), label["start"]["line"], label["start"]["col"])
        });
        found.push(format!("{} {} {position}", text(&diagnostic["severity"]), text(&diagnostic["code"])));
    }
    let line_matches = |(expected, found): (&str, &String)| {
        let pattern = format!("^{}$", fancy_regex::escape(expected).replace(r"\*", "[^ :]*"));
        Regex::new(&pattern).unwrap().is_match(found).unwrap()
    };
    let expected = expected.trim().lines();
    Ok(expected.clone().count() == found.len() && expected.zip(&found).all(line_matches))
}
