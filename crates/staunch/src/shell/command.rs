//! Parses one line of the shell's language.

use staunch_core::parsing::Parse;
use staunch_core::suggest::{did_you_mean, nearest};
use staunch_core::{Diagnostic, FileId, Source, Span};
use staunch_stark::DiagnosticKind;
use staunch_stark::eval::Semantics;
use staunch_study::steps;

use super::settings::Settings;
use crate::study::arguments::whole;

pub const HELP: &str = "\
load \"FILE\"                                         open a model
formulas, distances, penalties, perturbations       list what it declares
set (size | scale | m | z | seed) = NUMBER          change a setting
info                                                show the settings
eval PENALTY steps                                  the sorted values of every sample
compute DISTANCE after PERTURBATION at T steps      a distance
check (boolean | threevalued) FORMULA steps         true is 1.0, false -1.0, unknown 0.0
print, save in \"FILE\", clear                        show, save or forget the last result
cd \"DIR\", ls, cwd                                   the directory that paths start from
help, quit
steps: `at 0,5,7` or `from A to B every K`, which leaves out B";

const COMMANDS: [&str; 18] = [
    "load",
    "cd",
    "ls",
    "cwd",
    "info",
    "clear",
    "quit",
    "help",
    "formulas",
    "distances",
    "penalties",
    "perturbations",
    "set",
    "eval",
    "compute",
    "check",
    "print",
    "save",
];

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A piece of a line. A quoted one is without its quotes.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub enum Command<'a> {
    Load(Word<'a>),
    ChangeDirectory(Word<'a>),
    Save(Word<'a>),
    /// The settings, with one changed.
    Set(Settings),
    Query(Query<'a>, Vec<u64>),
    List(Listing),
    Clear,
    Print,
    Quit,
}

#[derive(Clone, Copy)]
pub enum Listing {
    Files,
    Directory,
    Settings,
    Commands,
    Formulas,
    Distances,
    Penalties,
    Perturbations,
}

pub enum Query<'a> {
    Eval(Word<'a>),
    Compute { distance: Word<'a>, perturbation: Word<'a>, applied_at: u64 },
    Check(Semantics, Word<'a>),
}

/// Whether the line of `source` that starts at `offset` is a query, or nearly spells one.
pub fn is_query(source: &str, offset: usize) -> bool {
    let first = Parser { source, offset }.peek().text;
    let queries = ["eval", "compute", "check"];
    queries.contains(&first) || nearest(first, queries).is_some()
}

/// Whether the first line of `source` has a `/*` that nothing closes.
pub fn ends_in_comment(source: &str) -> bool {
    let mut parser = Parser { source, offset: Source::content_start(source) };
    std::iter::repeat_with(|| parser.take().text).find(|word| word.is_empty() || word.starts_with("/*")) != Some("")
}

/// The command on the line of `source` that starts at `offset`, with its span; `None` if the line is blank. Moves
/// `offset` to the next line.
pub fn parse<'a>(source: &'a str, offset: &mut usize, settings: Settings) -> Parse<Option<(Command<'a>, Span)>> {
    let mut parser = Parser { source, offset: *offset };
    let first = parser.peek();
    let parsed = (!first.text.is_empty()).then(|| {
        let command = parser.command(settings)?;
        let span = Span { end: parser.offset as u32, ..first.span };
        parser.one_of("the end of the line", &[""]).and(Ok((command, span)))
    });
    while !parser.take().text.is_empty() {}
    *offset = source[parser.offset..].find(LINE_ENDS).map_or(source.len(), |length| parser.offset + length + 1);
    parsed.transpose()
}

struct Parser<'a> {
    source: &'a str,
    offset: usize,
}

fn error(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::error(message).with_code(DiagnosticKind::MalformedCommand.code()).at(span).into()
}

fn unexpected(word: Word<'_>, expected: &str) -> Box<Diagnostic> {
    let found = match word.text {
        "" => "the end of the line".into(),
        text if text.starts_with("/*") => "a comment with no end".into(),
        text => format!("`{}`", text.trim_end().replace(char::is_control, "\u{fffd}")),
    };
    error(word.span, format!("expected {expected}, found {found}"))
}

impl<'a> Parser<'a> {
    /// The next word, with its quotes. It is empty at the end of the line.
    fn peek(&self) -> Word<'a> {
        let is_blank = |next: char| next.is_whitespace() && !LINE_ENDS.contains(&next);
        let mut rest = self.source[self.offset..].trim_start_matches(is_blank);
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start_matches(is_blank);
        }
        let length = match rest.as_bytes() {
            [] | [b'\n' | b'\r', ..] | [b'/', b'/', ..] => 0,
            // A comment with no end is one wrong word, so that nothing in it runs.
            [b'/', b'*', ..] => rest.len(),
            [b'=' | b',', ..] => 1,
            [b'"', ..] => rest[1..]
                .find(['"', '\n', '\r'])
                .map_or(rest.len(), |end| 1 + end + usize::from(rest[1 + end..].starts_with('"'))),
            _ => rest.find(|next: char| next.is_whitespace() || "=,\"".contains(next)).unwrap_or(rest.len()),
        };
        let start = self.source.len() - rest.len();
        Word { text: &rest[..length], span: Span::new(FileId::ENTRY, start..start + length) }
    }

    fn take(&mut self) -> Word<'a> {
        let word = self.peek();
        self.offset = word.span.end as usize;
        word
    }

    fn one_of(&mut self, expected: &str, choices: &[&str]) -> Parse<&'a str> {
        let word = self.take();
        if choices.contains(&word.text) {
            return Ok(word.text);
        }
        Err(Diagnostic { help: did_you_mean(word.text, choices.iter().copied()), ..*unexpected(word, expected) }.into())
    }

    fn keyword(&mut self, keyword: &str) -> Parse<&mut Self> {
        self.one_of(&format!("`{keyword}`"), &[keyword])?;
        Ok(self)
    }

    fn name(&mut self) -> Parse<Word<'a>> {
        let word = self.take();
        if word.text.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            Ok(word)
        } else {
            Err(unexpected(word, "a name"))
        }
    }

    fn path(&mut self) -> Parse<Word<'a>> {
        let word = self.take();
        let text = word.text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).filter(|text| !text.is_empty());
        Ok(Word { text: text.ok_or_else(|| unexpected(word, "a path in double quotes"))?, ..word })
    }

    fn value<T>(&mut self, read: impl FnOnce(&str) -> Result<T, &'static str>) -> Parse<T> {
        let word = self.take();
        read(word.text).map_err(|message| error(word.span, message))
    }

    fn number(&mut self) -> Parse<u64> {
        self.value(whole)
    }

    fn command(&mut self, settings: Settings) -> Parse<Command<'a>> {
        Ok(match self.one_of("a command", &COMMANDS)? {
            "load" => Command::Load(self.path()?),
            "cd" => Command::ChangeDirectory(self.path()?),
            "save" => Command::Save(self.keyword("in")?.path()?),
            "set" => Command::Set(self.setting(settings)?),
            "eval" => Command::Query(Query::Eval(self.name()?), self.steps()?),
            "compute" => {
                let distance = self.name()?;
                let perturbation = self.keyword("after")?.name()?;
                let applied_at = self.keyword("at")?.number()?;
                Command::Query(Query::Compute { distance, perturbation, applied_at }, self.steps()?)
            }
            "check" => {
                let is_boolean = self.one_of("`boolean` or `threevalued`", &["boolean", "threevalued"])? == "boolean";
                let semantics = if is_boolean { Semantics::Boolean } else { Semantics::ThreeValued };
                Command::Query(Query::Check(semantics, self.name()?), self.steps()?)
            }
            "ls" => Command::List(Listing::Files),
            "cwd" => Command::List(Listing::Directory),
            "info" => Command::List(Listing::Settings),
            "help" => Command::List(Listing::Commands),
            "formulas" => Command::List(Listing::Formulas),
            "distances" => Command::List(Listing::Distances),
            "penalties" => Command::List(Listing::Penalties),
            "perturbations" => Command::List(Listing::Perturbations),
            "clear" => Command::Clear,
            "print" => Command::Print,
            _ => Command::Quit,
        })
    }

    fn setting(&mut self, mut settings: Settings) -> Parse<Settings> {
        let name = self.one_of("`size`, `scale`, `m`, `z` or `seed`", &["size", "scale", "m", "z", "seed"])?;
        self.keyword("=")?;
        match name {
            "size" => settings.size = Some(self.value(at_least_one)?),
            "scale" => settings.scale = self.value(at_least_one)?,
            "m" => settings.m = Some(self.value(resamples)?),
            "z" => settings.z = Some(self.value(deviations)?),
            _ => settings.seed = self.number()?,
        }
        Ok(settings)
    }

    fn steps(&mut self) -> Parse<Vec<u64>> {
        let start = self.peek().span;
        let mut list = Vec::new();
        if self.one_of("`at` or `from`", &["at", "from"])? == "at" {
            list.push(self.number()?);
            while self.peek().text == "," {
                list.push(self.keyword(",")?.number()?);
            }
            return Ok(list);
        }
        let first = self.number()?;
        let end = self.keyword("to")?.number()?;
        let stride = self.keyword("every")?.number()?;
        if first != end || stride == 0 {
            let span = Span { end: self.offset as u32, ..start };
            steps::extend(&mut list, first..=end.saturating_sub(1), stride).map_err(|message| error(span, message))?;
        }
        Ok(list)
    }
}

fn at_least_one(text: &str) -> Result<u64, &'static str> {
    whole(text).ok().filter(|&count| count > 0).ok_or("expected a whole number, at least 1")
}

fn resamples(text: &str) -> Result<u64, &'static str> {
    whole(text).ok().filter(|&count| count != 1).ok_or("expected 2 or more resamples, or 0 for no intervals")
}

fn deviations(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|z| (0.0..f64::INFINITY).contains(z)).ok_or("expected a number that is not negative")
}
