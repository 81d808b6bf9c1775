//! The manual's pages of codes are the one source of the explanations.

use clap::Args;
use staunch_core::Diagnostic;
use staunch_core::suggest::did_you_mean;

use crate::console::{Console, Outcome, Status};

/// Each page, and the file that its examples are about.
const PAGES: [(&str, &str); 3] =
    [(staunch_stark::CODES, "main.stark"), (staunch_starlark::CODES, "main.star"), (staunch_stav::CODES, "main.stav")];

const NOTATION: &str = "\n⟨text×N⟩ stands for the text N times, and ⟨U+00A0⟩ for that character.\n";

#[derive(Args)]
pub struct Explain {
    /// Such as K0101, S0201 or E0501 [default: list them all]
    code: Option<String>,
}

pub fn explain(console: &Console, arguments: &Explain) -> Outcome {
    let text = match &arguments.code {
        None => entries().map(|entry| format!("{}  {}\n", entry.code, entry.title)).collect(),
        Some(code) => find(code).map_err(|error| console.fail(Status::Usage, *error))?.text(),
    };
    console.print(text, Status::Success)
}

fn find(code: &str) -> Result<Entry, Box<Diagnostic>> {
    entries().find(|entry| entry.code.eq_ignore_ascii_case(code)).ok_or_else(|| {
        let error = Diagnostic::error(format!("there is no code `{}`", code.escape_debug()));
        let help = did_you_mean(code, entries().map(|entry| entry.code));
        Diagnostic { help, ..error.with_note("`staunch explain` lists them all") }.into()
    })
}

/// A section of a page: `## CODE: title`, a paragraph, and a fenced example.
struct Entry {
    code: &'static str,
    title: &'static str,
    explanation: &'static str,
    /// `diff` for a wrong and a right program in one, or `rust` for what only a host can do.
    notation: &'static str,
    example: &'static str,
    file: &'static str,
}

fn entries() -> impl Iterator<Item = Entry> {
    PAGES.into_iter().flat_map(|(page, file)| {
        page.split("\n## ").skip(1).filter_map(move |section| {
            let (code, rest) = section.split_once(": ")?;
            let (title, rest) = rest.split_once('\n')?;
            let (explanation, rest) = rest.split_once("```")?;
            let (notation, rest) = rest.split_once('\n')?;
            let title = title.trim();
            let explanation = explanation.trim();
            let notation = notation.trim();
            Some(Entry { code, title, explanation, notation, example: rest.split_once("```")?.0, file })
        })
    })
}

impl Entry {
    fn text(&self) -> String {
        let examples = if self.notation == "diff" {
            format!("Wrong:\n\n{}\nRight:\n\n{}", self.version('-'), self.version('+'))
        } else {
            format!("In a Rust host, wrong and then right:\n\n{}", indented(self.example.lines()))
        };
        let notation = if self.example.contains('⟨') { NOTATION } else { "" };
        format!("{}: {}\n\n{}\n\n{examples}{notation}", self.code, self.title, self.explanation)
    }

    /// The lines of the diff that have `sign` or none. If they name a file or a command, the first file is named too.
    fn version(&self, sign: char) -> String {
        let lines = Vec::from_iter(self.example.lines().filter_map(|line| line.strip_prefix([sign, ' '])));
        let first_named = lines.iter().position(|line| line.starts_with("==> ") || line.starts_with("$ "));
        let heading = first_named.is_some_and(|index| index > 0).then(|| format!("==> {} <==", self.file));
        indented(heading.as_deref().into_iter().chain(lines))
    }
}

fn indented<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") }).collect()
}
