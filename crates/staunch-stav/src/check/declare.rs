//! The top level of each file: first its names, then its types and signatures, and last its functions and defaults.

use ecow::EcoString;
use foldhash::{HashMap, HashMapExt};
use staunch_core::arena::Id;
use staunch_core::{FileId, Span};

use super::aliases::Alias;
use super::data::Expected;
use super::late::SelfContext;
use super::notes::Subject;
use super::signatures::Signature;
use super::written_types::BUILT_IN;
use super::{Checker, broken};
use crate::code::Code;
use crate::host::SymbolType;
use crate::load::{File, FileLocation};
use crate::program::{FoldShape, Function, Global, Site};
use crate::syntax::tree::{self, Item, Name, StatementKind};
use crate::types::{BROKEN, Field, Fields, Printed, Shape, Sum, Ty, Type};

/// What a top-level name stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Declaration {
    Type(Ty),
    /// The index of an alias in `Checker::aliases`.
    Alias(u32),
    Function(Id<Function>),
    Global(Id<Global>),
    Module(FileId),
    /// The function that makes a symbol of this type.
    Constructor(Ty),
}

impl Declaration {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Type(_) | Self::Alias(_))
    }
}

/// Types have a namespace of their own, so a struct and a function can share a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Types,
    Values,
}

pub type Declarations<'a> = HashMap<(Namespace, &'a str), Declaration>;

/// A declaration that has an id, but whose defaults, predicates or body are not compiled yet.
#[derive(Clone, Copy)]
pub enum Definition<'t> {
    Shape(Id<Shape>, &'t [tree::Field]),
    Function(Id<Function>, &'t tree::Function),
    Alias(&'t tree::Alias),
}

impl<'a> Checker<'a> {
    /// Puts the host's symbol types in scope everywhere.
    pub(super) fn declare_symbols(&mut self, symbols: &'a [SymbolType]) {
        for (index, symbol) in symbols.iter().enumerate() {
            let ty = self.types.intern(Type::Symbol(Id::new(index)));
            self.prelude.insert((Namespace::Types, &symbol.name), Declaration::Type(ty));
            self.prelude.insert((Namespace::Values, &symbol.constructor), Declaration::Constructor(ty));
        }
    }

    /// A file that is only a part file declares nothing but its imports.
    pub(super) fn declare_imports_of_part_files(&mut self) {
        let loaded = self.loaded;
        let is_only_part = |file: &&File| file.is_part && !file.is_library && !loaded.entries.contains(&file.id);
        for item in loaded.files.iter().filter(is_only_part).flat_map(|file| &file.tree.items) {
            if let Item::Import(import) = item {
                self.declare_import(import);
            }
        }
    }

    /// Declares the top-level names of a unit, and resolves the types of fields and parameters. Returns what
    /// [`define`](Self::define) must compile later.
    pub(super) fn declare<'t>(&mut self, items: impl Iterator<Item = &'t Item> + Clone) -> Vec<Definition<'t>> {
        self.is_declaring = true;

        // Reserve the globals. Their functions come before the unit's others in the call graph, so independent globals
        // keep their source order.
        let mut globals = (self.code.globals.len()..).map(Id::new);
        for binding in items.clone().filter_map(top_level_binding) {
            let function = self.reserve(binding.name);
            let file = &self.loaded.files[binding.name.file.index()];
            let global =
                Global { function, ty: BROKEN, refinement: None, is_late: false, is_in_library: file.is_library };
            let global = self.code.globals.push(global);
            if let (FileLocation::Host(module), Some(_)) = (&file.location, &binding.ty) {
                let name = self.text(binding.name).into();
                self.code.inputs.entry(module.as_str().into()).or_default().insert(name, global);
            }
        }

        let mut definitions = Vec::new();
        items.for_each(|item| self.declare_item(item, &mut globals, &mut definitions));

        // Every name is known now, so types can refer to each other in any order.
        let aliases =
            definitions.iter().filter_map(|it| if let Definition::Alias(alias) = it { Some(*alias) } else { None });
        let aliases = self.resolve_aliases(&Vec::from_iter(aliases));
        definitions.iter().for_each(|&definition| self.declare_types(definition));

        // Refinements need the signatures of their predicates, and listings the fields of their elements.
        for (alias, written) in aliases {
            self.aliases[alias].refinement = self.refinement(&written.ty, self.aliases[alias].ty);
        }
        for &definition in &definitions {
            match definition {
                Definition::Shape(shape, fields) => self.declare_clauses(shape, fields),
                Definition::Function(function, declared) => self.refine_parameters(function, declared),
                Definition::Alias(_) => {}
            }
        }
        self.is_declaring = false;
        definitions
    }

    /// Reserves the id of a function, with a placeholder for its body.
    pub(super) fn reserve(&mut self, name: Name) -> Id<Function> {
        let parameter_checks = Box::default();
        let captures = Box::default();
        let body = broken(name).0;
        self.code.functions.push(Function {
            name: self.text(name).into(),
            slots: 0,
            parameter_checks,
            captures,
            fold_shape: FoldShape::Unknown,
            body,
        })
    }

    fn declare_import(&mut self, import: &tree::Import) {
        if let Some(&file) = self.loaded.links.get(&import.path.span) {
            self.name(import.alias, Declaration::Module(file));
        }
    }

    fn declare_item<'t>(
        &mut self,
        item: &'t Item,
        globals: &mut impl Iterator<Item = Id<Global>>,
        definitions: &mut Vec<Definition<'t>>,
    ) {
        match item {
            Item::Import(import) => self.declare_import(import),
            Item::Struct(declared) => {
                let shape = self.shape(self.text(declared.name).into(), declared.span, None);
                definitions.push(Definition::Shape(shape, &declared.fields));
                self.name(declared.name, Declaration::Type(self.types.shapes[shape].ty));
            }
            Item::Sum(declared) => {
                let sum = Id::new(self.types.sums.len());
                let mut by_name = HashMap::with_capacity(declared.variants.len());
                let mut variants = Vec::with_capacity(declared.variants.len());
                for variant in &declared.variants {
                    let shape = self.variant_shape(variant, sum, declared.is_untagged);
                    definitions.push(Definition::Shape(shape, variant.payload.as_deref().unwrap_or_default()));
                    if *by_name.entry(EcoString::from(self.text(variant.name))).or_insert(shape) == shape {
                        variants.push(shape);
                    } else {
                        self.duplicate(variant.name);
                    }
                }
                let is_enum = declared.variants.iter().all(|variant| variant.payload.is_none());
                let is_untagged = declared.is_untagged && !is_enum;
                let name = self.text(declared.name).into();
                let ty = self.types.declare(Type::Sum(sum));
                self.types.sums.push(Sum { name, span: declared.span, ty, variants, by_name, is_enum, is_untagged });
                self.name(declared.name, Declaration::Type(ty));
            }
            Item::Alias(declared) => {
                let alias = self.aliases.push(Alias::new(declared.span));
                definitions.push(Definition::Alias(declared));
                self.name(declared.name, Declaration::Alias(alias.index() as u32));
            }
            Item::Function(declared) => {
                let function = self.reserve(declared.name);
                definitions.push(Definition::Function(function, declared));
                self.name(declared.name, Declaration::Function(function));
            }
            Item::Statement(_) => {
                if let Some((binding, global)) = top_level_binding(item).and_then(|it| Some((it, globals.next()?))) {
                    self.name(binding.name, Declaration::Global(global));
                }
            }
        }
    }

    /// Adds a shape that has no fields yet.
    pub(super) fn shape(&mut self, name: EcoString, span: Span, sum: Option<Id<Sum>>) -> Id<Shape> {
        let shape = Id::new(self.types.shapes.len());
        let ty = self.types.declare(Type::Struct(shape));
        let whole = self.code.sites.push(Site { shape: Some(shape), given: None });
        let fields = Fields::default();
        let blocks = HashMap::default();
        let printed = Printed::Fields;
        self.types.shapes.push(Shape { name, span, ty, sum, is_bare: false, printed, fields, blocks, whole })
    }

    fn variant_shape(&mut self, variant: &tree::Variant, sum: Id<Sum>, is_untagged: bool) -> Id<Shape> {
        let shape = self.shape(self.text(variant.name).into(), variant.span, Some(sum));
        self.note_origin(Subject::Variant(shape), variant.name);
        self.types.shapes[shape].is_bare = variant.payload.is_none();
        self.types.shapes[shape].printed = match variant.payload.as_deref() {
            _ if !is_untagged => Printed::Tagged,
            Some([_]) => Printed::OnlyField,
            _ => Printed::Fields,
        };
        shape
    }

    fn name(&mut self, span: Name, declaration: Declaration) {
        let name = self.text(span);
        self.note_origin(Subject::declared(declaration, span.file, name), span);
        let key = (if declaration.is_type() { Namespace::Types } else { Namespace::Values }, name);
        if key.0 == Namespace::Types && BUILT_IN.contains(&name) {
            self.report(Code::BuiltInTypeName, span, format!("`{name}` is a built-in type"));
        } else if self.declarations[span.file.index()].contains_key(&key) {
            self.duplicate(span);
        } else if self.prelude.contains_key(&key) {
            self.report(Code::InPrelude, span, format!("the prelude declares `{name}` already"));
        } else {
            self.declarations[span.file.index()].insert(key, declaration);
            if self.loaded.files[span.file.index()].location == FileLocation::Prelude {
                self.prelude.insert(key, declaration);
            }
        }
    }

    pub(super) fn duplicate(&mut self, name: Name) {
        self.report(Code::Duplicate, name, format!("`{}` is declared twice", self.text(name)));
    }

    fn declare_types(&mut self, definition: Definition<'_>) {
        match definition {
            Definition::Shape(shape, written) => {
                let fields = self.fields(written, true);
                for (index, (field, written)) in fields.iter().zip(written).enumerate() {
                    if self.types.is_opaque(field.ty) {
                        self.report(Code::NotData, written.ty.span, "a field cannot hold a function or a part");
                    }
                    if let Some(kind) = written.block {
                        self.block_clause(shape, index as u32, field, kind);
                    }
                }
                self.types.shapes[shape].fields = fields;
            }
            Definition::Function(function, declared) => {
                let parameters = self.fields(&declared.lambda.parameters, false);
                let result = declared.lambda.result.as_ref().map_or(BROKEN, |written| self.ty(written));
                self.signatures.insert(function, Signature { parameters, result, ty: None });
            }
            Definition::Alias(_) => {}
        }
    }

    /// Compiles the `where` clauses of the parameters of `function`, which calls their predicates.
    fn refine_parameters(&mut self, function: Id<Function>, declared: &tree::Function) {
        let owner = self.uses.owner.replace(function);
        for (index, written) in declared.lambda.parameters.iter().enumerate() {
            self.signatures[function].parameters[index].refinement =
                self.refinement(&written.ty, self.signatures[function].parameters[index].ty);
        }
        self.uses.owner = owner;
    }

    /// Compiles the `where` and `listed by` clauses of the fields of `shape`.
    fn declare_clauses(&mut self, shape: Id<Shape>, fields: &[tree::Field]) {
        for (index, written) in fields.iter().enumerate() {
            let ty = self.types.shapes[shape].fields[index].ty;
            self.types.shapes[shape].fields[index].refinement = if written.is_left_out_if_none {
                self.refinement(&written.ty, self.types.content(ty)).map(|content| self.allowing_none(content))
            } else {
                self.refinement(&written.ty, ty)
            };
            let alias = self.alias_named_by(&written.ty);
            self.types.shapes[shape].fields[index].alias = alias.map(|alias| self.aliases[alias].span);
            if let Some(key) = written.listed_by {
                self.listing(shape, index, key);
            }
        }
    }

    /// Resolves the types of fields or parameters. `is_record` is true for a struct or a payload, where an option is
    /// not required.
    fn fields(&mut self, written: &[tree::Field], is_record: bool) -> Fields {
        let mut fields = Fields::with_capacity(written.len());
        for field in written {
            let name = &*self.field_name(field.name);
            let ty = self.field_type(field);
            let is_duplicate = fields.find(name).is_some();
            if is_duplicate {
                self.duplicate(field.name);
            }
            let default = field.default.as_ref().map(|_| self.reserve(field.name));
            let is_optional = default.is_some() || is_duplicate || is_record && self.types.is_option(ty);
            let is_left_out_if_none = field.is_left_out_if_none;
            fields
                .push(Field { default, is_left_out_if_none, ..Field::new(name.into(), field.name, ty) }, !is_optional);
        }
        fields
    }

    fn field_type(&mut self, field: &tree::Field) -> Ty {
        let ty = self.ty(&field.ty);
        if !field.is_left_out_if_none {
            return ty;
        }
        if self.types.is_option(ty) {
            let error = Code::NestedOption.at(field.ty.span, "an option cannot hold an option");
            self.diagnostics.push(error.with_note("`?:` makes the field an option already"));
            return BROKEN;
        }
        self.types.optional(ty)
    }

    fn block_clause(&mut self, shape: Id<Shape>, index: u32, field: &Field, kind: Name) {
        let written = if field.is_left_out_if_none { self.types.content(field.ty) } else { field.ty };
        let is_fit = match self.types[written] {
            Type::Map(_, value) => matches!(self.types[value], Type::Struct(_)),
            _ => matches!(self.types[self.types.content(field.ty)], Type::Sum(_) | Type::Broken),
        };
        let kind = self.text(kind);
        if *self.types.shapes[shape].blocks.entry(kind.into()).or_insert(index) != index {
            self.report(Code::Duplicate, field.span, format!("the block kind `{kind}` is declared twice"));
        } else if !is_fit {
            let message = format!("`block` needs a map of structs or a sum type, found {}", self.types.name(field.ty));
            self.report(Code::BadBlockClause, field.span, message);
        }
    }

    pub(super) fn root(&mut self, name: &str) -> Option<Id<Shape>> {
        let entry = self.loaded.entries[0];
        let declaration = self.declared(entry, Namespace::Types, name);
        if let Some(Declaration::Alias(index)) = declaration {
            self.code.root_refinement = self.aliases[Id::new(index as usize)].refinement;
        }
        match declaration.and_then(|it| self.type_of(it)).map(|ty| self.types[ty]) {
            Some(Type::Struct(shape)) => return Some(shape),
            Some(Type::Broken) => return None,
            _ => {}
        }
        let error = Code::NoRoot.at(Span::new(entry, 0..0), format!("there is no root struct `{name}`"));
        let error = error.with_note("the first entry declares it, and one that only sets fields comes after that");
        self.diagnostics
            .push(error.with_help(format!("declare `struct {name} {{ … }}`, or name another with `--root`")));
        None
    }

    /// Compiles the predicates, defaults and function bodies of the declarations.
    pub(super) fn define(&mut self, definitions: Vec<Definition<'_>>) {
        for definition in definitions {
            match definition {
                Definition::Shape(shape, written) => {
                    for (index, written) in written.iter().enumerate() {
                        let Field { ty, default, .. } = self.types.shapes[shape].fields[index];
                        self.define_tests(&written.ty);
                        if let Some(value) = &written.default {
                            self.demand(value, Expected::of(&self.types.shapes[shape].fields[index]));
                        }
                        let owner = self.types.shapes[shape].sum.is_none().then_some(shape);
                        self.define_default(default, written, ty, owner);
                    }
                }
                Definition::Alias(declared) => self.define_tests(&declared.ty),
                Definition::Function(function, declared) => {
                    for (index, written) in declared.lambda.parameters.iter().enumerate() {
                        let Field { ty, default, .. } = self.signatures[function].parameters[index];
                        self.define_tests(&written.ty);
                        if let Some(value) = &written.default {
                            self.demand(value, Expected::of(&self.signatures[function].parameters[index]));
                        }
                        self.define_default(default, written, ty, None);
                        self.uses.link(Some(function), default, written.span);
                    }
                    let Signature { parameters, result, .. } = &self.signatures[function];
                    let parameters = parameters.iter().map(|parameter| (parameter.ty, parameter.refinement)).collect();
                    let result = *result;
                    self.top_function(function, SelfContext::forbidding("a function"), |checker| {
                        checker.function_body(&declared.lambda, parameters, Some(result))
                    });
                }
            }
        }
    }

    /// Compiles a default, if there is one. `owner` is the struct for a struct's field, and None for a parameter or a
    /// payload's field, whose default cannot read `self`.
    fn define_default(&mut self, id: Option<Id<Function>>, written: &tree::Field, ty: Ty, owner: Option<Id<Shape>>) {
        let Some((id, value)) = id.zip(written.default.as_ref()) else { return };
        let context = owner.map_or(SelfContext::forbidding("the default of a parameter"), |it| {
            SelfContext::of_default(it, written.span)
        });
        self.top_function(id, context, |checker| {
            (if owner.is_some() { checker.contribution(value, ty) } else { checker.check(value, ty) }, ty)
        });
    }
}

pub fn top_level_binding(item: &Item) -> Option<&tree::Binding> {
    if let Item::Statement(tree::Statement { kind: StatementKind::Let(binding), .. }) = item {
        Some(binding)
    } else {
        None
    }
}
