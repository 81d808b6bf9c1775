//! What `verify` shows a person: beside each verdict, the atom that decided it.

use anstyle::{AnsiColor, Style};
use staunch_stark::eval::Verdict;
use staunch_study::evidence::{self, HEADINGS};
use staunch_study::{Cell, Model, Request, Rows, Study};

use crate::table::{Look, Row};

const LOOKS: [Look; HEADINGS.len()] = [Look::Text, Look::Number, Look::Number, Look::Number, Look::Text];

pub struct Columns<'a> {
    model: &'a Model,
    samples: u64,
    count: usize,
}

impl<'a> Columns<'a> {
    /// Adds its own to the `headings`, the last of which is the verdict's.
    pub fn new(
        model: &'a Model,
        request: &Request,
        study: &Study<'_>,
        headings: &mut Vec<(String, Look)>,
        colors: bool,
    ) -> Self {
        if let Some((_, look)) = headings.last_mut().filter(|_| colors) {
            *look = Look::Styled(style);
        }
        let count = HEADINGS.len() - usize::from(!study.has_intervals());
        headings.extend(HEADINGS.into_iter().map(String::from).zip(LOOKS).take(count));
        Self { model, samples: request.options.samples, count }
    }

    pub fn fill(&self, verdict: Option<&Verdict>, row: &mut Row<'_>) {
        if let Some(evidence) = verdict.and_then(|verdict| verdict.evidence) {
            evidence::cells(self.model.program(), &evidence)[..self.count]
                .iter()
                .for_each(|text| row.cell(Cell::Word(text)));
        }
    }

    pub fn advice(&self, rows: &Rows<'_>) -> Option<String> {
        evidence::advice(rows.verdicts(), self.samples)
    }
}

fn style(verdict: &str) -> Style {
    match verdict {
        "true" => AnsiColor::Green.on_default().bold(),
        "false" => AnsiColor::Red.on_default().bold(),
        "unknown" => AnsiColor::Yellow.on_default().bold(),
        _ => Style::new(),
    }
}
