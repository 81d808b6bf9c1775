//! The evidence for single verdicts, in plots.

use staunch_stark::eval::{Evidence, Trace, TruthValue, Verdict};
use staunch_stark::ir::Column;

use crate::plot::distances;
use crate::plot::figure::{BLUE, Content, Curve, Curves, Figure, ORANGE, Panel, Point, Rule, Stroke, Style};
use crate::plot::thinning::Thinner;
use crate::plot::trajectories::{self, BANDS, Bands};
use crate::run::Run;
use crate::study::Simulate;
use crate::{Error, ErrorKind, Study};

/// A formula with at most so many verdicts has them all shown.
const FEW: usize = 4;

/// The atomic distances that are shown of one case.
const MOST_TRACES: usize = 4;

/// The steps of the penalties that are shown, at least.
const SHORTEST: u64 = 10;

/// The `rows` of a formula that are worth a closer look: all of a few, or else for each truth value the one that came
/// nearest to its threshold.
pub fn select(rows: impl Iterator<Item = usize>, verdicts: &[Verdict]) -> Vec<(usize, Evidence)> {
    let all: Vec<_> = rows.filter_map(|row| Some((row, verdicts[row].evidence?))).collect();
    if all.len() <= FEW {
        return all;
    }
    let gap = |(_, evidence): &(usize, Evidence)| (evidence.measurement.ci.value - evidence.threshold).abs();
    let nearest =
        |truth| all.iter().filter(|(row, _)| verdicts[*row].truth == truth).min_by(|a, b| gap(a).total_cmp(&gap(b)));
    [TruthValue::False, TruthValue::Unknown, TruthValue::True].into_iter().filter_map(nearest).copied().collect()
}

/// The atomic distances behind `evidence` at `point`, and the penalties that they compare. It is this `share` of the work.
pub fn figures(
    study: &Study<'_>,
    run: &Run<'_>,
    point: usize,
    evidence: &Evidence,
    share: f64,
) -> Result<Vec<Figure>, Error> {
    let (program, atom, start) = (&study.program, evidence.atom, evidence.step);
    let traces = run.track(share * 0.8, |mut options| {
        if !study.has_intervals() {
            options.bootstrap = 0;
        }
        run.member(point, None).analysis(options)?.trace(atom.distance, atom.perturbation, start)
    });
    let mut traces = traces.map_err(|error| study.failed(&error, study.swept(point)))?;
    let (count, under) = (traces.len(), &program.perturbations[atom.perturbation].name);
    traces.truncate(MOST_TRACES);

    let mut distances = Figure {
        title: format!("The distances behind {}", program.distances[atom.distance].name),
        notes: distances::note(study).into_iter().collect(),
        panels: traces.iter().map(|trace| distance(study, trace, evidence)).collect(),
    };
    distances.admit(traces.len(), count, "atomic distances");

    let mut columns: Vec<_> = traces.iter().map(|trace| trace.penalty).collect();
    columns.sort();
    columns.dedup();
    let columns: Vec<_> = columns.into_iter().map(Column::Penalty).collect();
    let end = traces.iter().filter_map(|trace| Some(trace.values.last()?.0)).fold(start + SHORTEST, u64::max);
    let bands = |perturbation| {
        let task = Simulate { last: end, summary: true, columns: columns.clone(), perturbation };
        Bands::simulate(run, &task, point, start.saturating_sub((end - start) / 4)..=end, share * 0.1)
    };
    let (nominal, perturbed) =
        match bands(None).and_then(|nominal| Ok((nominal, bands(Some((atom.perturbation, start)))?))) {
            Ok(both) => both,
            // The verdict stands: it did not ask for the penalties at every one of these steps.
            Err(error) if error.kind == ErrorKind::Runtime => {
                distances.notes.push(format!("The penalties cannot be shown: {}.", error.diagnostics[0].message));
                return Ok(vec![distances]);
            }
            Err(error) => return Err(error),
        };
    let panels = columns.iter().enumerate().map(|(index, &column)| {
        let style = |name, colour| Style::line(name, colour, Stroke::Solid).banded(true);
        let curves = vec![
            nominal.curve(index, style("nominal".into(), BLUE)),
            perturbed.curve(index, style(format!("under {under}"), ORANGE)),
        ];
        trajectories::panel(
            program,
            column,
            Curves { curves, rules: vec![Rule::start(under, start)], ..Curves::default() },
        )
    });
    Ok(vec![
        distances,
        Figure { title: "The penalties that they compare".into(), notes: vec![BANDS.into()], panels: panels.collect() },
    ])
}

fn distance(study: &Study<'_>, trace: &Trace, evidence: &Evidence) -> Panel {
    let points = trace.values.iter().map(|&(step, ci)| Point::of_interval(step as f64, ci)).collect();
    let style = Style::line("distance", BLUE, Stroke::Solid).banded(study.has_intervals());
    let curves = Curves {
        curves: vec![Curve { style, points: Thinner::thin(points) }],
        rules: vec![Rule::Horizontal(trace.threshold.unwrap_or(evidence.threshold), Style::threshold())],
        categories: Vec::new(),
        from_zero: true,
    };
    let y_label = format!("{} {}", trace.direction.symbol(), study.program.penalties[trace.penalty].name);
    Panel { title: String::new(), x_label: "step".into(), y_label, content: Content::Curves(curves) }
}
