//! From a checked specification to the IR.

mod commands;
mod expressions;
mod temporal;

use staunch_core::Diagnostics;

use crate::arena::{Id, IdVec};
use crate::check::{DefKind, Definition, SymbolTable, TypeTable};
use crate::ir::{
    self, Arenas, Declared, EnumInfo, ExprNode, ExprRef, FunctionIr, GlobalInit, IrProgram, SlotId, SlotInfo, SlotKind,
    TableIr, VariableInfo,
};
use crate::limits::MAX_STEP_OPERATIONS;
use crate::syntax::ast::{Binding, BodyId, Declaration, NameId, Tree, TypeName, Variable};
use crate::{DiagnosticKind, StarkSpecification, Type};

/// Lowers `specification` to the IR. It fails only for a model whose calls could make one step take too long.
pub fn lower(specification: &StarkSpecification) -> Result<IrProgram, Diagnostics> {
    let mut lowerer = Lowerer::run(specification.tree(), specification.symbols(), specification.types());
    debug_assert_eq!(lowerer.ir.validate(), Ok(()));
    lowerer.ir.step_operations += lowerer.cost_of_calls()?;
    let ir = lowerer.ir;
    log::debug!(
        "lowered to {} expressions, {} commands and {} slots",
        ir.exprs.len(),
        ir.commands.len(),
        ir.slots.len()
    );
    Ok(IrProgram::new(ir))
}

/// Lowers a tree that may have mistakes, so that its constants can be evaluated. An expression with no type becomes
/// [`ExprNode::Invalid`], and a part with an unresolved name is left out.
pub(crate) fn draft(tree: &Tree, symbols: &SymbolTable, types: &TypeTable) -> Arenas {
    Lowerer::run(tree, symbols, types).ir
}

struct Lowerer<'a> {
    tree: &'a Tree,
    symbols: &'a SymbolTable,
    types: &'a TypeTable,
    ir: Arenas,
    /// The index that each definition has in the arena of its kind.
    lowered: IdVec<Definition, Option<usize>>,
    sites: u32,
    /// Whether what is being lowered runs for every sample, and is not in a function.
    in_step: bool,
    /// The calls that were lowered so.
    step_calls: Vec<ExprRef>,
}

impl<'a> Lowerer<'a> {
    fn run(tree: &'a Tree, symbols: &'a SymbolTable, types: &'a TypeTable) -> Self {
        let lowered = symbols.definitions.parallel(None);
        let ir = Arenas::default();
        let mut lowerer = Self { tree, symbols, types, ir, lowered, sites: 0, in_step: false, step_calls: Vec::new() };
        for variable in tree.variables() {
            lowerer.allocate(variable.name);
        }
        for declaration in &tree.declarations {
            if let Declaration::Const(binding) | Declaration::Param(binding) = declaration.kind {
                lowerer.allocate(binding.name);
            }
        }
        for declaration in &tree.declarations {
            lowerer.declaration(&declaration.kind);
        }
        lowerer
    }

    fn text(&self, name: NameId) -> String {
        self.tree.names[name].text.to_string()
    }

    /// Notes that what `name` declares has become `id`.
    fn record<T>(&mut self, name: NameId, id: Id<T>) {
        log::trace!("`{}` is {id:?} of `{}`", self.tree.names[name].text, std::any::type_name::<T>());
        if let Some(definition) = self.symbols.definition(name) {
            let earlier = self.lowered[definition].replace(id.index());
            debug_assert!(earlier.is_none(), "a definition is lowered once");
        }
    }

    /// What `name` refers to. Resolution has made sure of its kind, and that it is lowered by now.
    fn find<T>(&self, name: NameId) -> Option<Id<T>> {
        self.lowered[self.symbols.definition(name)?].map(Id::new)
    }

    /// The type of what `name` declares. In a draft, where it may have none, nothing that is valid reads it.
    fn declared_type(&self, name: NameId) -> Type {
        self.symbols.definition(name).and_then(|definition| self.types.of_definition(definition)).unwrap_or(Type::Real)
    }

    fn allocate(&mut self, name: NameId) -> SlotId {
        let kind = match self.symbols.definition(name).map(|definition| self.symbols.definitions[definition].kind) {
            Some(DefKind::Variable) => SlotKind::Variable,
            Some(DefKind::Const) => SlotKind::Const,
            Some(DefKind::Param) => SlotKind::Param,
            _ => SlotKind::Local,
        };
        let ty = self.declared_type(name);
        let span = self.tree.names[name].span;
        let slot = self.ir.slots.push(SlotInfo { name: self.text(name), ty, kind, span });
        self.record(name, slot);
        slot
    }

    fn in_step<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_step, true);
        let lowered = lower(self);
        self.in_step = outer;
        lowered
    }

    fn declaration(&mut self, declaration: &Declaration) -> Option<()> {
        match *declaration {
            Declaration::Const(Binding { name, value }) | Declaration::Param(Binding { name, value }) => {
                let global = GlobalInit { slot: self.find(name)?, value: self.expr(value) };
                self.ir.globals.push(global);
            }
            Declaration::Table { name, ref values } => {
                let ty = self.declared_type(name);
                let values = values.iter().map(|&value| self.converted(value, ty)).collect();
                let table = self.ir.tables.push(TableIr { name: self.text(name), ty, values });
                self.record(name, table);
            }
            Declaration::Type { name, ref values } => {
                let values = values.iter().map(|&value| self.text(value)).collect();
                self.ir.enums.push(EnumInfo { name: self.text(name), values });
            }
            Declaration::Variables { ref variables, .. } => self.variables(variables)?,
            Declaration::Function { name, ref parameters, body } => self.function(name, parameters, body),
            Declaration::Component(ref component) => {
                self.variables(&component.variables)?;
                self.in_step(|lowerer| lowerer.component(component));
            }
            Declaration::Environment { body, .. } => {
                self.ir.environment = Some(self.in_step(|lowerer| lowerer.command(body)))
            }
            Declaration::Penalty(Binding { name, value }) => {
                let root = self.in_step(|lowerer| lowerer.converted(value, Type::Real));
                self.declare(name, root, |ir| &mut ir.penalties);
            }
            Declaration::Perturbation { name, value } => {
                let root = self.perturbation(value);
                self.declare(name, root, |ir| &mut ir.perturbations);
            }
            Declaration::Distance { name, value } => {
                let root = self.distance(value);
                self.declare(name, root, |ir| &mut ir.distances);
            }
            Declaration::Formula { name, value } => {
                let root = self.formula(value);
                self.declare(name, root, |ir| &mut ir.formulas);
            }
        }
        Some(())
    }

    fn declare<Root>(
        &mut self,
        name: NameId,
        root: Root,
        arena: fn(&mut Arenas) -> &mut crate::arena::Arena<Declared<Root>>,
    ) {
        let declared = Declared { name: self.text(name), root };
        let id = arena(&mut self.ir).push(declared);
        self.record(name, id);
    }

    fn variables(&mut self, variables: &[Variable]) -> Option<()> {
        for variable in variables {
            let slot: SlotId = self.find(variable.name)?;
            let range = variable.range.map(|range| self.interval(range));
            let initial = self.in_step(|lowerer| lowerer.converted(variable.initial, lowerer.ir.slots[slot].ty));
            self.ir.variables.push(VariableInfo { slot, range, initial });
        }
        Some(())
    }

    fn function(&mut self, name: NameId, parameters: &[(TypeName, NameId)], body: BodyId) {
        let parameters = parameters.iter().map(|&(_, name)| self.allocate(name)).collect();
        let result = self.declared_type(name);
        let body = self.body(body, result);
        // Recorded only now, so that no call in its body could name it.
        let function = self.ir.functions.push(FunctionIr { name: self.text(name), parameters, result, body });
        self.record(name, function);
    }

    /// The operations that the calls of one step can take, unless they are too many.
    fn cost_of_calls(&self) -> Result<u64, Diagnostics> {
        let costs = ir::cost::of_functions(&self.ir);
        let mut total = 0u64;
        for &call in &self.step_calls {
            let ExprNode::Call { function, .. } = self.ir.exprs[call] else { continue };
            total = total.saturating_add(costs[function].path);
            if total > MAX_STEP_OPERATIONS {
                let message = format!("with this call, one step could take more than {MAX_STEP_OPERATIONS} operations");
                let error = DiagnosticKind::StepTooCostly.at(self.ir.expr_spans[call], message);
                return Err(vec![error.with_help("bind a result that is needed twice with `let`")].into());
            }
        }
        Ok(total)
    }
}
