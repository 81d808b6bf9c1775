//! Refuses recursion, so that every program ends: no function, binding or type may lead back to itself.

use foldhash::{HashMap, HashSet};
use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::graph::{Cycle, Graph};

use super::Checker;
use super::positions::Positions;
use crate::code::{Code, cycle_note};
use crate::program::{Function, Predicate, Refinement, Site};
use crate::types::{Shape, Ty, Type};

/// The call graph, with an edge wherever one function mentions another. Globals, defaults and predicates count as
/// functions too. A lambda counts as part of the function around it.
#[derive(Default)]
pub struct Uses {
    /// The function that is being checked. Statements have none, since nothing can lead back to them.
    pub owner: Option<Id<Function>>,
    graph: Graph,
    /// Each record that a function builds. Building one calls the predicates of its fields, and the defaults of those
    /// that it leaves out. These edges are added last, when all defaults are compiled.
    constructions: Vec<(Id<Function>, Id<Site>, Span)>,
}

impl Uses {
    pub fn link(&mut self, from: Option<Id<Function>>, to: Option<Id<Function>>, span: Span) {
        if let Some((from, to)) = from.zip(to) {
            self.graph.link(from.index(), to.index(), span);
        }
    }

    pub fn mention(&mut self, function: Id<Function>, span: Span) {
        self.link(self.owner, Some(function), span);
    }

    pub fn construct(&mut self, site: Id<Site>, span: Span) {
        self.constructions.extend(self.owner.map(|owner| (owner, site, span)));
    }
}

impl Checker<'_> {
    /// Reports each cycle in the call graph, and puts the globals in an order in which they can run.
    pub(super) fn refuse_recursion(&mut self) {
        self.link_constructions();
        let analysis = self.uses.graph.analyse();
        let unlinked = analysis.order.len()..self.code.functions.len();
        let mut globals = vec![None; self.code.functions.len()];
        self.code.globals.iter().for_each(|(id, global)| globals[global.function.index()] = Some(id));
        self.code.order = analysis.order.into_iter().chain(unlinked).filter_map(|node| globals[node]).collect();
        for cycle in analysis.cycles {
            self.report_recursion(cycle, |node| globals[node].is_some());
        }
    }

    /// Adds an edge from each function that builds a record to the defaults and predicates that this calls.
    fn link_constructions(&mut self) {
        let constructions = std::mem::take(&mut self.uses.constructions);
        let builders = HashSet::from_iter(constructions.iter().map(|construction| construction.0));
        // For each shape, the functions that building it may call, each with its field if it is a default. A function
        // that calls nothing cannot be on a cycle, and is left out.
        let mut runs = HashMap::<Id<Shape>, Vec<(Option<u32>, Id<Function>)>>::default();
        for (owner, site, span) in constructions {
            let Site { shape: Some(shape), given: Some(given) } = &self.code.sites[site] else { continue };
            let runs = runs.entry(*shape).or_insert_with(|| {
                let mut runs = Vec::new();
                for (field, index) in self.types.shapes[*shape].fields.iter().zip(0..) {
                    runs.extend(field.default.map(|default| (Some(index), default)));
                    runs.extend(self.predicates(field.refinement).into_iter().map(|test| (None, test)));
                }
                runs.retain(|run| builders.contains(&run.1) || self.uses.graph.has_edge_from(run.1.index()));
                runs
            });
            if !self.budget.affords(runs.len(), span, "give the struct fewer computed defaults and predicates") {
                return;
            }
            let mut positions = Positions::default();
            given.iter().for_each(|entry| _ = positions.insert(entry.0));
            runs.iter()
                .filter(|run| run.0.is_none_or(|field| !positions.contains(field)))
                .for_each(|run| self.uses.link(Some(owner), Some(run.1), span));
        }
    }

    /// The predicate functions of a refinement, including those for its keys and elements.
    pub(super) fn predicates(&self, refinement: Option<Id<Refinement>>) -> Vec<Id<Function>> {
        let levels = refinement.into_iter().flat_map(|refinement| self.nested_refinements(refinement));
        let predicates = levels.flat_map(|level| &self.code.refinements[level].predicates);
        predicates.filter_map(|it| if let Predicate::Holds(test) = it.0 { Some(test) } else { None }).collect()
    }

    /// A refinement, and those of its keys and elements at any depth.
    pub(super) fn nested_refinements(&self, refinement: Id<Refinement>) -> Vec<Id<Refinement>> {
        let mut found = Vec::new();
        let mut pending = vec![refinement];
        while let Some(id) = pending.pop() {
            let Refinement { keys, items, .. } = &self.code.refinements[id];
            found.push(id);
            pending.extend(keys.iter().chain(items));
        }
        found
    }

    /// Removes the defaults of parameters from a cycle, for the message. A default is compiled as a function of its
    /// own, but a reader sees it as part of the function that has the parameter.
    fn without_parameter_defaults(&self, cycle: &Cycle) -> Cycle {
        let is_default_of = |function: usize, node: usize| {
            let signature = self.signatures.get(Id::new(function));
            signature.is_some_and(|it| it.parameters.iter().any(|parameter| parameter.default == Some(Id::new(node))))
        };
        let mut steps = Vec::new();
        for (index, &(node, span)) in cycle.iter().enumerate() {
            let (previous, _) = cycle[(index + cycle.len() - 1) % cycle.len()];
            let (next, next_span) = cycle[(index + 1) % cycle.len()];
            if !is_default_of(previous, node) {
                steps.push((node, if is_default_of(node, next) { next_span } else { span }));
            }
        }
        steps
    }

    fn report_recursion(&mut self, cycle: Cycle, is_global: impl Fn(usize) -> bool) {
        let mut cycle = self.without_parameter_defaults(&cycle);

        // Start the message at a global if the cycle has one, or else at a named function.
        let rank = |&index: &usize| {
            (!is_global(cycle[index].0), self.signatures.get(Id::new(cycle[index].0)).is_none(), cycle[index].1)
        };
        let first = (0..cycle.len()).min_by_key(rank).unwrap_or(0);
        cycle.rotate_left(first);
        let names = cycle.iter().map(|step| &self.code.functions[Id::new(step.0)].name).filter(|name| !name.is_empty());
        let names = Vec::from_iter(names.map(|name| format!("`{name}`")));
        let (first, span) = cycle[0];
        let error = if is_global(first) {
            Code::UsedTooEarly
                .at(span, format!("{} depends on itself", names[0]))
                .with_note(cycle_note(&names, String::clone))
        } else {
            let message = if let [name] = &names[..] {
                format!("{name} calls itself")
            } else {
                "functions call each other in a cycle".into()
            };
            (Code::Recursion.at(span, message).with_note(cycle_note(&names, String::clone)))
                .with_note("functions cannot recurse, so that every program ends")
                .with_help(
                    "repeat with `fold`, as in `fold(range(1, n + 1), 1, fn(product: Int, i: Int) = product * i)`",
                )
        };
        self.diagnostics.push(error);
    }

    pub(super) fn refuse_recursive_types_and_find_targets(&mut self, root: Option<Id<Shape>>) {
        // Build the graph of which type contains which. Node `i` is shape `i`, and the sum types follow the shapes.
        let shapes = self.types.shapes.len();
        let mut graph = Graph::with_nodes(self.types.shapes.len());
        for (id, shape) in self.types.shapes.iter() {
            let from = shape.sum.map_or(id.index(), |sum| shapes + sum.index());
            for field in shape.fields.iter() {
                match self.types[self.innermost(field.ty)] {
                    Type::Struct(inner) => graph.link(from, inner.index(), field.span),
                    Type::Sum(sum) => graph.link(from, shapes + sum.index(), field.span),
                    _ => {}
                }
            }
        }
        let analysis = graph.analyse();
        for cycle in &analysis.cycles {
            let name = |node: usize| {
                node.checked_sub(shapes)
                    .map_or_else(|| &self.types.shapes[Id::new(node)].name, |sum| &self.types.sums[Id::new(sum)].name)
            };
            let error = Code::RecursiveType.at(cycle[0].1, format!("`{}` contains itself", name(cycle[0].0)));
            let error = error.with_note(cycle_note(cycle, |step| name(step.0).to_string()));
            self.diagnostics
                .push(error.with_help("a value is a finite tree; to link values, name them with a `Ref<T>`"));
        }
        if let Some(root) = root.filter(|_| analysis.cycles.is_empty()) {
            self.find_targets(root, analysis.order.into_iter().rev().filter(|&node| node < shapes).map(Id::new));
        }
    }

    /// The type inside any lists, maps and options.
    fn innermost(&self, mut ty: Ty) -> Ty {
        while let Type::List(inner) | Type::Map(_, inner) | Type::Option(inner) = self.types[ty] {
            ty = inner;
        }
        ty
    }
}
