//! Expressions of a given type.

use super::Generator;
use super::types::{ENUM, Type};

/// What the checker expects at the place of an expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The very type, so bare variants, `none` and empty literals will do.
    Checked,
    /// Perhaps nothing, so the expression must show its type.
    Inferred,
    /// An option or `Data`. As `Inferred`, but without `fold`, which `stav` 0.2.0 refuses there.
    Widened,
}

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Keyword,
    Fallback,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Primary,
}

pub struct Code(pub Level, pub String);

impl Generator {
    pub fn expression(&mut self, kind: &Type, mode: Mode, depth: usize) -> String {
        self.operand(kind, mode, depth, Level::Keyword)
    }

    /// An expression that binds at least as tightly as `level`.
    pub fn operand(&mut self, kind: &Type, mode: Mode, depth: usize, level: Level) -> String {
        let Code(found, text) = self.expression_code(kind, mode, depth);
        if found < level || self.random.chance(2) { format!("({text})") } else { text }
    }

    /// The head of an `if`, a `match` or a `for`, where a brace would start the body.
    pub fn head(&mut self, kind: &Type, depth: usize) -> String {
        let text = self.operand(kind, Mode::Inferred, depth, Level::Fallback);
        if text.contains(" {") { format!("({text})") } else { text }
    }

    pub fn expression_code(&mut self, kind: &Type, mode: Mode, depth: usize) -> Code {
        let read = if self.random.chance(if depth == 0 { 70 } else { 20 }) { self.read(kind) } else { None };
        read.or_else(|| (0..2).find_map(|_| self.compound(kind, mode, depth.checked_sub(1)?)))
            .unwrap_or_else(|| self.literal(kind, mode, depth))
    }

    /// One of the forms with operands, if the one drawn can have this type.
    fn compound(&mut self, kind: &Type, mode: Mode, depth: usize) -> Option<Code> {
        match self.random.below(32) {
            0..4 => self.call(kind, depth),
            _ if !kind.is_storable() => None,
            4 | 5 => Some(self.conditional(kind, mode, depth)),
            6 | 7 => Some(self.match_expression(kind, mode, depth)),
            8 => Some(self.let_expression(kind, mode, depth)),
            9 => self.selection(kind, depth),
            10..16 => self.operation(kind, depth),
            16..19 => self.comprehension(kind, mode, depth),
            19..27 => self.builtin(kind, mode, depth),
            _ => Some(self.literal(kind, mode, depth + 1)),
        }
    }

    /// A binding, a field of one, or a named function as a value.
    fn read(&mut self, kind: &Type) -> Option<Code> {
        let mut choices = Vec::new();
        for binding in self.visible() {
            if binding.kind == *kind {
                choices.push((binding.name.clone(), binding.is_late));
            }
            let Type::Record(index) = binding.kind.content() else { continue };
            let is_optional = matches!(binding.kind, Type::Option(_));
            for field in &self.records[*index].fields {
                let (dot, found) = if is_optional { ("?.", field.kind.optional()) } else { (".", field.kind.clone()) };
                if found == *kind {
                    choices.push((format!("{}{dot}{}", binding.name, field.name), binding.is_late));
                }
            }
        }
        for function in &self.functions {
            let parameters: Vec<_> = function.parameters.iter().map(|it| &it.kind).collect();
            if Type::function(&parameters, &function.result) == *kind {
                choices.push((self.qualified(function.home, &function.name), false));
            }
        }
        // The innermost bindings are the most interesting.
        let skipped = if self.random.chance(50) { choices.len().saturating_sub(2) } else { 0 };
        let (text, is_late) = self.random.any(choices.into_iter().skip(skipped))?;
        self.late_reads += usize::from(is_late);
        Some(Code(Level::Primary, text))
    }

    /// A call of a named function or of a function value.
    pub fn call(&mut self, kind: &Type, depth: usize) -> Option<Code> {
        let values = self.visible().into_iter().filter_map(|it| match it.kind {
            Type::Function(parameters, result) if *result == *kind => Some((it.name, parameters)),
            _ => None,
        });
        let text = if let Some((name, parameters)) = self.random.any(values).filter(|_| self.random.chance(70)) {
            let arguments: Vec<_> = parameters.iter().map(|it| self.expression(it, Mode::Checked, depth)).collect();
            name + &self.parentheses(&arguments)
        } else {
            let function = self.random.any(self.functions.iter().filter(|it| it.result == *kind))?.clone();
            self.qualified(function.home, &function.name) + &self.arguments(&function.parameters, depth)
        };
        Some(Code(Level::Primary, text))
    }

    fn conditional(&mut self, kind: &Type, mode: Mode, depth: usize) -> Code {
        let count = self.random.pick(&[1, 1, 1, 2]);
        let branches = self.several(count, count, |it| {
            format!("if {} {{ {} }}{}else ", it.head(&Type::Bool, depth), it.expression(kind, mode, depth), it.gap())
        });
        let otherwise = match mode == Mode::Checked && self.random.chance(3) {
            true => format!("fail({})", self.string(depth)),
            false => self.expression(kind, mode, depth),
        };
        Code(Level::Keyword, format!("{}{{ {otherwise} }}", branches.concat()))
    }

    fn let_expression(&mut self, kind: &Type, mode: Mode, depth: usize) -> Code {
        self.scoped(|it| {
            let mut bindings = Vec::new();
            for index in 0..it.random.pick(&[1, 1, 2]) {
                let bound = if it.random.chance(25) { it.function_type(kind) } else { it.handy_type() };
                // Nested uses of the fixed name shadow each other.
                let name = if index == 0 && it.random.chance(50) { "local".into() } else { it.fresh(&["local"]) };
                bindings.push(it.binding(&name, &bound, depth));
                it.bind_as(&name, &bound, false);
            }
            let body = it.expression(kind, mode, depth);
            Code(Level::Keyword, format!("let {}{}in {body}", bindings.join(", "), it.gap()))
        })
    }

    /// `name = value`, with or without a type.
    pub fn binding(&mut self, name: &str, kind: &Type, depth: usize) -> String {
        if kind.is_element() && *kind != Type::Ref || self.random.chance(40) && !matches!(kind, Type::Part(_)) {
            return format!("{name} ={}{}", self.gap(), self.expression(kind, Mode::Inferred, depth));
        }
        format!("{name}: {} = {}", self.annotation(kind), self.expression(kind, Mode::Checked, depth))
    }

    pub fn function_type(&mut self, result: &Type) -> Type {
        Type::Function(self.several(0, 2, Self::handy_type), result.clone().into())
    }

    /// A value taken out of an option, a list, a map or a struct.
    fn selection(&mut self, kind: &Type, depth: usize) -> Option<Code> {
        let text = match self.random.below(10) {
            0 | 1 => {
                let list = self.operand(&kind.list(), Mode::Inferred, depth, Level::Primary);
                format!("{list}[{}]", self.random.pick(&["0", "0", "0", "1 - 1", "1"]))
            }
            2 => {
                let key = if self.random.chance(85) { "a" } else { "b" };
                format!("({{ a = {} }})[\"{key}\"]", self.expression(kind, Mode::Inferred, depth))
            }
            3..6 => {
                let index = self.any_record()?;
                let record = Type::Record(index);
                let is_optional = matches!(kind, Type::Option(_));
                let fits = |found: &Type| if is_optional { found.optional() == *kind } else { found == kind };
                let name = self.random.any(self.records[index].fields.iter().filter(|it| fits(&it.kind)))?.name.clone();
                let (owner, dot) = if is_optional { (record.optional(), "?.") } else { (record, ".") };
                format!("{}{dot}{name}", self.operand(&owner, Mode::Inferred, depth, Level::Primary))
            }
            _ if matches!(kind, Type::Option(_)) => return None,
            _ => {
                let option = self.operand(&kind.optional(), Mode::Inferred, depth + 1, Level::Or);
                let fallback = self.operand(kind, Mode::Checked, depth, Level::Fallback);
                return Some(Code(Level::Fallback, format!("{option}{}?? {fallback}", self.gap())));
            }
        };
        Some(Code(Level::Primary, text))
    }

    fn operation(&mut self, kind: &Type, depth: usize) -> Option<Code> {
        let (operands, operators, level, tighter): (_, &[&str], _, _) = match (kind, self.random.below(8)) {
            (Type::Bool | Type::Int | Type::Float, 0) => {
                let operator = if *kind == Type::Bool { '!' } else { '-' };
                let operand = self.operand(kind, Mode::Inferred, depth, Level::Prefix);
                return Some(Code(Level::Prefix, format!("{operator}{operand}")));
            }
            (Type::Bool, 1) => (Type::Bool, &["||"], Level::Or, Level::And),
            (Type::Bool, 2) => (Type::Bool, &["&&"], Level::And, Level::Comparison),
            (Type::Bool, 3..6) => (self.handy_type(), &["==", "!="], Level::Comparison, Level::Sum),
            (Type::Bool, _) => {
                let operands = self.random.pick(&[Type::Int, Type::Float, Type::Str, ENUM]);
                (operands, &["<", "<=", ">", ">="], Level::Comparison, Level::Sum)
            }
            (Type::Int | Type::Float, 1..5) => (kind.clone(), &["+", "-"], Level::Sum, Level::Product),
            (Type::Int, _) => (Type::Int, &["*", "/", "%"], Level::Product, Level::Prefix),
            (Type::Float, _) => (Type::Float, &["*", "/"], Level::Product, Level::Prefix),
            (Type::Str | Type::List(_), _) => (kind.clone(), &["++"], Level::Sum, Level::Product),
            _ => return None,
        };
        let operator = self.random.pick(operators);
        let left =
            self.operand(&operands, Mode::Inferred, depth, if level == Level::Comparison { tighter } else { level });
        let mode = if level == Level::Comparison || operator == "++" { Mode::Checked } else { Mode::Inferred };
        let right = self.operand(&operands, mode, depth, tighter);
        let gap = if operator == ">" { " ".into() } else { self.gap() };
        Some(Code(level, format!("{left} {operator}{gap}{right}")))
    }

    /// `for … in …` over a list, a set or a map. Its variables are left in scope, and the first is returned.
    pub fn loop_head(&mut self, element: &Type, depth: usize) -> (String, String) {
        let value = (element.is_key() && self.random.chance(60)).then(|| self.handy_type());
        let source = match &value {
            Some(value) => self.head(&element.map_to(value), depth),
            None if *element == Type::Int && self.random.chance(60) => format!("range(0, {})", self.random.below(4)),
            None if element.is_element() && self.random.chance(40) => self.head(&element.set(), depth),
            None => self.head(&element.list(), depth),
        };
        let first = self.bind(element);
        let second = value.map(|it| format!(", {}", self.bind(&it))).unwrap_or_default();
        (format!("for {first}{second} in {source}"), first)
    }

    fn comprehension(&mut self, kind: &Type, mode: Mode, depth: usize) -> Option<Code> {
        let (key, value) = match kind {
            Type::List(element) => (None, element),
            Type::Set(element) if mode == Mode::Checked => (None, element),
            Type::Map(key, value) if mode == Mode::Checked || **key == Type::Str => (Some(&**key), value),
            _ => return None,
        };
        self.scoped(|it| {
            let element = match key {
                Some(Type::Str) => it.random.pick(&[Type::Str, Type::Int]),
                Some(key) => key.clone(),
                None => it.handy_type(),
            };
            let (mut clause, variable) = it.loop_head(&element, depth);
            if it.random.chance(30) {
                clause += &format!("{}if {}", it.gap(), it.head(&Type::Bool, depth));
            }
            let gap = it.gap();
            let value = it.expression(value, mode, depth);
            let text = match key {
                None => format!("[{clause}{gap}-> {value}]"),
                Some(key) if *key == element => format!("{{{clause} ->{gap}{variable} = {value}}}"),
                Some(_) => format!("{{{clause} ->{gap}\"n#{{{variable}}}\" = {value}}}"),
            };
            Some(Code(Level::Primary, text))
        })
    }
}
