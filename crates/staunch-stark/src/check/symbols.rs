use super::Builtin;
use crate::arena::{Arena, Id, IdVec};
use crate::ir::EnumId;
use crate::syntax::ast::{Name, NameId};

/// Names a [`Definition`].
pub type DefId = Id<Definition>;

/// Something that a specification declares.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Definition {
    /// Where it gets its name.
    pub name: NameId,
    /// What it is.
    pub kind: DefKind,
}

/// What a [`Definition`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named for the word that declares it")]
#[non_exhaustive]
pub enum DefKind {
    Const,
    Param,
    /// A constant table.
    Table,
    Type(EnumId),
    /// One of the values of a type, by its index.
    EnumValue(EnumId, u32),
    Variable,
    Function,
    /// A function's argument, or a `let` name.
    Local,
    Component,
    State,
    Penalty,
    Perturbation,
    Distance,
    Formula,
}

impl DefKind {
    pub(crate) fn is_value(self) -> bool {
        matches!(self, Self::Const | Self::Param | Self::EnumValue(..) | Self::Variable | Self::Local)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Const => "a constant",
            Self::Param => "a param",
            Self::Table => "a table",
            Self::Type(_) => "a type",
            Self::EnumValue(..) => "an enum value",
            Self::Variable => "a variable",
            Self::Function => "a function",
            Self::Local => "a local name",
            Self::Component => "a component",
            Self::State => "a state",
            Self::Penalty => "a penalty",
            Self::Perturbation => "a perturbation",
            Self::Distance => "a distance",
            Self::Formula => "a formula",
        }
    }
}

/// What a name means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symbol {
    /// Something that the specification declares.
    Defined(DefId),
    /// A built-in function.
    Builtin(Builtin),
    /// The bare draw `R`.
    Draw,
    /// `time`
    Time,
    /// `PI`
    Pi,
}

impl Symbol {
    /// The values that need no declaration. A declared one of the same name wins.
    pub const PREDECLARED: [(&str, Self); 3] = [("R", Self::Draw), ("time", Self::Time), ("PI", Self::Pi)];
}

/// The result of name resolution.
#[derive(Clone, Debug)]
pub struct SymbolTable {
    pub(crate) definitions: Arena<Definition>,
    pub(crate) symbols: IdVec<Name, Option<Symbol>>,
}

impl SymbolTable {
    /// All that is declared.
    pub fn definitions(&self) -> &Arena<Definition> {
        &self.definitions
    }

    /// What an occurrence of a name declares or refers to.
    pub fn symbol(&self, name: NameId) -> Option<Symbol> {
        self.symbols[name]
    }

    /// The same, if that is a definition.
    pub fn definition(&self, name: NameId) -> Option<DefId> {
        match self.symbol(name)? {
            Symbol::Defined(definition) => Some(definition),
            _ => None,
        }
    }
}
