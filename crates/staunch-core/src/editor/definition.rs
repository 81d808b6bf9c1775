//! The things that names stand for.

use std::ops::Range;

use crate::Span;
use crate::arena::Id;

/// Limits on what a definition stores. Each alias of a function copies its parameters and its documentation.
const MOST_PARAMETERS: usize = 100;
const LONGEST_DOCUMENTATION: usize = 8 << 10;

/// Names a [`Definition`] of an [`Index`](super::Index).
pub type DefinitionId = Id<Definition>;

/// What sort of thing a definition is. It decides icons and colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A file, which a path names.
    File,
    /// A namespace: the alias of an import, a library, a component.
    Module,
    /// A type with fields, or a built-in type.
    Struct,
    /// A type with variants.
    Enum,
    /// One of the values of such a type, or an error tag.
    Variant,
    /// A member that holds data.
    Field,
    /// A kind of block.
    Block,
    /// The key of a block. It is data, which a program may also compute.
    Label,
    /// A function.
    Function,
    /// A function of a value.
    Method,
    /// A parameter of a function.
    Parameter,
    /// A local name, or one whose value changes.
    Variable,
    /// A top-level name whose value is fixed.
    Constant,
    /// A state of a controller.
    State,
    /// Something to measure or verify: a penalty, a perturbation, a distance or a formula.
    Property,
    /// A reserved word, which is only ever offered.
    Keyword,
}

/// Something that has a name.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The name.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// Where it gets its name. What is built in has no such place.
    pub origin: Option<Span>,
    /// Its declaration or its type, as the language writes it.
    pub detail: String,
    /// Markdown; may be empty.
    pub documentation: String,
    /// If it can be called, where each parameter is in the detail.
    pub parameters: Option<Vec<Range<usize>>>,
}

impl Definition {
    /// One with no documentation, which cannot be called.
    pub fn new(name: &str, kind: Kind, origin: Option<Span>, detail: impl Into<String>) -> Self {
        Self { name: name.into(), kind, origin, detail: detail.into(), documentation: String::new(), parameters: None }
    }

    /// Adds the parameters to the detail, in parentheses, and then `suffix`.
    pub fn taking(mut self, parameters: impl IntoIterator<Item = impl AsRef<str>>, suffix: &str) -> Self {
        let mut ranges = Vec::new();
        self.detail.push('(');
        for parameter in parameters.into_iter().take(MOST_PARAMETERS) {
            self.detail.push_str(if ranges.is_empty() { "" } else { ", " });
            ranges.push(self.detail.len()..self.detail.len() + parameter.as_ref().len());
            self.detail.push_str(parameter.as_ref());
        }
        self.detail.extend([")", suffix]);
        Self { parameters: Some(ranges), ..self }
    }

    /// Sets the documentation.
    pub fn documented(self, documentation: &str) -> Self {
        Self { documentation: Self::clipped(documentation).into(), ..self }
    }

    /// As much of some documentation as is kept.
    pub fn clipped(documentation: &str) -> &str {
        &documentation[..documentation.floor_char_boundary(LONGEST_DOCUMENTATION)]
    }
}
