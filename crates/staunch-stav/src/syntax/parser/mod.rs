//! Tokens to a tree, by recursive descent.
//!
//! An error ends the item that it is in. The enclosing list reports it, skips to its next item, and fails at its own
//! end with [`already_reported`], so that one mistake gives one message.

mod declarations;
mod expressions;
mod lists;
mod operands;
mod patterns;
mod statements;
mod types;

use staunch_core::parsing::{Depth, Descent, Parse};
use staunch_core::{Diagnostic, FileId, Node, Reports, Span};

use super::lexer::Lexed;
use super::tree::{File, Name, Statement, StatementKind};
use super::{Lexeme, Parsed, TokenKind};
use crate::code::Code;

/// The levels of the deepest tree.
const MAX_DEPTH: u32 = 256;

pub struct Parser<'a> {
    file: FileId,
    text: &'a str,
    lexemes: Vec<Lexeme>,
    /// The index of the next token, which never passes the last.
    position: usize,
    depth: Depth,
    /// Whether this is the head of an `if`, a `match` or a `for`, where `Name {` starts no struct literal.
    is_in_head: bool,
    /// Whether an item other than an import has started.
    is_past_imports: bool,
    /// The brackets that would close those that are open, innermost last.
    closers: Vec<TokenKind>,
    /// Whether a list with an error gives its other items, and does not fail.
    is_salvaging: bool,
    tree: File,
    errors: Reports,
}

impl Descent for Parser<'_> {
    fn depth(&mut self) -> &mut Depth {
        &mut self.depth
    }

    fn check_depth(&self) -> Parse<()> {
        if self.depth.total() <= MAX_DEPTH { Ok(()) } else { Err(self.too_deep()) }
    }
}

/// A placeholder failure for a construct whose errors were all reported. It has no code, so `report` drops it.
#[cold]
fn already_reported() -> Box<Diagnostic> {
    Box::new(Diagnostic::error(""))
}

impl<'a> Parser<'a> {
    pub fn new(file: FileId, text: &'a str, Lexed { lexemes, comments, errors }: Lexed) -> Self {
        let tree = File { comments, ..File::default() };
        let depth = Depth::default();
        let closers = Vec::new();
        Self {
            file,
            text,
            lexemes,
            position: 0,
            depth,
            is_in_head: false,
            is_past_imports: false,
            closers,
            is_salvaging: false,
            tree,
            errors,
        }
    }

    /// Keeps what it can of a list with an error.
    pub fn salvaging(self) -> Self {
        Self { is_salvaging: true, ..self }
    }

    /// Parses all the text as a file.
    pub fn file(mut self) -> Parsed {
        while let Some(item) = self.next_item() {
            self.tree.items.push(item);
        }
        self.finish()
    }

    /// Parses all the text as one attribute.
    pub fn setting(mut self) -> Parsed {
        let setting = self.lone_attribute().map_err(|error| self.report(*error));
        self.tree.items.extend(setting.map(super::tree::Item::Statement));
        self.finish()
    }

    fn lone_attribute(&mut self) -> Parse<Statement> {
        let statement = self.nested(Self::statement)?;
        if !matches!(statement.kind, StatementKind::Attribute(..)) {
            return Err(Code::Syntax.at(statement.span, "expected an attribute, as in `a.b = 1`").into());
        }
        self.eat(TokenKind::LineBreak);
        if self.at(TokenKind::End) { Ok(statement) } else { Err(self.expected("the end of the setting")) }
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn finish(self) -> Parsed {
        let mut errors = self.errors.into_vec();
        errors.sort_by_key(Diagnostic::span);
        Parsed { tree: self.tree, lexemes: self.lexemes, errors }
    }

    fn peek(&self) -> TokenKind {
        self.lexemes[self.position].kind
    }

    fn peek_ahead(&self, distance: usize) -> TokenKind {
        self.lexemes.get(self.position + distance).map_or(TokenKind::End, |lexeme| lexeme.kind)
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.peek() == kind
    }

    /// Whether the next token is the name `word`, which has a meaning in some places but is no keyword.
    fn at_word(&self, word: &str) -> bool {
        self.at(TokenKind::Name) && self.source(self.span()) == word
    }

    /// The span of the next token.
    #[inline(always)]
    fn span(&self) -> Span {
        self.lexemes[self.position].span(self.file)
    }

    /// From `first` to the last token taken.
    #[inline(always)]
    fn since(&self, first: Span) -> Span {
        Span { end: self.lexemes[self.position - 1].end(), ..first }
    }

    #[inline(always)]
    fn node<T>(&self, first: Span, kind: T) -> Node<T> {
        Node { kind, span: self.since(first) }
    }

    fn source(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    #[inline(always)]
    fn advance(&mut self) -> Span {
        let span = self.span();
        self.position += usize::from(!self.at(TokenKind::End));
        span
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        // rustc 1.95 miscompiles the branch-free form, which adds the comparison to the position and returns it.
        if !self.at(kind) {
            return false;
        }
        self.position += 1;
        true
    }

    /// Ignores a line break if `kind` follows it.
    fn join_line_before(&mut self, kind: TokenKind) {
        if self.peek_ahead(1) == kind {
            self.eat(TokenKind::LineBreak);
        }
    }

    /// Parses something optional that `introducer` announces.
    #[inline(always)]
    fn after<T>(&mut self, introducer: TokenKind, rest: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<Option<T>> {
        if self.eat(introducer) { rest(self).map(Some) } else { Ok(None) }
    }

    /// Takes a keyword or punctuation.
    #[inline(always)]
    fn expect(&mut self, kind: TokenKind) -> Parse<Span> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.expected_token(kind)) }
    }

    #[cold]
    fn expected_token(&self, kind: TokenKind) -> Box<Diagnostic> {
        self.expected(&quoted(kind))
    }

    #[inline(always)]
    fn name(&mut self, role: &str) -> Parse<Name> {
        if self.at(TokenKind::Name) { Ok(self.advance()) } else { Err(self.expected(role)) }
    }

    fn with_head<T>(&mut self, is_in_head: bool, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_in_head, is_in_head);
        let parsed = inner(self);
        self.is_in_head = outer;
        parsed
    }

    fn report(&mut self, error: Diagnostic) {
        if error.code.is_some() {
            self.errors.push(error);
        }
    }

    fn expected(&self, wanted: &str) -> Box<Diagnostic> {
        self.unexpected(Code::Syntax, wanted)
    }

    #[cold]
    fn unexpected(&self, code: Code, wanted: &str) -> Box<Diagnostic> {
        let found = match self.peek() {
            TokenKind::Invalid => return already_reported(),
            TokenKind::End => "the end of the file".into(),
            TokenKind::LineBreak => "a line break".into(),
            TokenKind::Str | TokenKind::StrHead => "a string".into(),
            TokenKind::StrMiddle | TokenKind::StrTail => "`}`".into(),
            kind if kind.is_keyword() || kind == TokenKind::KeywordName => {
                format!("the keyword `{}`", self.source(self.span()))
            }
            _ => format!("`{}`", self.source(self.span())),
        };
        let help = crate::foreign_syntax_hints::for_syntax(self.source(self.span()), wanted).map(String::from);
        Diagnostic { help, ..code.at(self.span(), format!("expected {wanted}, found {found}")) }.into()
    }

    #[cold]
    fn too_deep(&self) -> Box<Diagnostic> {
        let too_deep = Code::TooDeep.at(self.span(), format!("the syntax is more than {MAX_DEPTH} levels deep"));
        too_deep.with_help("give a piece of it a name with `let`").into()
    }
}

fn quoted(kind: TokenKind) -> String {
    format!("`{}`", kind.spelling().unwrap_or_default())
}
