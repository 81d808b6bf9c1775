//! Random well-typed models, as source text. The same seed gives the same model.

use staunch_stark::eval::random::{Stream, Trajectory};

#[derive(Clone, Copy, PartialEq)]
enum Ty {
    Int,
    Real,
    Bool,
    Enum,
}

const TYPES: [Ty; 6] = [Ty::Int, Ty::Int, Ty::Real, Ty::Real, Ty::Bool, Ty::Enum];

impl Ty {
    fn name(self) -> &'static str {
        ["int", "real", "bool", "Colour"][self as usize]
    }
}

/// What an expression may do.
#[derive(Clone, Copy)]
struct Rights {
    reads: bool,
    draws: bool,
}

const ANYTHING: Rights = Rights { reads: true, draws: true };

struct Function {
    parameters: Vec<Ty>,
    result: Ty,
    rights: Rights,
}

pub struct Generator {
    stream: Stream,
    drawn: u64,
    /// Whether the model may hold the extreme values and partial functions that make runs fail.
    is_wild: bool,
    rights: Rights,
    variables: Vec<Ty>,
    /// Constants, arguments and `let` names.
    names: Vec<(String, Ty)>,
    functions: Vec<Function>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let (variables, names, functions) = Default::default();
        Self {
            stream: Stream::nominal(seed),
            drawn: 0,
            is_wild: seed.is_multiple_of(3),
            rights: ANYTHING,
            variables,
            names,
            functions,
        }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.drawn += 1;
        (self.stream.at(0).bits(Trajectory::new(self.drawn, 0)) % limit as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn several(&mut self, most: usize, separator: &str, mut item: impl FnMut(&mut Self) -> String) -> String {
        (0..=self.below(most)).map(|_| item(self)).collect::<Vec<_>>().join(separator)
    }

    /// A model with variables `v0…`, and three each of penalties `r0…`, perturbations `p0…`, distances `d0…` and
    /// formulas `f0…`. The param `DRIFT` moves its steps, `GAIN` a penalty, `PUSH` and `DELAY` some perturbations, and
    /// `LIMIT` some thresholds.
    pub fn model(&mut self) -> String {
        let mut parts = vec!["type Colour = Red | Green | Blue;".to_owned()];
        self.variables = (0..3 + self.below(6)).map(|_| self.pick(&TYPES)).collect();
        self.variables[..2].copy_from_slice(&[Ty::Real, Ty::Int]);
        for index in 0..3 {
            let ty = self.pick(&TYPES);
            parts.push(format!("{} K{index} = {};", self.pick(&["const", "param"]), self.literal(ty)));
            self.names.push((format!("K{index}"), ty));
        }
        parts.push("param PUSH = 1.0; param DELAY = 0; param GAIN = 1.0; param LIMIT = 0.3; param DRIFT = 2;".into());
        self.rights = Rights { reads: false, draws: false };
        for ty in [Ty::Int, Ty::Real, Ty::Bool, Ty::Enum] {
            let values = [(); 3].map(|()| self.leaf(ty)).join(", ");
            parts.push(format!("const T{} = [{values}];", ty.name()));
        }
        parts.extend((0..self.below(4)).map(|index| self.function(index)));
        self.rights = Rights { reads: false, draws: true };
        parts.push(format!(
            "variables {{\n{}}}",
            (0..self.variables.len()).map(|index| self.variable(index)).collect::<String>()
        ));
        self.rights = ANYTHING;
        parts.extend((0..self.below(3)).map(|index| self.component(index)));
        parts.push(format!(
            "environment {{\nv0' = v0 / 2 + R[-1, DRIFT];\n{}\n}}",
            self.several(6, "\n", |this| this.command(2, 0))
        ));
        for index in 0..3 {
            self.rights = Rights { reads: true, draws: false };
            let ty = self.pick(&[Ty::Int, Ty::Real, Ty::Bool]);
            let penalty = if index == 0 { "GAIN * v0".into() } else { self.expr(ty, 2) };
            self.rights = ANYTHING;
            parts.push(format!("penalty r{index} = {penalty};"));
            parts.push(format!(
                "perturbation p{index} = [v0 <- v0 + {}]@{} ; {};",
                self.pick(&["1", "PUSH"]),
                self.pick(&["0", "1", "DELAY"]),
                self.perturbation(2, index)
            ));
        }
        parts.extend((0..3).map(|index| format!("distance d{index} = {};", self.distance(index + 1, index))));
        parts.extend((0..3).map(|index| format!("formula f{index} = {};", self.formula(index + 1, index))));
        parts.join("\n")
    }

    fn variable(&mut self, index: usize) -> String {
        let ty = self.variables[index];
        let range = match ty {
            Ty::Int | Ty::Real if !self.is_wild || self.one_in(2) => {
                self.pick(&[" range [-8, 8]", " range [0, 100]", " range [1, 3.0]"])
            }
            _ => "",
        };
        format!("{} v{index}{range} = {};\n", ty.name(), self.stored(ty, 2))
    }

    fn function(&mut self, index: usize) -> String {
        let (parameters, result) =
            ((0..self.below(3)).map(|_| self.pick(&TYPES)).collect::<Vec<_>>(), self.pick(&TYPES));
        self.rights = Rights { reads: self.one_in(2), draws: self.one_in(2) };
        let outer = self.names.len();
        self.names.extend(parameters.iter().enumerate().map(|(index, &ty)| (format!("a{index}"), ty)));
        let declared: Vec<_> = self.names[outer..].iter().map(|(name, ty)| format!("{} {name}", ty.name())).collect();
        // Too many nodes to be inlined, so that the engine has to call it.
        let ballast = if self.one_in(3) { format!("let ballast = 0{} in ", " + 0".repeat(160)) } else { String::new() };
        let text = format!("function g{index}({}) {{ {ballast}{} }}", declared.join(", "), self.body(result, 2));
        self.names.truncate(outer);
        self.functions.push(Function { parameters, result, rights: self.rights });
        text
    }

    fn with_let(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let (name, ty) = (format!("t{}", self.names.len()), self.pick(&TYPES));
        let value = self.expr(ty, 2);
        self.names.push((name.clone(), ty));
        let text = format!("let {name} = {value} in {{ {} }}", body(self));
        self.names.pop();
        text
    }

    fn body(&mut self, ty: Ty, depth: usize) -> String {
        match self.below(if depth == 0 { 1 } else { 3 }) {
            0 => format!("return {};", self.expr(ty, 2)),
            1 => format!(
                "if ({}) {} else {}",
                self.expr(Ty::Bool, 2),
                self.body(ty, depth - 1),
                self.body(ty, depth - 1)
            ),
            _ => self.with_let(|this| this.body(ty, depth - 1)),
        }
    }

    fn component(&mut self, index: usize) -> String {
        let states = 1 + self.below(4);
        let state = |state| format!("state S{state} {}\n", self.block(2, states, true));
        let body: String = (0..states).map(state).collect();
        let threads = self.several(3, " || ", |this| format!("S{}", this.below(states)));
        format!("component C{index} {{ variables {{ }} controller {{\n{body}}} init {threads} }}")
    }

    /// The commands of the environment if there are no `states`.
    fn block(&mut self, depth: usize, states: usize, likely_ends: bool) -> String {
        let commands = self.several(3, " ", |this| this.command(depth, states));
        let ends = states > 0 && if likely_ends { !self.one_in(8) } else { self.one_in(2) };
        let target = self.below(states.max(1));
        let end = match self.below(4) {
            _ if !ends => String::new(),
            0 => format!("{} # step S{target};", self.stored(Ty::Int, 1)),
            1 if self.is_wild && self.one_in(4) => format!("exec S{target};"),
            1 => format!("if (R < 0.6) {{ exec S{target}; }} step S{};", self.below(states)),
            _ => format!("step S{target};"),
        };
        format!("{{ {commands} {end} }}")
    }

    fn command(&mut self, depth: usize, states: usize) -> String {
        let target = self.below(self.variables.len());
        let ty = self.variables[target];
        match self.below(if depth == 0 { 3 } else { 6 }) {
            0 | 1 => format!("v{target}' = {};", self.stored(ty, 3)),
            2 => format!("when {} v{target}' = {};", self.expr(Ty::Bool, 2), self.stored(ty, 2)),
            3 => format!("if ({}) {}", self.expr(Ty::Bool, 2), self.block(depth - 1, states, false)),
            4 => {
                let condition = self.expr(Ty::Bool, 2);
                format!(
                    "if ({condition}) {} else {}",
                    self.block(depth - 1, states, false),
                    self.block(depth - 1, states, false)
                )
            }
            _ => self.with_let(|this| this.block(depth - 1, states, false)),
        }
    }

    fn literal(&mut self, ty: Ty) -> String {
        let is_extreme = self.is_wild && self.one_in(12);
        let options: &[&str] = match ty {
            Ty::Int if is_extreme => {
                &["9223372036854775807", "(-9223372036854775807 - 1)", "4503599627370497", "(-3000000000)"]
            }
            Ty::Real if is_extreme => &["1e308", "(1.0 / 0)", "5e-324", "(-0.0)", "1e19", "(-3e15)"],
            Ty::Int => &["0", "1", "2", "3", "7", "(-1)", "(-4)"],
            Ty::Real => &["0.0", "0.5", "1.0", "2.0", "0.1", "(-2.75)", "8.0", "PI"],
            Ty::Bool => &["true", "false"],
            Ty::Enum => &["Red", "Green", "Blue"],
        };
        self.pick(options).into()
    }

    /// An expression that may be converted to `ty`.
    fn stored(&mut self, ty: Ty, depth: usize) -> String {
        if matches!(ty, Ty::Int | Ty::Real) && self.one_in(4) { self.number(depth) } else { self.expr(ty, depth) }
    }

    fn number(&mut self, depth: usize) -> String {
        let ty = self.pick(&[Ty::Int, Ty::Real]);
        self.expr(ty, depth)
    }

    fn leaf(&mut self, ty: Ty) -> String {
        let variables = self.variables.iter().enumerate().map(|(index, &ty)| (format!("v{index}"), ty));
        let names = variables.filter(|_| self.rights.reads).chain(self.names.iter().cloned());
        let names: Vec<_> = names.filter(|name| name.1 == ty).map(|name| name.0).collect();
        if names.is_empty() || self.one_in(4) { self.literal(ty) } else { self.pick(&names) }
    }

    fn expr(&mut self, ty: Ty, depth: usize) -> String {
        if depth == 0 || self.one_in(6) {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        let fits = |function: &Function| {
            function.result == ty
                && (self.rights.reads || !function.rights.reads)
                && (self.rights.draws || !function.rights.draws)
        };
        let callable: Vec<_> = (0..self.functions.len()).filter(|&index| fits(&self.functions[index])).collect();
        match (self.below(9), ty) {
            (8, Ty::Int) if self.rights.reads && self.one_in(2) => "time".into(),
            (8, _) if self.is_wild && self.one_in(4) => {
                let index_type = self.pick(&[Ty::Int, Ty::Real]);
                format!("T{}[{}]", ty.name(), self.expr(index_type, depth))
            }
            (8, _) => format!("T{}[abs({} % 3)]", ty.name(), self.expr(Ty::Int, depth)),
            (0, _) => format!("({} ? {} : {})", self.expr(Ty::Bool, depth), self.expr(ty, depth), self.expr(ty, depth)),
            (1, _) if self.rights.draws && self.one_in(3) => {
                format!("U[{}]", self.several(6, ", ", |this| this.literal(ty)))
            }
            (1, _) if self.rights.draws => format!("U[{}]", self.several(4, ", ", |this| this.expr(ty, depth))),
            (2 | 3, _) if !callable.is_empty() => {
                let index = self.pick(&callable);
                let arguments: Vec<_> =
                    self.functions[index].parameters.clone().into_iter().map(|ty| self.stored(ty, depth)).collect();
                format!("g{index}({})", arguments.join(", "))
            }
            (_, Ty::Enum) => self.leaf(ty),
            (_, Ty::Bool) => self.condition(depth),
            (_, Ty::Int) => {
                let (a, b) = (self.expr(ty, depth), self.expr(ty, depth));
                self.arithmetic(&a, &b)
            }
            (_, Ty::Real) => self.real(depth),
        }
    }

    fn arithmetic(&mut self, a: &str, b: &str) -> String {
        match self.pick(&["+", "+", "-", "-", "*", "*", "/", "//", "%", "min", "max", "abs", "neg"]) {
            name @ ("min" | "max") => format!("{name}({a}, {b})"),
            "abs" => format!("abs({a})"),
            "neg" => format!("(-{a})"),
            operator @ ("/" | "//" | "%") if !self.is_wild || self.one_in(2) => {
                format!("({b} == 0 ? {a} : {a} {operator} {b})")
            }
            operator => format!("({a} {operator} {b})"),
        }
    }

    fn real(&mut self, depth: usize) -> String {
        let (a, b) = (self.expr(Ty::Real, depth), self.number(depth));
        let total = ["atan", "cbrt", "ceil", "cos", "floor", "signum", "sin"];
        let partial = ["acos", "asin", "cosh", "exp", "expm1", "log", "log10", "log1p", "sinh", "sqrt", "tan"];
        match self.below(14) {
            0 if self.rights.draws => format!("R[{a}, {b}]"),
            1 if self.rights.draws && self.is_wild => format!("N[{a}, {b}]"),
            1 if self.rights.draws => format!("N[{a}, abs({b})]"),
            2 if self.rights.draws => "R".into(),
            3 => format!("{}({b})", self.pick(&total)),
            4 if self.is_wild => format!("{}({b})", self.pick(&partial)),
            4 => format!("{}(1 / (2.0 + abs({b})))", self.pick(&partial)),
            5 => format!("{}({a}, {b})", self.pick(&["atan2", "hypot"])),
            6 if self.is_wild => format!("({a} ^ {b})"),
            6 => format!("({a} ^ {})", self.pick(&["2", "3"])),
            _ => self.arithmetic(&a, &b),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.below(8) {
            // A rare branch is run for its few samples one at a time.
            7 if self.rights.draws => format!("(R < 0.05 && {})", self.expr(Ty::Bool, depth)),
            0 => format!("(!{})", self.expr(Ty::Bool, depth)),
            1 | 2 => {
                format!("({} {} {})", self.expr(Ty::Bool, depth), self.pick(&["&&", "||"]), self.expr(Ty::Bool, depth))
            }
            3 => {
                let ty = self.pick(&TYPES);
                format!("({} {} {})", self.expr(ty, depth), self.pick(&["==", "!="]), self.expr(ty, depth))
            }
            _ => format!("({} {} {})", self.number(depth), self.relation(), self.number(depth)),
        }
    }

    fn relation(&mut self) -> &'static str {
        self.pick(&["<", "<=", ">=", ">"])
    }

    fn window(&mut self) -> String {
        let from = self.below(3);
        format!("[{from}, {}]", from + self.pick(&[0, 1, 2, 3, 18]))
    }

    fn perturbation(&mut self, depth: usize, earlier: usize) -> String {
        match self.below(if depth == 0 { 3 } else { 6 }) {
            0 if earlier > 0 => format!("p{}", self.below(earlier)),
            0 => self.pick(&["nil", "nil@0", "nil@2", "nil@DELAY"]).into(),
            1 | 2 => format!("[{}]@{}", self.slot(), self.below(3)),
            3 => format!("({})^{}", self.perturbation(depth - 1, earlier), self.pick(&["0", "1", "2", "3", "*", "*"])),
            _ => format!("({} ; {})", self.perturbation(depth - 1, earlier), self.perturbation(depth - 1, earlier)),
        }
    }

    fn slot(&mut self) -> String {
        let (outer, mut text) = (self.names.len(), String::new());
        if self.one_in(2) {
            let bindings = self.several(2, " and ", |this| {
                let (name, ty) = (format!("t{}", this.names.len()), this.pick(&TYPES));
                let binding = format!("{name} = {}", this.expr(ty, 2));
                this.names.push((name, ty));
                binding
            });
            text = format!("let {bindings} in ");
        }
        text += &self.several(3, ", ", |this| {
            let target = this.below(this.variables.len());
            let guard = if this.one_in(3) { format!("when {} ", this.expr(Ty::Bool, 2)) } else { String::new() };
            format!("{guard}v{target} <- {}", this.stored(this.variables[target], 2))
        });
        self.names.truncate(outer);
        text
    }

    fn distance(&mut self, depth: usize, earlier: usize) -> String {
        if depth == 0 {
            return match self.below(5) {
                0 if earlier > 0 => format!("d{}", self.below(earlier)),
                _ => format!("({} r{})", self.pick(&["<", "<", ">", "<>"]), self.pick(&[0, 0, 1, 2])),
            };
        }
        let (a, b) = (self.distance(depth - 1, earlier), self.distance(depth - 1, earlier));
        match self.below(6) {
            0 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            1 | 2 => format!("({}{} {a})", self.pick(&["\\F", "\\G"]), self.window()),
            3 => format!("({a} \\U{} {b})", self.window()),
            4 => format!("(0.25 * {a} + (1 - 0.25) * {b})"),
            _ => format!("({a} {} LIMIT)", self.relation()),
        }
    }

    fn formula(&mut self, depth: usize, earlier: usize) -> String {
        if depth == 0 {
            let (distance, perturbation) = (self.below(3), self.below(3));
            return match self.below(10) {
                0 => self.literal(Ty::Bool),
                1 if earlier > 0 => format!("f{}", self.below(earlier)),
                _ => format!(
                    "\\D[d{distance}, p{perturbation}] {} {}",
                    self.relation(),
                    self.pick(&["0.1", "LIMIT", "0.5", "1"])
                ),
            };
        }
        let (a, b) = (self.formula(depth - 1, earlier), self.formula(depth - 1, earlier));
        match self.below(6) {
            0 => format!("!({a})"),
            1 | 2 => format!("({a} {} {b})", self.pick(&["&&", "||", "->"])),
            3 | 4 => format!("({}{} {a})", self.pick(&["\\F", "\\G"]), self.window()),
            _ => format!("({a} \\U{} {b})", self.window()),
        }
    }
}
