//! Runs a checked program. It evaluates expressions by walking their trees, and passes each contribution to the merge.

/// Binds `name` to a reference to the value of a [`Run`], or returns its error. Unlike `?`, this does not move the value,
/// which stalls the processor if the value has only just been written.
macro_rules! borrow {
    ($name:ident = $run:expr) => {
        let result = $run;
        let $name = match result {
            Ok(ref value) => value,
            Err(error) => return Err(error),
        };
    };
}

mod builtins;
mod calls;
mod collections;
mod compare;
mod encodings;
mod expressions;
mod inputs;
mod meter;
mod records;
mod refinements;
mod statements;
mod strings;
mod tables;
mod union;

use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashMap;
use staunch_core::Diagnostic;
use staunch_core::arena::{Id, IdVec};
use staunch_core::data::Data;
use staunch_core::limits::deeper;

pub use self::calls::Anchors;
pub use self::meter::{Limits, Meter, too_large};
use self::tables::Tables;
use crate::code::Code;
use crate::merge::{Action, Merge, Part};
use crate::pattern::{Cache, Patterns, Regex};
use crate::program::{Body, Global, Program, Statement};
use crate::value::{Height, Value};

/// A value, or the error that ends the evaluation.
pub type Run<T = Value> = Result<T, Box<Diagnostic>>;

/// The values that the host gives in place of some globals.
pub type Inputs = HashMap<Id<Global>, Arc<Data>>;

/// The state of one evaluation.
pub struct Machine<'p> {
    pub program: &'p Program,
    pub meter: Meter,
    /// The frames of the active calls. A frame's locals start at `base`. Its captures lie just below that in reverse
    /// order, so capture `i` is at `base - 1 - i`.
    stack: Vec<Value>,
    /// Where the present frame starts.
    base: usize,
    globals: IdVec<Global, Option<Value>>,
    inputs: Inputs,
    /// How many globals have been started, counted along `Compiled::order`.
    finished_globals: usize,
    /// A shared buffer for building strings. A nested interpolation appends to it, and truncates it again when it is
    /// done.
    scratch: String,
    /// The matching state of each pattern that is a literal.
    literal_caches: Vec<Option<Box<Cache>>>,
    patterns: Patterns,
    /// The patterns that were compiled during this evaluation, by their text.
    computed_patterns: HashMap<EcoString, (Regex, Cache)>,
    /// The actions of the `part` that is being evaluated. If this is None, statements act on the merge directly.
    recording: Option<Vec<Action>>,
    /// The part files that have run. The first `include` runs a file directly, and stores None. The second records it
    /// as a part, which later ones replay.
    part_files: HashMap<Id<Body>, Option<(Height, Arc<Part>)>>,
    /// The bodies of the blocks that run only when their map entries are resolved; see `merge/postponed.rs`.
    pub postponed: Vec<&'p [Statement]>,
    pub tables: Tables,
    pub merge: Merge,
    /// This must be the last field, so that it is dropped after every other value.
    pub anchors: Anchors,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program, limits: &Limits, inputs: Inputs) -> Self {
        Self {
            program,
            meter: Meter::new(limits),
            stack: Vec::new(),
            base: 0,
            globals: program.code.globals.parallel(None),
            inputs,
            finished_globals: 0,
            scratch: String::new(),
            literal_caches: program.code.regexes.values().map(|_| None).collect(),
            patterns: Patterns::default(),
            computed_patterns: HashMap::default(),
            recording: None,
            part_files: HashMap::default(),
            postponed: Vec::new(),
            tables: Tables::default(),
            merge: Merge::new(),
            anchors: Anchors::default(),
        }
    }

    /// Runs the libraries and then the entries.
    pub fn run(&mut self) -> Run<()> {
        let code = &self.program.code;
        for (id, _) in code.globals.iter().filter(|(_, global)| global.is_in_library) {
            self.global(id)?;
        }
        code.main.iter().try_for_each(|&body| self.entry(body))
    }

    /// The value of a global. If it has not run, the globals run in dependency order up to it. So a long chain of
    /// globals is a loop, and does not count against the limit on nesting.
    fn global(&mut self, id: Id<Global>) -> Run {
        loop {
            if let Some(value) = &self.globals[id] {
                return Ok(value.clone());
            }
            let code = &self.program.code;
            let Some(&next) = code.order.get(self.finished_globals) else {
                let span = code.functions[code.globals[id].function].body.span;
                return Code::UsedTooEarly
                    .fail(span, "this input is needed for the defaults that its own value leaves out");
            };
            self.finished_globals += 1;
            let Global { function, is_late, .. } = code.globals[next];
            let nesting = std::mem::take(&mut self.meter.nesting);
            let value = deeper(|| match self.inputs.remove(&next) {
                Some(data) => self.input(next, &data),
                None if is_late => self.closure(function, code.functions[function].body.span),
                None => self.run_alone(function, &[]),
            })?;
            self.tables.add(&value);
            self.globals[next] = Some(value);
            self.meter.nesting = nesting;
        }
    }
}
