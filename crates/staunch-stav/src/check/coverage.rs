//! Checks that the arms of a `match` cover every value, and that each arm can be reached.
//!
//! One search answers both. It works on a matrix with a row for each arm, and a column for each part of the value that
//! is still to be examined. It splits the possible values by the constructor of the first column, replaces that column
//! with the constructor's fields, and recurses. It stops when one arm takes all the remaining values, or none does.

use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};
use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::limits::deeper;

use super::Checker;
use crate::code::Code;
use crate::program::{Arm, Pattern};
use crate::syntax::tree;
use crate::types::{Shape, Types};
use crate::value::Value;

/// The matrix cells that all the searches of one program may visit. Each byte of its patterns adds [`EARNED_BY_A_BYTE`]
/// more.
pub const BUDGET: usize = 10_000_000;
const EARNED_BY_A_BYTE: usize = 20;

/// The constructor of a value: its outermost layer, without its fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Head<'p> {
    Absent,
    Present,
    Bool(bool),
    Int(i64),
    Str(&'p str),
    Variant(Id<Shape>),
}

type Cells<'p> = SmallVec<[&'p Pattern; 4]>;

#[derive(Clone)]
struct Row<'p> {
    arm: usize,
    /// The patterns in reverse order of columns, so that the first column can be popped.
    cells: Cells<'p>,
}

/// An example that no arm matches: the text of a value for each column, in reverse order as in [`Row::cells`].
type Witness = Vec<String>;

struct TooCostly;

struct Search<'p> {
    types: &'p Types,
    arms: &'p [Arm],
    is_reached: Vec<bool>,
    budget: &'p mut usize,
}

impl Checker<'_> {
    pub(super) fn check_coverage(&mut self, arms: &[Arm], written: &[tree::Arm], span: Span) {
        self.coverage_budget +=
            written.iter().map(|arm| arm.pattern.span.range().len()).sum::<usize>() * EARNED_BY_A_BYTE;
        let rows = arms.iter().enumerate().map(|(arm, it)| Row { arm, cells: smallvec![&it.pattern] }).collect();
        let mut search =
            Search { types: &self.types, arms, is_reached: vec![false; arms.len()], budget: &mut self.coverage_budget };
        let outcome = search.split(rows, 1);
        let is_reached = search.is_reached;
        let error = |message| Code::NotExhaustive.at(span, message);
        let Ok(witness) = outcome else {
            return self
                .diagnostics
                .push(error("this `match` is too costly to check".into()).with_help("split it into several"));
        };
        let missed = witness.map(|witness| error(format!("this `match` does not cover `{}`", witness.concat())));
        self.diagnostics.extend(missed.map(|error| error.with_help("add an arm for it, or for `_`, without a guard")));
        for (arm, _) in written.iter().zip(is_reached).filter(|(_, is_reached)| !is_reached) {
            self.report(Code::DeadArm, arm.pattern.span, "the arms before this one take all that it could");
        }
    }
}

impl<'p> Search<'p> {
    fn spend(&mut self, cells: usize) -> Result<(), TooCostly> {
        let left = self.budget.checked_sub(cells + 1);
        *self.budget = left.unwrap_or(0);
        left.map(drop).ok_or(TooCostly)
    }

    /// Marks the arms that some value reaches, and returns an example of a value that no row matches, if there is one.
    fn split(&mut self, mut rows: Vec<Row<'p>>, columns: usize) -> Result<Option<Witness>, TooCostly> {
        self.spend(rows.len() * columns + columns)?;

        // No value gets past an unguarded row of wildcards. If only such rows are left, the search ends here.
        let takes_all = |row: &Row<'_>| row.cells.iter().all(|cell| matches!(cell, Pattern::Any | Pattern::Bind(_)));
        let last = rows.iter().position(|row| self.arms[row.arm].guard.is_none() && takes_all(row));
        rows.truncate(last.map_or(rows.len(), |last| last + 1));
        if rows.iter().all(takes_all) {
            rows.iter().for_each(|row| self.is_reached[row.arm] = true);
            return Ok(last.is_none().then(|| vec!["_".into(); columns]));
        }

        // Expand the `a | b` alternatives in the first column, and group the rows by their constructor there. Rows with
        // a wildcard go in `wild`, and belong to every group.
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let mut wild = Vec::new();
        let mut expanded = Vec::new();
        for row in &rows {
            let mut alternatives: Cells = smallvec![row.cells[columns - 1]];
            while let Some(cell) = alternatives.pop() {
                self.spend(if let Pattern::Equal(value) = cell { value.bytes() / 16 } else { 0 })?;
                if let Pattern::Either(more) = cell {
                    alternatives.extend(more.iter().rev());
                    continue;
                }
                head(cell).map_or(&mut wild, |head| groups.entry(head).or_default()).push(expanded.len());
                expanded.push((row, cell));
            }
        }

        // Search each group. If the rows leave a constructor out, search the wildcard rows alone too.
        let other = self.unmentioned(&groups);
        let mut found = None;
        for (head, mut members) in groups
            .into_iter()
            .map(|(head, members)| (Some(head), members))
            .chain(other.as_ref().map(|_| (None, Vec::new())))
        {
            members.extend(&wild);
            members.sort_unstable();
            let width = head.map_or(0, |head| self.width(head));
            self.spend(members.len() * (columns + width))?;
            let members = members.into_iter().map(|index| expanded[index]);
            let rows = members.map(|(row, first)| specialise(row, first, width)).collect();
            if let Some(mut witness) = deeper(|| self.split(rows, columns - 1 + width))?.filter(|_| found.is_none()) {
                let fields = witness.split_off(columns - 1);
                witness.extend(head.map_or(other.clone(), |head| Some(self.text(head, &fields))));
                found = Some(witness);
            }
        }
        Ok(found)
    }

    /// The number of fields of a constructor.
    fn width(&self, head: Head<'_>) -> usize {
        match head {
            Head::Variant(variant) => self.types.shapes[variant].fields.len(),
            _ => usize::from(head == Head::Present),
        }
    }

    /// The text of a value whose constructor is not among `groups`, if the type has one.
    fn unmentioned<T>(&self, groups: &BTreeMap<Head<'p>, T>) -> Option<String> {
        let is_missing = |head: &Head<'p>| !groups.contains_key(head);
        let missing = match groups.keys().next() {
            Some(Head::Absent | Head::Present) => [Head::Absent, Head::Present].into_iter().find(is_missing),
            Some(Head::Bool(_)) => [false, true].map(Head::Bool).into_iter().find(is_missing),
            Some(&Head::Variant(variant)) => self.types.sums[self.types.shapes[variant].sum?]
                .variants
                .iter()
                .copied()
                .map(Head::Variant)
                .find(is_missing),
            _ => return Some("_".into()),
        };
        missing.map(|head| self.text(head, &[]))
    }

    /// The text of a value for a message. `fields` are in reverse order, and may be empty if they do not matter.
    fn text(&self, head: Head<'_>, fields: &[String]) -> String {
        match head {
            Head::Absent => "none".into(),
            Head::Present => fields.first().map_or("_", |content| content).into(),
            Head::Bool(truth) => truth.to_string(),
            Head::Int(int) => int.to_string(),
            Head::Str(text) => format!("{text:?}"),
            Head::Variant(variant) if self.types.shapes[variant].is_bare => self.types.shapes[variant].name.to_string(),
            Head::Variant(variant) => {
                let shape = &self.types.shapes[variant];
                let telling = shape.fields.names().zip(fields.iter().rev()).filter(|(_, text)| *text != "_");
                let mut parts = Vec::from_iter(telling.map(|(name, text)| format!("{name} = {text}")));
                if parts.len() < shape.fields.len() {
                    parts.push("..".into());
                }
                format!("{}({})", shape.name, parts.join(", "))
            }
        }
    }
}

fn head(pattern: &Pattern) -> Option<Head<'_>> {
    Some(match pattern {
        Pattern::Any | Pattern::Bind(_) | Pattern::Either(_) => return None,
        Pattern::Present(_) => Head::Present,
        &(Pattern::Variant(variant, _) | Pattern::Equal(Value::Tag(variant))) => Head::Variant(variant),
        &Pattern::Equal(Value::Bool(truth)) => Head::Bool(truth),
        &Pattern::Equal(Value::Int(int)) => Head::Int(int),
        Pattern::Equal(Value::Str(text)) => Head::Str(text),
        Pattern::Equal(_) => Head::Absent,
    })
}

/// Replaces the first column of `row` with the `width` patterns inside `first`, which is the alternative chosen for
/// that column.
fn specialise<'p>(row: &Row<'p>, first: &'p Pattern, width: usize) -> Row<'p> {
    let mut cells = Cells::from_slice(&row.cells[..row.cells.len() - 1]);
    cells.resize(cells.len() + width, &Pattern::Any);
    let end = cells.len();
    match first {
        Pattern::Present(content) => cells[end - 1] = content,
        Pattern::Variant(_, fields) => fields.iter().for_each(|(field, cell)| cells[end - 1 - *field as usize] = cell),
        _ => {}
    }
    Row { arm: row.arm, cells }
}
