//! Lowers perturbations, distances and formulas. A reference becomes the root of what it names.
//!
//! In a draft a name may be unresolved. It then stands for some harmless node, so that the constants around it are
//! still evaluated.

use staunch_core::limits::deeper;

use super::Lowerer;
use crate::Type;
use crate::arena::Id;
use crate::ir::{
    Atom, Direction, DistanceIr, DistanceRef, FormulaIr, FormulaRef, Interval, PerturbationIr, PerturbationRef,
    Temporal,
};
use crate::syntax::ast::{
    self, DistanceExpression, DistanceId, FormulaId, NameId, PerturbationExpression, PerturbationId, RobtlFormula,
};

impl Lowerer<'_> {
    pub fn interval(&mut self, interval: ast::Interval) -> Interval {
        Interval { from: self.expr(interval.from), to: self.expr(interval.to), span: interval.span }
    }

    fn temporal<Syntax, Node>(
        &mut self,
        temporal: Temporal<Syntax, ast::Interval>,
        lower: fn(&mut Self, Syntax) -> Node,
    ) -> Temporal<Node, Interval> {
        Temporal {
            window: self.interval(temporal.window),
            operator: temporal.operator.map(|operand| lower(self, operand)),
        }
    }

    /// For a node whose links a draft never follows.
    fn find_any<T>(&self, name: NameId) -> Id<T> {
        self.find(name).unwrap_or(Id::new(0))
    }

    pub fn perturbation(&mut self, perturbation: PerturbationId) -> PerturbationRef {
        deeper(|| {
            let node = match self.tree.perturbations[perturbation].kind {
                PerturbationExpression::Nil => PerturbationIr::Sequence(Box::default()),
                PerturbationExpression::Reference(name) => match self.find(name) {
                    Some(declared) => return self.ir.perturbations[declared].root,
                    None => PerturbationIr::Sequence(Box::default()),
                },
                PerturbationExpression::Parenthesised(inner) => return self.perturbation(inner),
                PerturbationExpression::Idle(slots) => PerturbationIr::Idle(self.expr(slots)),
                PerturbationExpression::Atomic { ref bindings, ref assignments, delay } => PerturbationIr::Atomic {
                    action: self.in_step(|lowerer| lowerer.action(bindings, assignments)),
                    delay: self.expr(delay),
                },
                PerturbationExpression::Repeat(inner, count) => {
                    PerturbationIr::Repeat(self.perturbation(inner), count.map(|count| self.expr(count)))
                }
                PerturbationExpression::Sequence(ref parts) => {
                    PerturbationIr::Sequence(parts.iter().map(|&part| self.perturbation(part)).collect())
                }
            };
            self.ir.perturbation_nodes.push(node)
        })
    }

    pub fn distance(&mut self, distance: DistanceId) -> DistanceRef {
        let distance = &self.tree.distances[distance];
        deeper(|| {
            let node = match distance.kind {
                DistanceExpression::Atom(direction, penalty) => DistanceIr::Atom(direction, self.find_any(penalty)),
                DistanceExpression::Reference(name) => match self.find(name) {
                    Some(declared) => return self.ir.distances[declared].root,
                    None => DistanceIr::Atom(Direction::Up, Id::new(0)),
                },
                DistanceExpression::Parenthesised(inner) => return self.distance(inner),
                DistanceExpression::Min(left, right) => DistanceIr::Min(self.distance(left), self.distance(right)),
                DistanceExpression::Max(left, right) => DistanceIr::Max(self.distance(left), self.distance(right)),
                DistanceExpression::Temporal(temporal) => DistanceIr::Temporal(self.temporal(temporal, Self::distance)),
                DistanceExpression::Sum(ref terms) => {
                    let terms =
                        terms.iter().map(|&(weight, term)| (self.converted(weight, Type::Real), self.distance(term)));
                    DistanceIr::Sum { terms: terms.collect(), span: distance.span }
                }
                DistanceExpression::Compare(inner, relation, threshold) => {
                    DistanceIr::Compare(self.distance(inner), relation, self.converted(threshold, Type::Real))
                }
            };
            self.ir.distance_nodes.push(node)
        })
    }

    pub fn formula(&mut self, formula: FormulaId) -> FormulaRef {
        deeper(|| {
            let node = match self.tree.formulas[formula].kind {
                RobtlFormula::Constant(truth) => FormulaIr::Constant(truth),
                RobtlFormula::Reference(name) => match self.find(name) {
                    Some(declared) => return self.ir.formulas[declared].root,
                    None => FormulaIr::Constant(false),
                },
                RobtlFormula::Parenthesised(inner) => return self.formula(inner),
                RobtlFormula::Atom { distance, perturbation, relation, threshold } => FormulaIr::Atom(Atom {
                    distance: self.find_any(distance),
                    perturbation: self.find_any(perturbation),
                    relation,
                    threshold: self.converted(threshold, Type::Real),
                }),
                RobtlFormula::Not(inner) => FormulaIr::Not(self.formula(inner)),
                RobtlFormula::And(left, right) => FormulaIr::And(self.formula(left), self.formula(right)),
                RobtlFormula::Or(left, right) => FormulaIr::Or(self.formula(left), self.formula(right)),
                RobtlFormula::Implies(premise, conclusion) => {
                    let denied = FormulaIr::Not(self.formula(premise));
                    FormulaIr::Or(self.ir.formula_nodes.push(denied), self.formula(conclusion))
                }
                RobtlFormula::Temporal(temporal) => FormulaIr::Temporal(self.temporal(temporal, Self::formula)),
            };
            self.ir.formula_nodes.push(node)
        })
    }
}
