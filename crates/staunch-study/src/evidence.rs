//! What a person is told of the atom that decided a verdict.

use staunch_core::number::RealPrinter;
use staunch_stark::eval::{Ci, Evidence, TruthValue, Verdict};
use staunch_stark::ir::IrProgram;

/// Figures have at least this many significant digits.
const DIGITS: usize = 4;

/// No advice asks for more than this many times the samples. So near a threshold, the estimate means little.
const LARGEST_GROWTH: f64 = 400.0;

/// The headings of the [`cells`]. The last is left out where there are no intervals.
pub const HEADINGS: [&str; 5] = ["deciding atom", "applied at", "seen at", "distance", "interval"];

/// The text under each of the [`HEADINGS`].
pub fn cells(program: &IrProgram, evidence: &Evidence) -> [String; 5] {
    let distance = &program.distances[evidence.atom.distance].name;
    let perturbation = &program.perturbations[evidence.atom.perturbation].name;
    let [value, low, high, threshold] = figures(evidence);
    [
        format!("\\D[{distance}, {perturbation}] {} {threshold}", evidence.atom.relation.symbol()),
        evidence.step.to_string(),
        evidence.measurement.attained_at.map_or("-".into(), |step| step.to_string()),
        value,
        format!("[{low}, {high}]"),
    ]
}

/// `real` with so many significant `digits`.
pub(crate) fn rounded(real: f64, digits: usize) -> f64 {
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

/// Two lines on what would decide the `verdicts` that are unknown with so many `samples`, if there are any.
pub fn advice<'a>(verdicts: impl Iterator<Item = &'a Verdict>, samples: u64) -> Option<String> {
    let unknown = verdicts.filter(|verdict| verdict.truth == TruthValue::Unknown);
    let needs: Vec<_> = unknown.map(|verdict| samples_to_decide(&verdict.evidence?, samples)).collect();
    let subject = match needs.len() {
        0 => return None,
        1 => "1 verdict is unknown: its interval holds".into(),
        count => format!("{count} verdicts are unknown: their intervals hold"),
    };
    let remedy = match needs.iter().flatten().max() {
        Some(needed) => format!("More samples would help: try `--samples {needed}`."),
        None => "More samples (`--samples`) would help, unless the true distance is the threshold itself.".into(),
    };
    Some(format!("{subject} the threshold.\n{remedy}"))
}
