//! The plot of a distance: its value and its interval, with the thresholds that the model's formulas set it.

use staunch_stark::eval::{Ci, Method};
use staunch_stark::ir::{DistanceId, PerturbationId};

use super::dimensions::{self, Dimension};
use super::figure::{Content, Curve, Curves, Figure, MOST_CURVES, Panel, Point, Rule, Stroke, Style, ramp};
use super::thinning::Thinner;
use crate::evidence::rounded;
use crate::grid::spread;
use crate::run::Run;
use crate::{Cell, Error, Progress, Study};

/// What the bands of distances are.
pub fn note(study: &Study<'_>) -> Option<String> {
    study.has_intervals().then(|| match study.method {
        Method::Paired { confidence, .. } => {
            format!("Bands and bars are intervals at a confidence of {}.", Cell::Real(rounded(confidence, 9)))
        }
        Method::Bootstrap { z, .. } => {
            format!("Bands and bars are bootstrap intervals of ±{} standard errors.", Cell::Real(z))
        }
    })
}

/// The horizontal axis is the step, or the last swept param if there is only one step.
pub fn figure(
    study: &Study<'_>,
    distance: DistanceId,
    perturbation: PerturbationId,
    values: &[Ci],
) -> Result<Figure, Error> {
    let mut others = Dimension::all(study, 1);
    let across = others.pop().expect("there is a dimension");
    let name = &study.program.distances[distance].name;
    let under = &study.program.perturbations[perturbation].name;
    let shown = dimensions::combinations(&others, MOST_CURVES);
    let curves = shown.iter().enumerate().map(|(index, (offset, label))| {
        let points =
            across.positions.iter().map(|position| Point::of_interval(position.x, values[offset + position.offset]));
        let style = Style::line(if others.is_empty() { name } else { label }, ramp(index, shown.len()), Stroke::Solid);
        Curve { style: style.banded(study.has_intervals()), points: Thinner::thin(points.collect()) }
    });

    let applied_at = study.request.applied_at;
    let mut rules: Vec<_> = (thresholds(study, distance, perturbation)?.into_iter())
        .map(|threshold| Rule::Horizontal(threshold, Style::threshold()))
        .collect();
    let at = &study.request.at;
    rules.extend(
        (across.is_step && at[0] < applied_at && at.last() >= Some(&applied_at))
            .then(|| Rule::start(under, applied_at)),
    );
    let curves = Curves { curves: curves.collect(), rules, categories: across.categories(), from_zero: true };

    let when = if across.is_step { String::new() } else { format!(", at step {}", at[0]) };
    let mut figure = Figure {
        title: format!("{name} under {under}, applied at step {applied_at}{when}"),
        notes: [study.caption()].into_iter().chain(note(study)).collect(),
        panels: vec![Panel {
            title: String::new(),
            x_label: across.name,
            y_label: "distance".into(),
            content: Content::Curves(curves),
        }],
    };
    figure.note_omissions(shown.len(), dimensions::count(&others), "combinations");
    Ok(figure)
}

/// Those that no swept param moves.
fn thresholds(study: &Study<'_>, distance: DistanceId, perturbation: PerturbationId) -> Result<Vec<f64>, Error> {
    let progress = Progress::default();
    let run = Run::new(study, &progress);
    let mut common = None::<Vec<f64>>;
    for point in spread(study.points(), MOST_CURVES) {
        let analysis = run.member(point, None).analysis(study.request.options.clone());
        let own =
            analysis.map_err(|error| study.failed(&error, study.swept(point)))?.thresholds(distance, perturbation);
        common.get_or_insert_with(|| own.clone()).retain(|threshold| own.contains(threshold));
    }
    Ok(common.unwrap_or_default())
}
