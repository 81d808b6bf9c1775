//! Keys that a dict literal has twice.

use foldhash::HashMap;
use staunch_core::Reports;
use staunch_core::limits::deeper;

use crate::ast::{Expr, ExprId, Symbol, Tree, UnaryOperator};
use crate::{DiagnosticKind, ResolvedFile};

/// One node of a key's expression. A key is flattened to a list of these in prefix order, so that equal keys have equal
/// lists.
#[derive(PartialEq, Eq, Hash)]
enum Piece<'a> {
    /// An int, or a float that equals one.
    Int(i64),
    /// The bits of any other float.
    Float(u64),
    String(&'a str),
    Bytes(&'a [u8]),
    Name(Symbol),
    /// An attribute of the expression that follows.
    Attribute(Symbol),
    /// The negation of the expression that follows.
    Negation,
    /// A tuple of this many expressions, which follow.
    Tuple(usize),
}

pub(super) fn warnings(file: &ResolvedFile) -> Reports {
    let tree = file.tree();
    let mut warnings = Reports::default();
    for expr in tree.exprs.values() {
        let Expr::Dict(entries) = &expr.kind else { continue };
        let mut firsts = HashMap::default();
        for &(key, _) in entries {
            let mut pieces = Vec::new();
            let Some(()) = describe(tree, key, &mut pieces) else { continue };
            let first = *firsts.entry(pieces).or_insert(key);
            if first != key {
                let warning = DiagnosticKind::DuplicateKey.at(tree.exprs[key].span, "this dict already has this key");
                warnings.push(
                    warning.with_label(tree.exprs[first].span, "first here").with_note("evaluating it is a failure"),
                );
            }
        }
    }
    warnings
}

/// Adds the pieces of `key`, unless only a run can tell what it is.
fn describe<'a>(tree: &'a Tree, key: ExprId, pieces: &mut Vec<Piece<'a>>) -> Option<()> {
    let (piece, parts): (_, &[ExprId]) = match &tree.exprs[tree.unparenthesised(key)].kind {
        &Expr::Int(int) => (Piece::Int(int), &[]),
        &Expr::Float(float) if float.fract() == 0.0 && float < i64::MAX as f64 => (Piece::Int(float as i64), &[]),
        Expr::Float(float) => (Piece::Float(float.to_bits()), &[]),
        Expr::String(text) => (Piece::String(text), &[]),
        Expr::Bytes(bytes) => (Piece::Bytes(bytes), &[]),
        &Expr::Name(name) => (Piece::Name(tree.names[name].symbol), &[]),
        Expr::Attribute(object, name) => (Piece::Attribute(tree.names[*name].symbol), std::slice::from_ref(object)),
        Expr::Unary(UnaryOperator::Minus, operand) => (Piece::Negation, std::slice::from_ref(operand)),
        Expr::Tuple(items) => (Piece::Tuple(items.len()), items),
        _ => return None,
    };
    pieces.push(piece);
    parts.iter().try_for_each(|&part| deeper(|| describe(tree, part, pieces)))
}
