//! The names of a program: what each stands for, and what could stand at the cursor.

use std::collections::BTreeMap;

use super::{Definition, DefinitionId, Entry, Kind};
use crate::arena::Arena;
use crate::{FileId, Span};

/// What an occurrence of a name does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It introduces the name.
    Declaration,
    /// It uses the name.
    Read,
    /// It gives the name a value.
    Write,
}

/// How an occurrence is written. A shorthand, where `name` stands for `name = name`, is two occurrences in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spelling {
    /// The left side of a shorthand.
    Key,
    /// A name of its own.
    Plain,
    /// The right side of a shorthand.
    Value,
}

/// One occurrence of a name.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// Where it is, without any quotes.
    pub span: Span,
    /// What it stands for.
    pub definition: DefinitionId,
    /// What it does.
    pub role: Role,
    /// How it is written.
    pub spelling: Spelling,
}

/// An entry of a file's outline. It is nested under the heading whose extent covers its own.
#[derive(Clone, Debug)]
pub struct Heading {
    /// What to call it.
    pub title: String,
    /// What it is.
    pub kind: Kind,
    /// Its name.
    pub span: Span,
    /// All of it.
    pub extent: Span,
}

/// What could stand in place of the name at the cursor.
#[derive(Clone, Debug)]
pub struct Completion {
    /// Where that name starts.
    pub start: u32,
    /// The candidates, likeliest first. If two have the same text, only the first is shown.
    pub candidates: Vec<Candidate>,
}

/// One thing to offer.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// What it is.
    pub definition: DefinitionId,
    /// What must follow its name here, such as the ` = ` of a named argument.
    pub suffix: &'static str,
}

impl From<DefinitionId> for Candidate {
    fn from(definition: DefinitionId) -> Self {
        Self { definition, suffix: "" }
    }
}

/// The innermost call whose parentheses hold the cursor.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// The name that is called.
    pub callee: Span,
    /// How many arguments come before the one at the cursor.
    pub position: usize,
    /// The name of that argument, if it has one.
    pub keyword: Option<Span>,
}

/// The names of a program.
#[derive(Debug, Default)]
pub struct Index {
    /// All that is named.
    pub definitions: Arena<Definition>,
    /// Every name whose meaning is known. After [`Self::finish`], in source order.
    pub references: Vec<Reference>,
    /// Each `.name` on a value whose type is unknown. It may refer to any member of that name, so it blocks renaming
    /// one.
    pub unknown_members: Vec<Span>,
    /// The outlines. After [`Self::finish`], in source order.
    pub headings: Vec<Heading>,
    /// What could stand at the cursor, if a name is there.
    pub completion: Option<Completion>,
    /// The call around the cursor.
    pub call: Option<Call>,
    cursor: Option<Span>,
    builtins: BTreeMap<&'static str, DefinitionId>,
}

impl Index {
    /// An empty index. With a `cursor`, which is an empty span, it also gathers what is known of that place.
    pub fn new(cursor: Option<Span>) -> Self {
        Self { cursor, ..Self::default() }
    }

    /// Whether the cursor is in `span` or at one of its ends.
    #[inline]
    pub fn has_cursor(&self, span: Span) -> bool {
        self.cursor.is_some_and(|cursor| span.covers(cursor))
    }

    /// Adds a definition and the occurrence at its origin. With an `extent`, it is in the outline.
    pub fn declare(&mut self, definition: Definition, extent: Option<Span>) -> DefinitionId {
        let origin = definition.origin;
        let id = self.definitions.push(definition);
        if let Some(span) = origin {
            self.refer(span, id, Role::Declaration);
            extent.into_iter().for_each(|extent| self.outline(id, span, extent));
        }
        id
    }

    /// Puts a definition in the outline.
    pub fn outline(&mut self, definition: DefinitionId, span: Span, extent: Span) {
        let Definition { name, kind, .. } = &self.definitions[definition];
        self.headings.push(Heading { title: name.clone(), kind: *kind, span, extent });
    }

    /// Adds an occurrence that is no shorthand.
    pub fn refer(&mut self, span: Span, definition: DefinitionId, role: Role) {
        self.references.push(Reference { span, definition, role, spelling: Spelling::Plain });
    }

    /// Adds the `path` that names a file.
    pub fn link(&mut self, path: Span, file: FileId, name: &str) {
        let file = self.definitions.push(Definition::new(name, Kind::File, Some(Span::new(file, 0..0)), name));
        self.refer(path, file, Role::Read);
    }

    /// The one definition of a builtin.
    pub fn builtin(&mut self, entry: &Entry) -> DefinitionId {
        *self.builtins.entry(entry.path).or_insert_with(|| self.definitions.push(entry.definition.clone()))
    }

    /// Adds to what could replace `name`, which is at the cursor.
    pub fn offer(&mut self, name: Span, candidates: impl IntoIterator<Item = impl Into<Candidate>>) {
        let completion = self.completion.get_or_insert(Completion { start: name.start, candidates: Vec::new() });
        completion.candidates.extend(candidates.into_iter().map(Into::into));
    }

    /// Like [`Self::offer`], for keywords.
    pub fn offer_keywords(&mut self, name: Span, words: &[&str]) {
        let keyword = |word: &&str| self.definitions.push(Definition::new(word, Kind::Keyword, None, ""));
        let keywords = Vec::from_iter(words.iter().map(keyword));
        self.offer(name, keywords);
    }

    /// Notes a call, which runs from `callee` to the `end` of its bracket, with the name and the value of each argument.
    pub fn note_call(&mut self, callee: Span, end: u32, arguments: impl IntoIterator<Item = (Option<Span>, Span)>) {
        let is_inside = |cursor: &Span| cursor.file == callee.file && callee.end < cursor.start && cursor.start < end;
        let Some(cursor) = self.cursor.filter(is_inside) else { return };
        if self.call.is_none_or(|outer| outer.callee.start < callee.start) {
            let begun = arguments.into_iter().take_while(|(name, value)| name.unwrap_or(*value).start <= cursor.start);
            let (position, keyword) = begun.map(|argument| argument.0).enumerate().last().unwrap_or_default();
            self.call = Some(Call { callee, position, keyword });
        }
    }

    /// Sorts the index and removes duplicates, since a checker may visit the same code more than once.
    pub fn finish(mut self) -> Self {
        self.references.sort_by_key(|reference| (reference.span, reference.spelling, reference.definition));
        self.references.dedup_by_key(|reference| (reference.span, reference.definition));
        self.headings.sort_by_key(|heading| (heading.extent.file, heading.extent.start, !heading.extent.end));
        self.headings.dedup_by_key(|heading| heading.span);
        self
    }

    /// The occurrences in one file.
    pub fn references_in(&self, file: FileId) -> &[Reference] {
        let start = self.references.partition_point(|reference| reference.span.file < file);
        let length = self.references[start..].partition_point(|reference| reference.span.file == file);
        &self.references[start..start + length]
    }

    /// The occurrences of the name that covers `place`. A shorthand has two, and so may a name in a file that is
    /// checked in two contexts.
    pub fn references_at(&self, place: Span) -> &[Reference] {
        let references = self.references_in(place.file);
        let begun = &references[..references.partition_point(|reference| reference.span.start <= place.start)];
        let Some(last) = begun.last().filter(|last| last.span.covers(place)) else { return &[] };
        &begun[begun.partition_point(|reference| reference.span < last.span)..]
    }
}
