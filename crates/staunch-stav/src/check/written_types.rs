//! Resolves a type as it is written in the source to its interned [`Ty`].

use smallvec::SmallVec;
use staunch_core::limits::deeper;

use super::declare::Namespace;
use super::{Checker, Subject};
use crate::code::Code;
use crate::syntax::tree::{self, Qualified, TypeKind};
use crate::types::{BOOL, BROKEN, DATA, FLOAT, INT, PATH, STR, Ty, Type};

pub const BUILT_IN: [&str; 13] =
    ["Bool", "Int", "Float", "Str", "Path", "Data", "List", "Set", "Map", "Option", "Ref", "Part", "Fn"];

impl<'a> Checker<'a> {
    /// Resolves a type. Its `where` clauses are ignored here, and compiled by `refinement`.
    pub(super) fn ty(&mut self, written: &tree::Type) -> Ty {
        deeper(|| match &written.kind {
            TypeKind::Function(parameters, result) => {
                let parameters = parameters.iter().map(|it| self.ty(it)).collect();
                let result = self.ty(result);
                self.types.function(parameters, result)
            }
            TypeKind::Named(name, arguments) => self.applied(written, *name, arguments),
        })
    }

    fn applied(&mut self, written: &tree::Type, qualified: Qualified, arguments: &[tree::Type]) -> Ty {
        let types = SmallVec::<[Ty; 2]>::from_iter(arguments.iter().map(|argument| self.ty(argument)));
        let name = self.text(qualified.name);
        self.note_use(qualified.name, |_| {
            (qualified.module.is_none() && BUILT_IN.contains(&name)).then_some(Subject::Builtin(name))
        });
        let refuse = |checker: &mut Self, code, span, message: String| {
            checker.report(code, span, message);
            BROKEN
        };
        let built = match (if qualified.module.is_none() { name } else { "" }, &types[..]) {
            ("Bool", []) => return BOOL,
            ("Int", []) => return INT,
            ("Float", []) => return FLOAT,
            ("Str", []) => return STR,
            ("Path", []) => return PATH,
            ("Data", []) => return DATA,
            ("List", &[element]) => Type::List(element),
            ("Set", &[element]) if !self.types.is_set_element(element) => {
                let message = format!("a set cannot hold {}", self.types.name(element));
                return refuse(self, Code::BadKeyType, arguments[0].span, message);
            }
            ("Set", &[element]) => Type::Set(element),
            ("Map", &[key, value]) => Type::Map(self.key_type(key, arguments[0].span), value),
            ("Option", &[content]) if self.types.is_option(content) => {
                return refuse(self, Code::NestedOption, written.span, "an option cannot hold an option".into());
            }
            ("Option", &[content]) => Type::Option(content),
            ("Ref" | "Part", &[target]) => match self.types[target] {
                Type::Struct(shape) if name == "Part" => Type::Part(shape),
                Type::Struct(shape) => {
                    self.references.push((shape, qualified.name));
                    Type::Ref(shape)
                }
                _ => return self.needs(arguments[0].span, format!("`{name}` needs a struct"), target).1,
            },
            (built_in, _) => {
                let ty = if BUILT_IN.contains(&built_in) { None } else { Some(self.named_type(qualified)) };
                let count = match built_in {
                    "Map" => "two type arguments",
                    "List" | "Set" | "Option" | "Ref" | "Part" => "one type argument",
                    _ => "no type arguments",
                };
                return ty.filter(|&ty| ty == BROKEN || types.is_empty()).unwrap_or_else(|| {
                    refuse(self, Code::WrongArguments, written.span, format!("`{name}` takes {count}"))
                });
            }
        };
        self.types.intern(built)
    }

    /// Returns `key` if a map can have keys of that type. Otherwise reports an error.
    pub(super) fn key_type(&mut self, key: Ty, span: staunch_core::Span) -> Ty {
        if self.types.is_map_key(key) {
            return key;
        }
        let error = Code::BadKeyType.at(span, format!("{} cannot be the key of a map", self.types.name(key)));
        self.diagnostics.push(error.with_note("a key is a `Str`, or of a sum type without payloads"));
        BROKEN
    }

    pub(super) fn named_type(&mut self, qualified: Qualified) -> Ty {
        self.qualified(qualified, Namespace::Types, &BUILT_IN).and_then(|found| self.type_of(found)).unwrap_or(BROKEN)
    }
}
