//! The compiler, from a resolved file to the instructions of [`code`](crate::runtime::code).
//!
//! `constants` first finds the expressions whose values are known. One walk over the tree then emits each function into
//! a `FunctionBuilder`. Registers are allocated like a stack: a function's variables come first, and each expression
//! reserves temporaries above them and frees them when it is done.

mod annotations;
mod builder;
mod calls;
mod constants;
mod containers;
mod expressions;
mod functions;
mod statements;
mod templates;
mod variables;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use staunch_core::Source;
use staunch_core::arena::IdVec;

use crate::ast::{Expr, Function, Stmt, Tree};
use crate::resolve::{Home, Variable, VariableId};
use crate::runtime::code::Code;
use crate::runtime::heap::Handle;
use crate::runtime::module::Globals;
use crate::{Environment, Failure, FileOptions, Module, Object, ResolvedFile, Result, Value, meter};
use builder::FunctionBuilder;
use constants::Constants;
use variables::Storage;

/// The instructions that let a tool watch the run. Code that is compiled without them pays nothing.
#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    /// For a profiler.
    pub samples: bool,
    /// For a debugger.
    pub steps: bool,
}

struct Compiler<'a> {
    file: &'a ResolvedFile,
    tree: &'a Tree,
    source: &'a Arc<Source>,
    text: Value,
    globals: Handle<Globals>,
    options: FileOptions,
    hooks: Hooks,
    constants: Constants<'a>,
    storage: IdVec<Variable, Storage>,
    /// The variables of each function, but for those of its comprehensions.
    locals: IdVec<Function, Vec<VariableId>>,
    /// The offsets at which catch blocks end. A statement holds a catch block exactly if it ends at one of them.
    catch_ends: HashSet<u32>,
    /// The function being compiled.
    builder: FunctionBuilder,
    /// The first failure in compiling a function, such as its needing too many registers.
    failure: Option<Failure>,
}

/// A value that counts as much memory as `source` and its table of line starts, which a diagnostic builds.
pub(crate) fn counted_text(source: &Source) -> Result<Value> {
    struct Text(usize);
    impl Object for Text {
        fn type_name(&self) -> &str {
            "source"
        }

        fn size(&self) -> usize {
            self.0
        }
    }
    let text = source.text().as_bytes();
    let size = text.len() + memchr::memchr_iter(b'\n', text).count() * size_of::<usize>();
    meter::afford(size).map(|()| Value::object(Text(size)))
}

/// The top-level code of `file`, which binds the globals of `module`. It returns the value of its last statement, if
/// that is an expression.
pub(crate) fn compile(
    file: &ResolvedFile,
    source: &Arc<Source>,
    text: Value,
    environment: &Environment,
    module: &Module,
    hooks: Hooks,
) -> Result<Handle<Code>> {
    let tree = file.tree();
    let mut locals = tree.functions.parallel(Vec::new());
    let mut storage = file.variables().parallel(Storage::Unassigned);
    for (id, variable) in file.variables().iter().filter(|(_, variable)| !variable.is_in_comprehension) {
        let name = tree.text(variable.name);
        match variable.home {
            Home::Local(function) => locals[function].push(id),
            Home::Global | Home::File => {
                storage[id] = Storage::Slot(module.declare(name, variable.home == Home::Global)?)
            }
            Home::Predeclared => storage[id] = module.slot(name).map_or(Storage::Unassigned, Storage::Slot),
        }
    }
    let is_fixed =
        |&(id, variable): &(_, &Variable)| variable.home == Home::Predeclared && storage[id] == Storage::Unassigned;
    let fixed = file.variables().iter().filter(is_fixed).map(|(id, it)| (id, environment.get(tree.text(it.name))));
    let fixed = HashMap::from_iter(fixed);
    let predeclared = |id: VariableId| fixed.get(&id).cloned().flatten();
    let catch_blocks = tree.exprs.values().filter(|expr| matches!(expr.kind, Expr::CatchBlock { .. }));
    let compiler = Compiler {
        constants: Constants::fold(file, source, predeclared)?,
        catch_ends: catch_blocks.map(|expr| expr.span.end).collect(),
        globals: module.0.clone(),
        options: environment.options,
        builder: FunctionBuilder::default(),
        failure: None,
        file,
        tree,
        source,
        text,
        hooks,
        storage,
        locals,
    };
    match tree.statements.split_last().map(|(&last, before)| (&tree.stmts[last].kind, before)) {
        Some((&Stmt::Expr(result), before)) => compiler.top_level(before, Some(result)),
        _ => compiler.top_level(&tree.statements, None),
    }
}
