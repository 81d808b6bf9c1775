use std::io::{self, Write};

use staunch_stark::eval::TruthValue;
use staunch_study::{Model, Question, Request, Rows, Study};

use super::evidence;
use crate::console::{Console, Outcome, Status};
use crate::table::{Format, Look, Table};

/// Writes the rows to stdout, and works out the exit status.
pub struct Printer<'a> {
    console: &'a Console,
    table: Table<io::StdoutLock<'static>>,
    evidence: Option<evidence::Columns<'a>>,
    /// What follows the table.
    advice: Option<String>,
    least_true: TruthValue,
    /// After an error, nothing more is written.
    written: io::Result<()>,
    is_started: bool,
}

impl<'a> Printer<'a> {
    pub fn new(
        console: &'a Console,
        model: &'a Model,
        request: &'a Request,
        study: &Study<'_>,
        format: Format,
    ) -> Self {
        let mut headings: Vec<_> =
            study.headings().into_iter().map(|heading| (heading.name, Look::from(heading.kind))).collect();
        let evidence = (format == Format::Table && matches!(request.question, Question::Verify { .. }))
            .then(|| evidence::Columns::new(model, request, study, &mut headings, console.colors_stdout));
        let table = Table::new(io::stdout().lock(), format, headings);
        Self {
            console,
            table,
            evidence,
            advice: None,
            least_true: TruthValue::True,
            written: Ok(()),
            is_started: false,
        }
    }

    pub fn print(&mut self, rows: &Rows<'_>) {
        self.is_started = true;
        self.least_true = rows.verdicts().map(|verdict| verdict.truth).fold(self.least_true, Ord::min);
        self.advice = self.evidence.as_ref().and_then(|evidence| evidence.advice(rows));
        if self.written.is_ok() {
            self.written = self.table.rows(rows.len(), |index, row| {
                rows.row(index, |cell| row.cell(cell));
                self.evidence.iter().for_each(|evidence| evidence.fill(rows.verdict(index), row));
            });
        }
    }

    /// Whether more rows would be written.
    pub fn is_open(&self) -> bool {
        self.written.is_ok()
    }

    /// Ends the table; one with no rows only if the run `is_complete`.
    pub fn finish(self, is_complete: bool) -> Outcome {
        let status = match self.least_true {
            TruthValue::False => Status::SomeFalse,
            TruthValue::Unknown => Status::SomeUnknown,
            TruthValue::True => Status::Success,
        };
        let ended =
            self.written.and_then(|()| if is_complete || self.is_started { self.table.finish() } else { Ok(()) });
        let advised =
            ended.and_then(|()| self.advice.iter().try_for_each(|advice| writeln!(io::stdout(), "\n{advice}")));
        self.console.written(advised, status)
    }
}
