//! Gathers the rows of a study into columns, which become NumPy's arrays with no copy.

use foldhash::HashMap;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use staunch_core::Diagnostic;
use staunch_core::limits::Bytes;
use staunch_study::{Cell, Heading, Kind, Question, Request, Rows, Study};

use crate::arguments::EXACT_INTS;
use crate::report::Error;

/// The columns of a result, and their length.
pub struct Shape {
    headings: Vec<Heading>,
    pub rows: u64,
    /// A margin has a row for each turn, of which there may be several.
    may_have_more_rows: bool,
}

impl Shape {
    pub fn of(study: &Study<'_>, request: &Request) -> Self {
        let mut headings = study.headings();
        // An empty cell is NaN, which an int cannot be.
        let optional_ints = headings.iter_mut().filter(|heading| heading.may_be_empty && heading.kind == Kind::Int);
        optional_ints.for_each(|heading| heading.kind = Kind::Real);
        let rows = study.rows_for_a_point().saturating_mul(study.points() as u64);
        Self { headings, rows, may_have_more_rows: matches!(request.question, Question::Margin { .. }) }
    }

    /// The most that the result takes at any time.
    fn size(&self) -> Bytes {
        let cell = |heading: &Heading| match heading.kind {
            Kind::Int | Kind::Real => size_of::<f64>(),
            Kind::Bool => size_of::<bool>(),
            Kind::Word => size_of::<u32>() + size_of::<Py<PyString>>(),
        };
        Bytes(self.headings.iter().map(cell).sum::<usize>() as u64) * self.rows
    }

    /// What the result leaves of the `available` memory, if it fits.
    pub fn admit(&self, available: Bytes) -> Result<Bytes, Error> {
        available.0.checked_sub(self.size().0).map(Bytes).ok_or_else(|| self.refusal(&available.to_string()))
    }

    fn refusal(&self, available: &str) -> Error {
        let message = format!("the result needs {} of memory, and {available} is available", self.size());
        let help = "ask for fewer points, steps, samples or `columns`; `summary=True` gives a simulation's statistics";
        Error::too_large(Diagnostic::error(message).with_help(help))
    }
}

/// A result that is being filled.
pub struct Table<'a> {
    shape: &'a Shape,
    columns: Vec<Column>,
    /// The point of each row, unless all the points give the same number of rows.
    pub points: Option<Vec<usize>>,
}

enum Column {
    Int(Vec<i64>),
    Real(Vec<f64>),
    Bool(Vec<bool>),
    /// The number of each cell's word, and the words by their numbers.
    Word(Vec<u32>, Vocabulary),
}

#[derive(Default)]
struct Vocabulary {
    words: Vec<Box<str>>,
    numbers: HashMap<Box<str>, u32>,
}

impl Vocabulary {
    fn number(&mut self, word: &str) -> u32 {
        if let Some(&number) = self.numbers.get(word) {
            return number;
        }
        let number = self.words.len() as u32;
        self.words.push(word.into());
        self.numbers.insert(word.into(), number);
        number
    }
}

impl<'a> Table<'a> {
    /// An empty one, with room for all its rows.
    pub fn new(shape: &'a Shape) -> Result<Self, Error> {
        fn reserved<T>(rows: u64) -> Option<Vec<T>> {
            let mut cells = Vec::new();
            cells.try_reserve_exact(rows.try_into().ok()?).ok().and(Some(cells))
        }
        let column = |heading: &Heading| {
            Some(match heading.kind {
                Kind::Int => Column::Int(reserved(shape.rows)?),
                Kind::Real => Column::Real(reserved(shape.rows)?),
                Kind::Bool => Column::Bool(reserved(shape.rows)?),
                Kind::Word => Column::Word(reserved(shape.rows)?, Vocabulary::default()),
            })
        };
        let columns = shape.headings.iter().map(column).collect::<Option<_>>();
        Ok(Self {
            shape,
            points: shape.may_have_more_rows.then(Vec::new),
            columns: columns.ok_or_else(|| shape.refusal("less"))?,
        })
    }

    /// Appends the row of `rows` at `index`.
    #[inline]
    pub fn push(&mut self, rows: &Rows<'_>, index: usize) -> Result<(), Error> {
        if let Some(points) = &mut self.points {
            points.push(rows.point(index));
        }
        let mut columns = self.columns.iter_mut();
        let mut inexact = None;
        rows.row(index, |cell| match (columns.next(), cell) {
            (Some(Column::Int(cells)), Cell::Int(int)) => cells.push(int),
            (Some(Column::Real(cells)), Cell::Real(real)) => cells.push(real),
            (Some(Column::Real(cells)), Cell::Empty) => cells.push(f64::NAN),
            (Some(Column::Real(cells)), Cell::Int(int)) if int.unsigned_abs() <= EXACT_INTS => cells.push(int as f64),
            (Some(Column::Real(_)), Cell::Int(int)) => inexact = Some(int),
            (Some(Column::Bool(cells)), Cell::Bool(truth)) => cells.push(truth),
            (Some(Column::Word(cells, vocabulary)), Cell::Word(word) | Cell::Text(word)) => {
                cells.push(vocabulary.number(word))
            }
            (Some(Column::Word(cells, vocabulary)), Cell::Empty) => cells.push(vocabulary.number("")),
            _ => unreachable!("a row has one cell for each heading, of its kind"),
        });
        inexact.map_or(Ok(()), |int| Err(Error::argument(format!("the margin {int} is too large for a float64"))))
    }

    /// A dict of an array for each column. The cells that have the same word share one `str`.
    pub fn into_dict(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let dict = PyDict::new(py);
        for (heading, column) in self.shape.headings.iter().zip(self.columns) {
            let array = match column {
                Column::Int(cells) => cells.into_pyarray(py).into_any(),
                Column::Real(cells) => cells.into_pyarray(py).into_any(),
                Column::Bool(cells) => cells.into_pyarray(py).into_any(),
                Column::Word(cells, Vocabulary { words, .. }) => {
                    let words = Vec::from_iter(words.iter().map(|word| PyString::new(py, word).into_any().unbind()));
                    words.into_pyarray(py).get_item(cells.into_pyarray(py))?
                }
            };
            dict.set_item(&heading.name, array)?;
        }
        Ok(dict)
    }
}
