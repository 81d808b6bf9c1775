//! The language's definition, written as plainly as can be: one sample at a time, on the IR, with no optimisation.
//!
//! It shares only the random numbers and the polynomials of `exp`, `log`, `pow`, `sin` and `cos` with the engine.

use staunch_stark::eval::random::{DrawKey, Loop, Stream, Trajectory};
use staunch_stark::eval::{EvalErrorKind as Kind, math};
use staunch_stark::ir::*;
use staunch_stark::{Span, Value};

pub type Fault = (Kind, Span);

#[derive(Clone)]
pub struct Sample<'a> {
    ir: &'a IrProgram,
    seed: u64,
    index: u64,
    /// Its number, if it is an independent replica. If not, its steps draw as those of the nominal run do.
    replica: Option<u64>,
    /// The perturbation, and the step at which it was applied.
    perturbation: Option<(PerturbationId, u64)>,
    pub step: u64,
    /// The step whose state is read.
    time: u64,
    slots: Vec<Value>,
    /// The state of each thread that has not stopped, and the step at which it runs.
    threads: Vec<Option<(IrStateId, u64)>>,
    writes: Vec<(SlotId, Value)>,
}

enum Exit {
    FellOff,
    Step(IrStateId, u64),
    Exec(IrStateId, Span),
}

impl<'a> Sample<'a> {
    /// A sample whose constants are known, and whose variables are not yet.
    pub fn new(ir: &'a IrProgram, seed: u64, index: u64) -> Self {
        let (slots, threads) =
            (vec![Value::Int(0); ir.slots.len()], ir.threads().map(|first| Some((first, 1))).collect());
        let mut sample = Self {
            ir,
            seed,
            index,
            replica: None,
            perturbation: None,
            step: 0,
            time: 0,
            slots,
            threads,
            writes: Vec::new(),
        };
        for global in &ir.globals {
            let set = ir.overrides().iter().find(|&&(slot, _)| slot == global.slot);
            sample.slots[global.slot.index()] = set.map_or_else(|| sample.constant(global.value), |&(_, value)| value);
        }
        sample
    }

    pub fn constant(&mut self, expr: ExprRef) -> Value {
        self.expr(expr, DrawKey::default()).unwrap()
    }

    pub fn count(&mut self, expr: ExprRef) -> u64 {
        self.constant(expr).to_real() as u64
    }

    fn place(&self) -> DrawKey {
        if self.replica.is_some() { self.own_place() } else { Stream::nominal(self.seed).at(self.step) }
    }

    fn own_place(&self) -> DrawKey {
        match self.perturbation {
            None => Stream::nominal(self.seed).at(self.step),
            Some((id, start)) => Stream::perturbed(self.seed, &self.ir.perturbations[id].name, start).at(self.step),
        }
    }

    pub fn initialise(&mut self) -> Result<(), Fault> {
        for variable in &self.ir.variables {
            self.assign(variable.slot, variable.initial, self.place())?;
        }
        self.apply_writes();
        Ok(())
    }

    pub fn perturb(&mut self, perturbation: PerturbationId, replica: Option<u64>) -> Result<(), Fault> {
        (self.perturbation, self.replica) = (Some((perturbation, self.step)), replica);
        self.run_slot()
    }

    pub fn advance(&mut self) -> Result<(), Fault> {
        self.step += 1;
        for thread in 0..self.threads.len() {
            if let Some((state, _)) = self.threads[thread].filter(|&(_, due)| due == self.step) {
                self.threads[thread] = self.turn(state, self.place().thread(thread))?;
            }
        }
        self.apply_writes();
        if let Some(environment) = self.ir.environment {
            self.command(environment, self.place())?;
            self.apply_writes();
        }
        self.time = self.step;
        self.run_slot()
    }

    pub fn column(&mut self, column: Column) -> Result<Value, Fault> {
        match column {
            Column::Variable(slot) => Ok(self.slots[slot.index()]),
            Column::Penalty(penalty) => {
                let root = self.ir.penalties[penalty].root;
                let value = self.expr(root, DrawKey::default())?;
                if value.to_real().is_finite() {
                    Ok(value)
                } else {
                    Err((Kind::PenaltyNotFinite, self.ir.expr_spans[root]))
                }
            }
        }
    }

    fn run_slot(&mut self) -> Result<(), Fault> {
        let Some((perturbation, start)) = self.perturbation else { return Ok(()) };
        let timeline = self.timeline(self.ir.perturbations[perturbation].root);
        if let Some(&Some(action)) = timeline.get((self.step - start) as usize) {
            self.command(action, self.own_place())?;
            self.apply_writes();
        }
        Ok(())
    }

    /// Its first slots, which reach past the present step.
    fn timeline(&mut self, node: PerturbationRef) -> Vec<Option<CommandRef>> {
        let most = self.step as usize + 1;
        match &self.ir.perturbation_nodes[node] {
            PerturbationIr::Atomic { action, delay } => {
                (0..self.count(*delay)).map(|_| None).chain([Some(*action)]).take(most).collect()
            }
            PerturbationIr::Idle(slots) => vec![None; most.min(self.count(*slots) as usize)],
            PerturbationIr::Repeat(inner, count) => {
                let count = count.map_or(most, |count| most.min(self.count(count) as usize));
                self.timeline(*inner).repeat(count).into_iter().take(most).collect()
            }
            PerturbationIr::Sequence(parts) => parts.iter().flat_map(|&part| self.timeline(part)).take(most).collect(),
            _ => panic!("the reference interpreter lacks this construct"),
        }
    }

    fn turn(&mut self, mut state: IrStateId, mut place: DrawKey) -> Result<Option<(IrStateId, u64)>, Fault> {
        let mut execs = 0;
        loop {
            match self.command(self.ir.states[state].body, place)? {
                Exit::FellOff => return Ok(None),
                Exit::Step(target, delay) => return Ok(Some((target, self.step.saturating_add(delay)))),
                Exit::Exec(_, span) if execs == 1000 => return Err((Kind::TooManyExecs, span)),
                Exit::Exec(target, _) => {
                    if self.ir.states[target].rank <= self.ir.states[state].rank {
                        place = place.next_round(Loop::TURN);
                    }
                    (state, execs) = (target, execs + 1);
                }
            }
        }
    }

    fn assign(&mut self, slot: SlotId, expr: ExprRef, place: DrawKey) -> Result<(), Fault> {
        let value = self.expr(expr, place)?;
        if value.to_real().is_nan() {
            return Err((Kind::NanAssigned, self.ir.expr_spans[expr]));
        }
        self.writes.push((slot, value));
        Ok(())
    }

    fn apply_writes(&mut self) {
        for (slot, value) in std::mem::take(&mut self.writes) {
            let range = self.ir.variables[slot.index()]
                .range
                .map(|range| [range.from, range.to].map(|end| self.constant(end).to_real()));
            self.slots[slot.index()] = match (value, range) {
                (Value::Int(int), Some([low, high])) => Value::Int(int.clamp(low as i64, high as i64)),
                (Value::Real(real), Some([low, high])) => Value::Real(real.clamp(low, high)),
                _ => value,
            };
        }
    }

    fn command(&mut self, command: CommandRef, place: DrawKey) -> Result<Exit, Fault> {
        match self.ir.commands[command] {
            CommandNode::Assign(Update { target, guard, value, .. }) => {
                if guard.map_or(Ok(true), |guard| self.holds(guard, place))? {
                    self.assign(target, value, place)?;
                }
            }
            CommandNode::Let { slot, value } => self.slots[slot.index()] = self.expr(value, place)?,
            CommandNode::If { condition, then, otherwise } => {
                if let Some(taken) = if self.holds(condition, place)? { Some(then) } else { otherwise } {
                    return self.command(taken, place);
                }
            }
            CommandNode::Sequence(ref commands) => {
                for &command in commands {
                    match self.command(command, place)? {
                        Exit::FellOff => {}
                        exit => return Ok(exit),
                    }
                }
            }
            CommandNode::Step { delay, target } => {
                let Value::Int(delay) = delay.map_or(Ok(Value::Int(1)), |delay| self.expr(delay, place))? else {
                    panic!()
                };
                return Ok(Exit::Step(target, delay.max(1) as u64));
            }
            CommandNode::Exec { target, span } => return Ok(Exit::Exec(target, span)),
            _ => panic!("the reference interpreter lacks this construct"),
        }
        Ok(Exit::FellOff)
    }

    fn stmt(&mut self, stmt: StmtRef, place: DrawKey) -> Result<Value, Fault> {
        match self.ir.stmts[stmt] {
            StmtNode::Return(value) => self.expr(value, place),
            StmtNode::If { condition, then, .. } if self.holds(condition, place)? => self.stmt(then, place),
            StmtNode::If { otherwise, .. } => self.stmt(otherwise, place),
            StmtNode::Let { slot, value, body } => {
                self.slots[slot.index()] = self.expr(value, place)?;
                self.stmt(body, place)
            }
            _ => panic!("the reference interpreter lacks this construct"),
        }
    }

    fn holds(&mut self, expr: ExprRef, place: DrawKey) -> Result<bool, Fault> {
        Ok(self.expr(expr, place)? == Value::Bool(true))
    }

    fn real(&mut self, expr: ExprRef, place: DrawKey) -> Result<f64, Fault> {
        Ok(self.expr(expr, place)?.to_real())
    }

    fn expr(&mut self, expr: ExprRef, place: DrawKey) -> Result<Value, Fault> {
        let (span, trajectory) = (self.ir.expr_spans[expr], Trajectory::new(self.index, self.replica.unwrap_or(0)));
        Ok(match self.ir.exprs[expr] {
            ExprNode::Literal(value) => value,
            ExprNode::Slot(slot) => self.slots[slot.index()],
            ExprNode::Time => Value::Int(self.time as i64),
            ExprNode::Index(table, index) => {
                let (values, index) = (&self.ir.tables[table].values, self.real(index, place)?);
                let value = values.get(index as usize).filter(|_| index >= 0.0);
                self.constant(*value.ok_or((Kind::OutsideTable(values.len()), span))?)
            }
            ExprNode::Unary(op, operand) => {
                let operand = self.expr(operand, place)?;
                operate(op, operand, operand).map_err(|kind| (kind, span))?
            }
            ExprNode::Binary(op, left, right) => {
                operate(op, self.expr(left, place)?, self.expr(right, place)?).map_err(|kind| (kind, span))?
            }
            ExprNode::Not(operand) => Value::Bool(!self.holds(operand, place)?),
            ExprNode::And(left, right) => Value::Bool(self.holds(left, place)? && self.holds(right, place)?),
            ExprNode::Or(left, right) => Value::Bool(self.holds(left, place)? || self.holds(right, place)?),
            ExprNode::If { condition, then, .. } if self.holds(condition, place)? => self.expr(then, place)?,
            ExprNode::If { otherwise, .. } => self.expr(otherwise, place)?,
            ExprNode::Call { function, arguments, site } => {
                let function = &self.ir.functions[function];
                let arguments = self.ir.list(arguments).iter().map(|&argument| self.expr(argument, place));
                for (slot, value) in function.parameters.iter().zip(arguments.collect::<Result<Vec<_>, _>>()?) {
                    self.slots[slot.index()] = value;
                }
                self.stmt(function.body, place.site(site))?
            }
            ExprNode::Uniform { low, high, site } => {
                let (low, high) = (self.real(low, place)?, self.real(high, place)?);
                Value::Real(low + (high - low) * place.site(site).uniform(trajectory))
            }
            ExprNode::Gaussian { mean, variance, site } => match (self.real(mean, place)?, self.real(variance, place)?)
            {
                (_, variance) if variance < 0.0 => return Err((Kind::NegativeVariance, span)),
                (mean, variance) => Value::Real(mean + variance.sqrt() * place.site(site).gaussian(trajectory)),
            },
            ExprNode::Choice { options, site } => {
                let options = self.ir.list(options);
                self.expr(options[(place.site(site).uniform(trajectory) * options.len() as f64) as usize], place)?
            }
            _ => panic!("the reference interpreter lacks this construct"),
        })
    }
}

fn operate(op: Op, left: Value, right: Value) -> Result<Value, Kind> {
    let wide = |value| if let Value::Int(int) = value { i128::from(int) } else { value.to_real() as i128 };
    let (a, b) = (wide(left), wide(right));
    let int = match op {
        Op::IntDivide | Op::IntFloorDivide | Op::IntRemainder if b == 0 => return Err(Kind::DivisionByZero),
        Op::IntAdd => a + b,
        Op::IntSubtract => a - b,
        Op::IntMultiply => a * b,
        Op::IntDivide => a / b,
        Op::IntFloorDivide => (a * b.signum()).div_euclid(b.abs()),
        Op::IntRemainder => a % b,
        Op::IntNegate => -a,
        Op::IntAbs => a.abs(),
        Op::IntMin => a.min(b),
        Op::IntMax => a.max(b),
        Op::IntCompare(relation) => return Ok(Value::Bool(relation.holds(a, b))),
        Op::Compare(relation) => return Ok(Value::Bool(relation.holds(left.to_real(), right.to_real()))),
        Op::ToIndex if left.to_real().floor() != left.to_real() => return Err(Kind::IndexNotWhole),
        Op::Truncate | Op::ToIndex if left.to_real().is_nan() || i64::try_from(a).is_err() => {
            return Err(Kind::NoIntHolds);
        }
        Op::Truncate | Op::ToIndex => a,
        _ => return Ok(Value::Real(operate_on_reals(op, left.to_real(), right.to_real()))),
    };
    int.try_into().map(Value::Int).map_err(|_| Kind::IntOverflow)
}

fn operate_on_reals(op: Op, a: f64, b: f64) -> f64 {
    match op {
        Op::Widen => a,
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply => a * b,
        Op::Divide => a / b,
        Op::FloorDivide => (a / b).floor(),
        Op::Remainder => a % b,
        Op::Negate => -a,
        Op::Min | Op::Max if a.is_nan() || b.is_nan() => f64::NAN,
        Op::Min if a < b => a,
        Op::Max if a > b => a,
        Op::Min | Op::Max => b,
        Op::Signum if a == 0.0 => a,
        Op::Signum => a.signum(),
        Op::Abs => a.abs(),
        Op::Ceil => a.ceil(),
        Op::Floor => a.floor(),
        Op::Sqrt => a.sqrt(),
        Op::Exp => math::exp(a),
        Op::Log => math::log(a),
        Op::Pow => math::pow(a, b),
        Op::Sin => math::sin(a),
        Op::Cos => math::cos(a),
        Op::Acos => libm::acos(a),
        Op::Asin => libm::asin(a),
        Op::Atan => libm::atan(a),
        Op::Atan2 => libm::atan2(a, b),
        Op::Cbrt => libm::cbrt(a),
        Op::Cosh => libm::cosh(a),
        Op::Expm1 => libm::expm1(a),
        Op::Hypot => libm::hypot(a, b),
        Op::Log10 => libm::log10(a),
        Op::Log1p => libm::log1p(a),
        Op::Sinh => libm::sinh(a),
        Op::Tan => libm::tan(a),
        _ => panic!("{op:?} is not an operation on reals"),
    }
}
