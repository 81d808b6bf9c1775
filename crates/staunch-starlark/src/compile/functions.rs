//! Whole functions, and the top level.

use std::mem;
use std::sync::Arc;

use staunch_core::{FileId, Span};

use super::{Compiler, FunctionBuilder, Storage};
use crate::ast::{Body, ExprId, FunctionId, NameId, Parameter, StmtId};
use crate::limits::MAX_REGISTERS;
use crate::runtime::code::{Code, Info, Layout, LocalPlace, Op, Reg, Target};
use crate::runtime::heap::Handle;
use crate::runtime::value::Table;
use crate::runtime::vm;
use crate::{DiagnosticKind, Failure, Result, Value};

impl Compiler<'_> {
    pub fn top_level(mut self, statements: &[StmtId], result: Option<ExprId>) -> Result<Handle<Code>> {
        let start = Span::new(FileId::ENTRY, 0..0);
        self.suite(statements);
        self.builder.has_catch_block = !self.catch_ends.is_empty();
        result.inspect(|&result| self.step(self.tree.exprs[result].span));
        self.emit_return(result, result.map_or(start, |result| self.tree.exprs[result].span));
        let code = self.finish("<toplevel>", &[], Layout { may_recurse: true, ..Layout::default() }, start);
        self.failure.map_or(code, Err)
    }

    /// Makes a closure of a `def` or a lambda.
    pub fn function(&mut self, id: FunctionId, name: &str, span: Span, to: Reg) {
        let function = &self.tree.functions[id];

        // 1. In the enclosing function, put the captured variables in consecutive registers. Globals need no capture.
        let captures = self.file.captures(id).iter().copied();
        let captures: Vec<_> =
            captures.filter(|&variable| !matches!(self.storage[variable], Storage::Slot(_))).collect();
        let mut layout = Layout {
            captures: captures.len() as u32,
            returns_errors: function.returns_errors,
            may_recurse: self.options.recursion,
            ..Layout::default()
        };

        let first = self.builder.top();
        for &variable in &captures {
            let register = self.builder.reserve(1);
            self.builder.emit(self.pass_on(variable, register), span);
        }

        // 2. Evaluate the defaults into the registers after those, and count the parameters of each kind. The types
        // of the annotations come last.
        let mut named = Vec::new();
        let mut starred = Vec::new();
        let mut are_positional = true;
        let mut positional_only = 0;
        for parameter in &function.parameters {
            match parameter.kind {
                Parameter::Named { name, default, .. } => {
                    let is_required =
                        default.is_none() && are_positional && named.len() == usize::from(layout.required);
                    named.push(name);
                    layout.required = layout.required.saturating_add(is_required.into());
                    layout.positional = layout.positional.saturating_add(are_positional.into());
                    if !is_required {
                        let register = self.builder.reserve(1);
                        match default {
                            Some(default) => self.evaluate(default, register),
                            None => _ = self.builder.emit(Op::Unbind(register), span),
                        }
                    }
                }
                Parameter::Slash => positional_only = named.len(),
                Parameter::Rest { name, .. } => {
                    are_positional = false;
                    layout.has_rest = name.is_some();
                    starred.extend(name);
                }
                Parameter::Keywords { name, .. } => {
                    layout.has_keywords = true;
                    starred.push(name);
                }
            }
        }
        layout.named = named.len() as u16;
        layout.is_simple = starred.is_empty() && layout.named == layout.positional;
        let first_type = self.builder.top().0 - first.0;
        self.evaluate_signature(function, name);

        // 3. Compile the body with a builder of its own.
        let outer =
            mem::replace(&mut self.builder, FunctionBuilder::new(id, captures.iter().copied().zip(0..).collect()));
        (0..).zip(captures).for_each(|(index, variable)| self.show(variable, LocalPlace::Capture(index)));
        self.body(id, named.iter().chain(&starred), first_type.into(), span);
        let key = |(index, &name)| {
            if index < positional_only { Value::small_tuple([self.name(name)]) } else { self.name(name) }
        };
        let keys = Vec::from_iter(named.iter().enumerate().map(key));
        let code = self.finish(name, &keys, layout, span);
        self.builder = outer;

        // 4. Back in the enclosing function, make the closure from the code and those registers.
        match code {
            Ok(code) => {
                _ = self.builder.emit(Op::Function(to, code.into(), first, self.builder.top().0 - first.0), span)
            }
            Err(failure) => _ = self.failure.get_or_insert(failure),
        }
    }

    fn body<'n>(&mut self, id: FunctionId, parameters: impl Iterator<Item = &'n NameId>, first_type: u32, span: Span) {
        for &parameter in parameters {
            let variable = self.variable(parameter);
            let register = self.allocate(variable, !self.file.variables()[variable].is_rebound);
            self.builder.note_bound(register);
            self.show(variable, LocalPlace::Register(register));
        }
        self.expect_arguments(&self.tree.functions[id], first_type);
        for variable in mem::take(&mut self.locals[id]) {
            if self.storage[variable] == Storage::Unassigned {
                let register = self.allocate(variable, false);
                // A debugger reads every variable, so none may hold what an earlier call left there.
                if self.hooks.steps || self.storage[variable] == Storage::Cell(register) {
                    self.builder.emit(Op::Unbind(register), span);
                }
                self.show(variable, LocalPlace::Register(register));
            }
            if let Storage::Cell(register) = self.storage[variable] {
                self.builder.emit(Op::NewCell(register), span);
            }
        }
        self.builder.variables = self.builder.registers_in_use;
        match self.tree.functions[id].body {
            Body::Lambda(result) => {
                self.step(self.tree.exprs[result].span);
                self.emit_return(Some(result), span);
            }
            Body::Def(ref statements) => {
                self.suite(statements);
                let result = self.checked(self.tree.functions[id].result).map(|result| self.tree.exprs[result].span);
                self.emit_return(None, result.unwrap_or(Span { start: span.end, ..span }));
            }
        }
    }

    fn finish(&mut self, name: &str, parameters: &[Value], mut layout: Layout, span: Span) -> Result<Handle<Code>> {
        let mut table = Table::with_capacity(parameters.len())?;
        parameters.iter().try_for_each(|key| table.insert(key, Value::NONE).map(drop))?;
        let parameters = table.into_handle();

        let mut builder = mem::take(&mut self.builder);
        if let Some(instruction) = builder.overflow {
            let place = builder.places[instruction];
            let message = format!("this needs more than {MAX_REGISTERS} variables and arguments at one time");
            let mistake = DiagnosticKind::SourceLimit.at(Span { start: place.start, end: place.end, ..span }, message);
            return Err(Failure::of_mistakes(Arc::clone(self.source), vec![mistake].into()));
        }
        // Only now is it known which variables must start unbound. So that prologue goes after the body: a call enters
        // there, and then jumps to instruction 0.
        builder.checked.sort_unstable();
        builder.checked.dedup();
        if !builder.checked.is_empty() {
            layout.entry = builder.here().0;
            mem::take(&mut builder.checked)
                .into_iter()
                .for_each(|variable| _ = builder.emit(Op::Unbind(variable), span));
            builder.emit(Op::Jump(Target(0)), span);
        }
        layout.registers = builder.most_registers as u16;
        layout.steps = (builder.ops.len() - builder.paid + builder.most_registers / 8) as u32;
        layout.bucket = vm::next_bucket();
        layout.has_defers = builder.has_defers;
        layout.may_unwind = layout.has_defers || layout.returns_errors;
        layout.exact_count = if layout.is_simple { layout.positional } else { u16::MAX };
        builder.places.shrink_to_fit();
        let info = Info {
            name: name.into(),
            source: Arc::clone(self.source),
            places: builder.places.into(),
            loops: builder.loops.into(),
            locals: builder.locals.into(),
        };
        let code = Code { globals: self.globals.clone(), parameters, text: self.text.clone(), layout, info };
        Handle::try_with_tail(code, builder.ops.into_iter())
    }
}
