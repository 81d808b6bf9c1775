//! Divides the risk of one result among the ends of its atoms' intervals.
//!
//! Only some ends matter. The high end of a maximum is right if that of its truly largest member is, so each member may
//! take the whole risk. Its low end is right only if those of all its members are, so they divide the risk. A minimum is
//! the reverse.
//!
//! A formula is treated as a distance that is **0 where it holds and 1 where it fails**. So `&&` and `\G` are maxima, `||`
//! and `\F` are minima, a wrong `true` is a wrong high end, and a wrong `false` is a wrong low end.

use std::collections::BTreeMap;

use super::demand::Demand;
use super::shape::{Node, Shape};
use crate::ir::{Relation, TemporalOperator};
use crate::semantics::constants::Constants;
use crate::stats::{Ends, Risk};

/// The risk for one end of a node, over all the steps at which that end must be right.
#[derive(Clone, Copy)]
struct Share {
    risk: Risk,
    /// An upper bound on the number of those steps. Each gets an equal part of the risk.
    steps: f64,
}

impl Share {
    fn whole(risk: Risk) -> Self {
        Self { risk, steps: 1.0 }
    }

    fn at_one_step(self) -> Risk {
        self.risk.divided_by(self.steps)
    }

    /// For each operand, when one of them matters. Which one may differ from step to step, so each step gets its own risk.
    ///
    /// A window of which one step matters needs no such care: it has one operand, and passes its share on as it is.
    fn for_any_one(self) -> Self {
        Self::whole(self.at_one_step())
    }

    /// For an operand that gets this `fraction`, when all of them matter.
    fn part(self, fraction: f64) -> Self {
        Self { risk: self.risk.divided_by(1.0 / fraction), ..self }
    }

    /// For the operand of a window, when all its steps at these `offsets` matter.
    fn over(self, offsets: &std::ops::RangeInclusive<u64>) -> Self {
        Self { steps: self.steps * (offsets.end() - offsets.start() + 1) as f64, ..self }
    }

    /// A share that is safe where either is needed.
    fn strictest(self, other: Self) -> Self {
        Self { risk: self.risk.min(other.risk), steps: self.steps.max(other.steps) }
    }
}

/// The risks of each atom of `root`, at each of its steps, if the ends of `root` may be wrong with `risks`.
///
/// `demand` is that of `root` at one step.
pub(crate) fn of_atoms<N: Node>(
    constants: &Constants,
    root: N,
    demand: &Demand<N>,
    risks: Ends<Risk>,
) -> BTreeMap<N, Ends<Risk>> {
    // A node's operands sort before it, so both passes can follow the order of a map.
    //
    // 1. From the atoms up, count the atoms below each node. Operands divide a risk in proportion to those counts.
    let mut counts = BTreeMap::<N, f64>::new();
    for &node in demand.nodes.keys() {
        let count = match node.shape(constants) {
            Shape::Atom => 1.0,
            shape => shape.operands().iter().map(|(operand, _)| counts[operand]).sum(),
        };
        // Shared operands can make a count grow exponentially, and infinity would spoil the proportions.
        counts.insert(node, count.min(1e300));
    }

    // 2. From the root down, pass each node's shares on to its operands.
    let mut queue = BTreeMap::from([(root, Ends { low: Share::whole(risks.low), high: Share::whole(risks.high) })]);
    let mut atoms = BTreeMap::new();
    while let Some((node, mut shares)) = queue.pop_last() {
        // Nested windows overlap, and a step that several of them hold counts once.
        let distinct_steps = demand.nodes[&node].steps.len() as f64;
        shares.low.steps = shares.low.steps.min(distinct_steps);
        shares.high.steps = shares.high.steps.min(distinct_steps);

        let shape = node.shape(constants);
        if let Shape::Atom = shape {
            atoms.insert(node, Ends { low: shares.low.at_one_step(), high: shares.high.at_one_step() });
        }
        let operands = shape.operands();
        let total: f64 = operands.iter().map(|(operand, _)| counts[operand]).sum();
        for (index, (operand, offsets)) in operands.iter().enumerate().filter(|(_, (operand, _))| counts[operand] > 0.0)
        {
            let Ends { low, high } = shares;
            let fraction = counts[operand] / total;
            // An until whose window has one step never looks at its left side, and has only its right as an operand.
            let is_left_of_two = index + 1 < operands.len();
            let own = match shape {
                Shape::Constant | Shape::Atom => unreachable!("it has no operands"),
                Shape::Max(_) => Ends { low: low.part(fraction), high: high.for_any_one() },
                Shape::Min(_) => Ends { low: low.for_any_one(), high: high.part(fraction) },
                Shape::Sum(_) => Ends { low: low.part(fraction), high: high.part(fraction) },
                Shape::Not(_) => shares.swapped(),
                Shape::Compare(_, relation) => of_compared(shares, relation),
                Shape::Window(TemporalOperator::Always(_), _) => Ends { low: low.over(offsets), high },
                Shape::Window(TemporalOperator::Eventually(_), _) => Ends { low, high: high.over(offsets) },
                // In `left \U right`, the left side is a maximum over steps, and the right side a minimum.
                Shape::Window(TemporalOperator::Until(..), _) if is_left_of_two => {
                    Ends { low: low.part(fraction).over(offsets), high: high.part(fraction) }
                }
                Shape::Window(TemporalOperator::Until(..), _) => {
                    Ends { low: low.part(fraction), high: high.part(fraction).over(offsets) }
                }
            };
            let merged = queue.entry(*operand).or_insert(own);
            *merged = Ends { low: merged.low.strictest(own.low), high: merged.high.strictest(own.high) };
        }
    }
    atoms
}

/// The risks of the distance of a formula's atom, which has this `relation` and these `risks`.
pub(crate) fn of_distance(risks: Ends<Risk>, relation: Relation) -> Ends<Risk> {
    let shares = of_compared(Ends { low: Share::whole(risks.low), high: Share::whole(risks.high) }, relation);
    Ends { low: shares.low.at_one_step(), high: shares.high.at_one_step() }
}

/// The shares of a distance, given those of its comparison with a threshold.
fn of_compared(shares: Ends<Share>, relation: Relation) -> Ends<Share> {
    // `d == c` is wrongly true only if the interval misses the real distance, at whichever end lies on its side of `c`: one end
    // matters. It is wrongly false if either end has crossed `c`: both matter.
    let of_equality = |shares: Ends<Share>| Ends::both(shares.high.for_any_one().strictest(shares.low.part(0.5)));
    match relation {
        Relation::Less | Relation::LessOrEqual => shares,
        Relation::Greater | Relation::GreaterOrEqual => shares.swapped(),
        Relation::Equal => of_equality(shares),
        Relation::NotEqual => of_equality(shares.swapped()),
    }
}

#[cfg(test)]
mod tests {
    use staunch_core::limits::Bytes;

    use super::*;
    use crate::{UntypedStarkSpecification, lower};

    /// For each atom of `formula`, the parts into which the risks of a wrong `false` and of a wrong `true` are divided.
    fn parts(formula: &str) -> Vec<(u32, u32)> {
        let formula = formula.replace('A', r"\D[d, p] <= 1");
        let source = format!("penalty r = 1; perturbation p = nil; distance d = < r; formula f = {formula};");
        let program = lower(&UntypedStarkSpecification::parse(&source).unwrap().check().unwrap()).unwrap();
        let constants = Constants::evaluate(&program).unwrap();
        let root = program.formulas[program.formula("f").unwrap()].root;
        let demand = Demand::of_one_step(&constants, root, Bytes(1 << 30)).unwrap();
        let parts = |risk: Risk| libm::exp(risk.log_inverse()).round() as u32;
        let risks = of_atoms(&constants, root, &demand, Ends::both(Risk::new(1.0)));
        risks.values().map(|risks| (parts(risks.low), parts(risks.high))).collect()
    }

    #[test]
    fn the_risk_is_divided_only_among_the_ends_that_must_all_hold() {
        assert_eq!(parts("A && A && A"), [(3, 1); 3]);
        assert_eq!(parts("A || !A"), [(1, 2), (2, 1)]);
        assert_eq!(parts(r"\G[0, 9] A"), [(10, 1)]);
        assert_eq!(parts(r"\G[0, 9] \F[1, 3] A"), [(10, 3)]);
        assert_eq!(parts(r"A \U[0, 4] A"), [(8, 2), (2, 10)]);
        assert_eq!(parts(r"!(true \U[0, 2] A)"), [(1, 3)]);
    }

    #[test]
    fn overlapping_windows_count_a_step_once_unless_a_choice_lies_between_them() {
        assert_eq!(parts(r"\G[0, 9] \G[0, 9] A"), [(19, 1)]);
        assert_eq!(parts(r"\G[0, 9] (\G[0, 9] A && \G[0, 9] A)"), [(38, 1); 2]);
        assert_eq!(parts(r"\G[0, 9] (\G[0, 9] A || \G[0, 9] A)"), [(100, 2); 2]);
    }
}
