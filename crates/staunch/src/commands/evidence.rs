//! What `verify` shows a person: each verdict with the atom that decided it.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use staunch_core::number::RealPrinter;
use staunch_stark::eval::{Ci, Evidence, TruthValue};

use super::verify::Verdicts;
use crate::arguments::Verify;
use crate::table::{Format, Look, Table, headings};

/// Figures have at least this many significant digits.
const DIGITS: usize = 4;

/// No advice asks for more than this many times the samples. So near a threshold, the estimate means little.
const LARGEST_GROWTH: f64 = 400.0;

pub fn write(mut out: impl Write, results: &Verdicts<'_>, arguments: &Verify, colors: bool) -> io::Result<()> {
    let has_intervals = !arguments.boolean && arguments.estimate.bootstrap > 1;
    let verdict = if colors { Look::Styled(style) } else { Look::Text };
    let mut names =
        vec![("formula", Look::Text), ("step", Look::Number), ("verdict", verdict), ("deciding atom", Look::Text)];
    names.extend([("applied at", Look::Number), ("seen at", Look::Number), ("distance", Look::Number)]);
    names.extend(has_intervals.then_some(("interval", Look::Text)));

    let mut table = Table::new(&mut out, Format::Table, headings(names));
    table.rows(results.verdicts.len(), |index, row| {
        results.fill(index, row);
        let Some(evidence) = results.verdicts[index].evidence else { return };
        let distance = &results.program.distances[evidence.atom.distance].name;
        let perturbation = &results.program.perturbations[evidence.atom.perturbation].name;
        let [value, low, high, threshold] = figures(&evidence);
        row.word(&format!("\\D[{distance}, {perturbation}] {} {threshold}", evidence.atom.relation.symbol()));
        row.int(evidence.step);
        row.word(&evidence.measurement.attained_at.map_or("-".into(), |step| step.to_string()));
        row.word(&value);
        if has_intervals {
            row.word(&format!("[{low}, {high}]"));
        }
    })?;
    table.finish()?;
    write_advice(&mut out, results, arguments.estimate.samples)
}

fn style(verdict: &str) -> Style {
    match verdict {
        "true" => AnsiColor::Green.on_default().bold(),
        "false" => AnsiColor::Red.on_default().bold(),
        "unknown" => AnsiColor::Yellow.on_default().bold(),
        _ => Style::new(),
    }
}

fn rounded(real: f64, digits: usize) -> f64 {
    format!("{real:.*e}", digits - 1).parse().unwrap_or(real)
}

/// The value, the ends of the interval and the threshold, with as many digits as it takes to keep each on its side of
/// the threshold.
fn figures(evidence: &Evidence) -> [String; 4] {
    let Ci { value, low, high } = evidence.measurement.ci;
    let sides = |[value, low, high, threshold]: [f64; 4]| [value, low, high].map(|real| real.partial_cmp(&threshold));
    let exact = [value, low, high, evidence.threshold];
    // What a user wrote is shown as written, but not the noise in `0.1 + 0.2`.
    let shown = |digits| {
        [
            rounded(value, digits),
            rounded(low, digits),
            rounded(high, digits),
            rounded(evidence.threshold, digits.max(12)),
        ]
    };
    let faithful = (DIGITS..17).map(shown).find(|&shown| sides(shown) == sides(exact)).unwrap_or(exact);
    faithful.map(|real| RealPrinter::default().shortest(real).into())
}

/// The samples that would narrow the interval to half of the value's distance from the threshold.
fn samples_to_decide(evidence: &Evidence, samples: u64) -> Option<u64> {
    let Ci { value, low, high } = evidence.measurement.ci;
    let reach = if evidence.threshold > value { high - value } else { value - low };
    let ratio = 2.0 * reach / (evidence.threshold - value).abs();
    // A comparison inside a distance spans [0, 1] however near it is to being decided.
    let is_estimate = (low, high) != (0.0, 1.0) && ratio * ratio <= LARGEST_GROWTH;
    is_estimate.then(|| rounded(samples as f64 * ratio * ratio, 2) as u64)
}

fn write_advice(out: &mut impl Write, results: &Verdicts<'_>, samples: u64) -> io::Result<()> {
    let unknown = results.verdicts.iter().filter(|verdict| verdict.truth == TruthValue::Unknown);
    let needs: Vec<_> = unknown.map(|verdict| samples_to_decide(&verdict.evidence?, samples)).collect();
    let subject = match needs.len() {
        0 => return Ok(()),
        1 => "1 verdict is unknown: its interval holds".into(),
        count => format!("{count} verdicts are unknown: their intervals hold"),
    };
    writeln!(out, "\n{subject} the threshold.")?;
    match needs.iter().flatten().max() {
        Some(needed) => writeln!(out, "More samples would help: try `--samples {needed}`."),
        None => {
            writeln!(out, "More samples (`--samples`) would help, unless the true distance is the threshold itself.")
        }
    }
}
