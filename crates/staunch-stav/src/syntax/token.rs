//! The kinds of token, and what each means for the line breaks around it.

use staunch_core::{FileId, Node, Span};

/// A token and where it is.
pub type Token = Node<TokenKind>;

/// A token in 8 bytes. It has no file id, and its length takes three bytes, which is enough for the largest file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    pub kind: TokenKind,
    length: [u8; 3],
    pub start: u32,
}

const _: () = assert!(super::MAX_FILE.0 < 1 << 24);

impl Lexeme {
    pub fn new(kind: TokenKind, start: usize, end: usize) -> Self {
        let [length @ .., _] = ((end - start) as u32).to_le_bytes();
        Self { kind, length, start: start as u32 }
    }

    pub fn end(self) -> u32 {
        let [low, middle, high] = self.length;
        self.start + u32::from_le_bytes([low, middle, high, 0])
    }

    pub fn span(self, file: FileId) -> Span {
        Span { file, start: self.start, end: self.end() }
    }
}

/// Declares [`TokenKind`] from the tokens whose text varies, the keywords and the punctuation.
macro_rules! token_kinds {
    (
        varying { $($(#[$documentation:meta])* $varying:ident,)* }
        keywords { $($keyword:ident = $word:literal,)* }
        punctuation { $($mark:ident = $spelling:literal,)* }
    ) => {
        /// What a token is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TokenKind {
            $($(#[$documentation])* $varying,)*
            $(#[doc = concat!("`", $word, "`")] $keyword,)*
            $(#[doc = concat!("`", $spelling, "`")] $mark,)*
        }

        impl TokenKind {
            /// The text of a keyword or of punctuation.
            pub fn spelling(self) -> Option<&'static str> {
                match self {
                    $(Self::$varying => None,)*
                    $(Self::$keyword => Some($word),)*
                    $(Self::$mark => Some($spelling),)*
                }
            }

            /// Whether it is a word that can name nothing but a field.
            pub fn is_keyword(self) -> bool {
                matches!(self, $(Self::$keyword)|*)
            }

            #[inline]
            pub(super) fn keyword(word: &[u8]) -> Option<Self> {
                $(if word == $word.as_bytes() {
                    return Some(Self::$keyword);
                })*
                None
            }
        }
    };
}

token_kinds! {
    varying {
        /// An identifier.
        Name,
        /// A keyword that stands where it names a field, as `type` does in `spec.type`.
        KeywordName,
        /// A symbol word, such as `python@3.12`.
        Symbol,
        /// An integer literal.
        Int,
        /// A float literal.
        Float,
        /// A path literal.
        Path,
        /// A whole string with no interpolation.
        Str,
        /// A string from its opening quotes to its first `#{`.
        StrHead,
        /// A string from a `}` to the next `#{`.
        StrMiddle,
        /// A string from its last `}` to its closing quotes.
        StrTail,
        /// A comment, without its line end.
        Comment,
        /// The first of some line breaks that may separate items.
        LineBreak,
        /// Text that is no token.
        Invalid,
        /// The end of the text, which only the parser sees.
        End,
    }
    keywords {
        As = "as", Block = "block", Else = "else", False = "false", Fn = "fn", For = "for", If = "if",
        Import = "import", In = "in", Include = "include", Let = "let", Match = "match", None = "none", Part = "part",
        SelfValue = "self", Struct = "struct", True = "true", Type = "type", Where = "where",
    }
    punctuation {
        OpenBrace = "{", CloseBrace = "}", OpenBracket = "[", CloseBracket = "]", OpenParenthesis = "(",
        CloseParenthesis = ")", Comma = ",", Assign = "=", Dot = ".", OptionalDot = "?.", Coalesce = "??", Colon = ":",
        Arrow = "->", FatArrow = "=>", Range = "..", InclusiveRange = "..=", Bar = "|", Plus = "+", Minus = "-",
        Star = "*", Slash = "/", Percent = "%", Concatenate = "++", Equal = "==", NotEqual = "!=", Less = "<",
        LessOrEqual = "<=", Greater = ">", GreaterOrEqual = ">=", And = "&&", Or = "||", Not = "!",
        OptionalColon = "?:",
    }
}

impl TokenKind {
    /// Whether a line break after it is ignored.
    pub(crate) fn continues_line(self) -> bool {
        use TokenKind::*;
        self.resumes_line()
            || self.opens()
            || matches!(self, Comma | Assign | Colon | OptionalColon | Arrow | In | Where | Import | Include | As)
            || matches!(self, Plus | Minus | Star | Slash | Percent | Not)
            || matches!(self, Equal | NotEqual | Less | LessOrEqual | GreaterOrEqual)
    }

    /// Whether a line break before it is ignored.
    pub(crate) fn resumes_line(self) -> bool {
        use TokenKind::*;
        matches!(self, Dot | OptionalDot | Coalesce | And | Or | Concatenate | Bar | FatArrow | Else)
    }

    /// Whether it ends any expression before it.
    pub(crate) fn ends_expression(self) -> bool {
        self.closes() || matches!(self, Self::Comma | Self::LineBreak | Self::StrMiddle)
    }

    /// Whether it starts a bracket of any shape, or an interpolated string.
    pub(crate) fn opens(self) -> bool {
        matches!(self, Self::OpenBrace | Self::OpenBracket | Self::OpenParenthesis | Self::StrHead)
    }

    /// Whether it ends a bracket of any shape, or an interpolated string.
    pub(crate) fn closes(self) -> bool {
        matches!(self, Self::CloseBrace | Self::CloseBracket | Self::CloseParenthesis | Self::StrTail)
    }
}
