//! Strings, lists, maps and structs, which take their meaning from the type that is expected.

use ecow::EcoString;
use foldhash::{HashSet, HashSetExt};
use staunch_core::Span;
use staunch_core::arena::Id;

use super::data::Expected;
use super::positions::Positions;
use super::{Checker, Typed, broken};
use crate::builtin::Builtin;
use crate::code::Code;
use crate::program::{Expr, Mention, Op, Site};
use crate::sorting::{distinct, sort_pairs};
use crate::syntax::tree::{self, ExprKind, Key, Piece};
use crate::types::{BROKEN, DATA, STR, Shape, Ty, Type};
use crate::value::{Items, Value, blank_items, height_above};

/// A literal is folded into a constant only up to this height, since a constant is not checked against the limit on
/// depth.
const HIGHEST_CONSTANT: u8 = 8;
/// A map literal with more keys than this finds a repeated one by hashing, and not by a linear search.
const MOST_KEYS_TO_SEARCH: usize = 8;

impl<'a> Checker<'a> {
    pub(super) fn string(&mut self, expr: &tree::Expr, wanted: Option<Ty>) -> Typed {
        let text = |text: EcoString| Op::Constant(Value::Str(text)).at(expr.span);
        let string = match &expr.kind {
            ExprKind::Template(pieces) => {
                let pieces = pieces.iter().map(|piece| match piece {
                    Piece::Text(plain) => text(plain.clone()),
                    Piece::Value(value) => self.printable(value, value.span),
                });
                Op::Template(pieces.collect()).at(expr.span)
            }
            ExprKind::Str(plain) => text(plain.clone()),
            _ => text(self.text(expr.span).into()),
        };
        let is_label = |&ty: &Ty| match self.types[ty] {
            Type::Symbol(symbol) => self.types.symbols[symbol].accepts_strings,
            other => matches!(other, Type::Ref(_)),
        };
        let Some(ty) = wanted.filter(is_label) else { return (string, STR) };
        self.note_use(expr.span, |checker| checker.label_subject(ty, checker.key_text(expr)?));
        self.label(string, ty)
    }

    /// Compiles an expression that is converted to text, and reports at `span` if its type has no text.
    pub(super) fn printable(&mut self, expr: &tree::Expr, span: Span) -> Expr {
        let (value, ty) = self.infer(expr);
        if !self.types.has_text(ty) {
            self.report(Code::NoText, span, format!("{} has no text", self.types.name(ty)));
        }
        value
    }

    pub(super) fn symbol_word(&mut self, span: Span, wanted: Option<Ty>) -> Typed {
        match wanted.map(|ty| (ty, self.types[ty])) {
            Some((ty, Type::Symbol(symbol))) if self.types.symbols[symbol].accepts_words => {
                self.label(Op::Constant(Value::Str(self.text(span).into())).at(span), ty)
            }
            Some((BROKEN, _)) => broken(span),
            _ => {
                let error = Code::MisplacedSymbol.at(span, "no symbol is expected here");
                self.diagnostics.push(error.with_help(format!("for a string, write \"{}\"", self.text(span))));
                broken(span)
            }
        }
    }

    /// Converts `string` to a reference or a symbol of type `ty`. A constant is converted now, and anything else at run
    /// time.
    pub(super) fn label(&mut self, string: Expr, ty: Ty) -> Typed {
        let span = string.span;
        let mention = self.code.mentions.push(Mention { ty, span });
        let op = match string.constant() {
            Some(Value::Str(text)) => match self.types.label(ty, text.clone(), span) {
                Ok(text) => Op::Constant(Value::Label(mention, text)),
                Err(error) => {
                    self.diagnostics.push(*error);
                    return broken(span);
                }
            },
            _ => Op::Label(mention, string.into()),
        };
        (op.at(span), ty)
    }

    /// A list literal or comprehension, which may be a set.
    pub(super) fn list(&mut self, expr: &tree::Expr, wanted: Option<Ty>) -> Typed {
        let span = expr.span;
        let form = wanted.map(|ty| self.types[ty]);
        let mut element = match form {
            Some(Type::List(element) | Type::Set(element)) => Some(element),
            _ => wanted.filter(|&ty| matches!(ty, DATA | BROKEN)),
        };
        let op = match &expr.kind {
            ExprKind::ListOf(head, value) => self.scoped(|checker| {
                Op::ListOf(checker.loop_head(head, span), checker.branch(value, &mut element).into())
            }),
            ExprKind::List(items) => {
                let items = items.iter().map(|item| self.branch(item, &mut element)).collect();
                constants(items).map_or_else(Op::List, |items| Op::Constant(Value::List(height_above(&items), items)))
            }
            _ => return broken(span),
        };
        match (element, form, wanted) {
            (None, _, Some(ty)) => {
                self.refuse(Code::Mismatch, span, format!("expected {}, found a list", self.types.name(ty)))
            }
            (None, ..) => self.cannot_infer(span, "[]"),
            (_, Some(Type::Set(_)), Some(ty)) => (set(op.at(span)).at(span), ty),
            (Some(element), ..) => (op.at(span), self.types.intern(Type::List(element))),
        }
    }

    /// Compiles the right side of an attribute, or a field's default. A struct or map literal there becomes a draft,
    /// which may leave out required fields.
    pub(super) fn contribution(&mut self, expr: &tree::Expr, expected: Ty) -> Expr {
        let wanted = self.types.content(expected);
        match &expr.kind {
            ExprKind::Parenthesised(inner) => {
                let inner = self.nested(|checker| checker.contribution(inner, expected));
                self.with_stack_check(inner).placed(expr.span)
            }
            ExprKind::Braces(braces) if matches!(self.types[wanted], Type::Struct(_) | Type::Map(..)) => {
                let (value, ty) = self.nested(|checker| checker.braces(braces, expr.span, Some(wanted), true));
                let value = self.with_stack_check(value);
                self.fit(value, ty, expected, expr.span)
            }
            _ => self.check(expr, expected),
        }
    }

    pub(super) fn braces(&mut self, braces: &tree::Braces, span: Span, wanted: Option<Ty>, is_draft: bool) -> Typed {
        let named = braces.ty.map(|name| self.named_type(name));
        match (named.or(wanted).map(|ty| self.types[ty]), named) {
            (Some(Type::Struct(shape)), _) => self.record(shape, &braces.entries, span, is_draft),
            (_, Some(ty)) => {
                self.needs(span, "only a struct has a literal with its name", ty);
                self.map(&braces.entries, span, Some(BROKEN), false)
            }
            (_, None) => self.map(&braces.entries, span, wanted, is_draft),
        }
    }

    /// The text of a key that does not interpolate.
    #[inline]
    pub(super) fn key_text<'k>(&self, key: &'k Key) -> Option<&'k str>
    where
        'a: 'k,
    {
        match &key.kind {
            ExprKind::Str(text) => Some(text),
            ExprKind::Name => Some(self.text(key.span)),
            _ => None,
        }
    }

    fn record(&mut self, shape: Id<Shape>, entries: &[(Key, tree::Expr)], span: Span, is_draft: bool) -> Typed {
        let mut given = Vec::with_capacity(entries.len());
        let mut values = Vec::with_capacity(if is_draft { 2 * entries.len() } else { entries.len() });
        let mut seen = Positions::default();
        for (key, value) in entries {
            self.note_setting(key.span, key.span.to(value.span));
            let field = match self.key_text(key) {
                Some(name) => self.field(shape, name, key.span),
                None => {
                    self.report(Code::Mismatch, key.span, "the name of a field cannot interpolate");
                    None
                }
            };
            let ty = field.map_or(BROKEN, |field| self.types.shapes[shape].fields[field as usize].ty);
            if let Some(field) = field {
                self.demand(value, Expected::of(&self.types.shapes[shape].fields[field as usize]));
            }
            let compiled = if is_draft { self.contribution(value, ty) } else { self.check(value, ty) };
            let Some(field) = field else { continue };
            if !seen.insert(field) {
                self.report(Code::Duplicate, key.span, format!("the field {} is given twice", self.text(key.span)));
            }
            given.push((field, key.span.to(value.span)));
            if is_draft {
                values.push(Op::Constant(Value::Int(field.into())).at(key.span));
            }
            values.push(compiled);
        }
        let Shape { name, fields, ty, .. } = &self.types.shapes[shape];
        if !is_draft && let Some(missing) = seen.missing_from(fields) {
            self.diagnostics.push(Code::Missing.at(span, format!("this `{name}` needs a value for `{missing}`")));
        }
        let ty = *ty;
        let site = self.code.sites.push(Site { shape: Some(shape), given: Some(given.into()) });
        if !is_draft || self.context.is_default {
            self.uses.construct(site, span);
        }
        (if is_draft { draft(site, values) } else { Op::Record(site, values.into()) }.at(span), ty)
    }

    /// The types that the keys and values of a map should have.
    fn entry_types(&self, wanted: Option<Ty>) -> (Option<Ty>, Option<Ty>) {
        match wanted.map(|ty| self.types[ty]) {
            Some(Type::Map(key, value)) => (Some(key), Some(value)),
            Some(Type::Data) => (Some(STR), Some(DATA)),
            Some(Type::Broken) => (Some(BROKEN), Some(BROKEN)),
            _ => (None, None),
        }
    }

    /// Compiles a key of a map literal, a path or a block. If `ty` is a sum type and the key names no variant, the
    /// error has `code`.
    #[inline(always)]
    pub(super) fn key(&mut self, key: &Key, ty: Ty, code: Code) -> Expr {
        match (self.types[ty], self.key_text(key)) {
            (Type::Sum(sum), Some(name)) => {
                Op::Constant(self.variant(sum, name, key.span, code).map_or(Value::None, Value::Tag)).at(key.span)
            }
            (Type::Sum(sum), None) => Op::Variant(sum, self.string(key, None).0.into()).at(key.span),
            (_, Some(name)) => Op::Constant(Value::Str(name.into())).at(key.span),
            _ => self.string(key, None).0,
        }
    }

    fn map(&mut self, entries: &[(Key, tree::Expr)], span: Span, wanted: Option<Ty>, is_draft: bool) -> Typed {
        let (keys, mut item) = self.entry_types(wanted);
        let keys = keys.unwrap_or(STR);
        let mut seen = (entries.len() > MOST_KEYS_TO_SEARCH).then(|| HashSet::with_capacity(entries.len()));
        let mut values = Vec::with_capacity(2 * entries.len());
        for (index, (key, value)) in entries.iter().enumerate() {
            let is_repeated = |&text: &_| match &mut seen {
                Some(seen) => !seen.insert(text),
                None => entries[..index].iter().any(|earlier| self.key_text(&earlier.0) == Some(text)),
            };
            if let Some(text) = self.key_text(key).filter(is_repeated) {
                self.report(Code::Duplicate, key.span, format!("the key {text:?} is given twice"));
            }
            self.note_key(key, keys, item.unwrap_or(BROKEN), is_draft);
            values.push(self.key(key, keys, Code::Unknown));
            values.push(match item {
                Some(ty) if is_draft => self.contribution(value, ty),
                _ => self.branch(value, &mut item),
            });
        }
        let op = if is_draft {
            let given = entries.iter().map(|(key, value)| (0, key.span.to(value.span))).collect();
            draft(self.code.sites.push(Site { shape: None, given: Some(given) }), values)
        } else {
            constants(values).map_or_else(Op::Map, |mut items| {
                sort_pairs(items.make_mut().as_chunks_mut().0);
                Op::Constant(Value::Map(height_above(&items), items))
            })
        };
        match (item, wanted) {
            (Some(item), _) => (op.at(span), self.types.intern(Type::Map(keys, item))),
            (None, Some(ty)) => {
                self.refuse(Code::Mismatch, span, format!("expected {}, found a map", self.types.name(ty)))
            }
            (None, None) => self.cannot_infer(span, "{}"),
        }
    }

    pub(super) fn map_of(
        &mut self,
        head: &tree::Loop,
        entry: &(Key, tree::Expr),
        span: Span,
        wanted: Option<Ty>,
    ) -> Typed {
        let (keys, mut item) = self.entry_types(wanted);
        self.scoped(|checker| {
            let head = checker.loop_head(head, span);
            let (key, found) = checker.expr(&entry.0, keys);
            let found = checker.key_type(found, entry.0.span);
            let key = checker.fit(key, found, keys.unwrap_or(found), entry.0.span);
            let op = Op::MapOf(head, (key, checker.branch(&entry.1, &mut item)).into());
            (op.at(span), checker.types.intern(Type::Map(keys.unwrap_or(found), item.unwrap_or(BROKEN))))
        })
    }
}

/// The values of `exprs`, if all are constants that are low enough to fold. Otherwise it gives `exprs` back.
fn constants(mut exprs: Vec<Expr>) -> Result<Items, Box<[Expr]>> {
    let is_low = |expr: &Expr| expr.constant().is_some_and(|constant| constant.height() < HIGHEST_CONSTANT);
    if !exprs.iter().all(is_low) {
        return Err(exprs.into());
    }
    let mut items = blank_items(exprs.len());
    for (item, expr) in items.make_mut().iter_mut().zip(&mut exprs) {
        if let Op::Constant(value) = &mut expr.op {
            std::mem::swap(item, value);
        }
    }
    Ok(items)
}

fn set(list: Expr) -> Op {
    match list.constant() {
        Some(list) => Op::Constant(Value::Set(distinct(list.items()).into())),
        None => Op::Builtin(Builtin::ToSet, 0, Box::new([list])),
    }
}

fn draft(site: Id<Site>, values: Vec<Expr>) -> Op {
    constants(values).map_or_else(|values| Op::Draft(site, values), |items| Op::Constant(Value::Draft(site, items)))
}
