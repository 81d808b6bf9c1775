//! Line breaks, separators and comments.

use std::mem;

use super::Generator;

#[derive(Default)]
pub struct Layout {
    /// Set inside an interpolation, where no line may end.
    pub is_inline: bool,
    comments: usize,
}

impl Generator {
    /// A comment whose text occurs nowhere else, so that a test can tell whether a formatter kept it.
    fn comment(&mut self) -> String {
        self.layout.comments += 1;
        let start = self.random.pick(&["# ", "# ", "#", "#  é \"", "# { "]);
        format!("{start}note {}.", self.layout.comments)
    }

    /// `items` a line each, with comments and blank lines among them.
    pub fn lines(&mut self, items: &[String], separator: &str) -> String {
        let mut text = String::new();
        for item in items {
            match self.random.below(40) {
                0 | 1 => text += &(self.comment() + "\n"),
                2 => text += self.random.pick(&["\n", "\n\n"]),
                _ => {}
            }
            text += &format!("{item}{separator}");
            if self.random.chance(5) {
                text += &format!(" {}", self.comment());
            }
            text.push('\n');
        }
        if self.random.chance(3) {
            text += &(self.comment() + "\n");
        }
        text
    }

    /// `items` between brackets, on one line or on many.
    pub fn group(&mut self, open: char, items: &[String], close: char) -> String {
        let joined = items.join(self.random.pick(&[", ", ", ", ", ", ", ", ",", " ,  "]));
        let is_long = joined.len() > 90 && (items.len() > 1 || open == '{');
        if self.layout.is_inline || !(is_long || self.random.chance(4)) {
            let padding = if open == '{' && !items.is_empty() && self.random.chance(85) { " " } else { "" };
            return format!("{open}{padding}{joined}{padding}{close}");
        }
        // A line break separates nothing between parentheses.
        let separator = if open == '(' || self.random.chance(30) { "," } else { "" };
        let indent = self.random.pick(&["  ", "  ", "  ", "    ", "\t"]);
        let lines: String = self.lines(items, separator).lines().map(|line| format!("{indent}{line}\n")).collect();
        format!("{open}\n{lines}{close}")
    }

    pub fn braces(&mut self, items: &[String]) -> String {
        self.group('{', items, '}')
    }

    pub fn parentheses(&mut self, items: &[String]) -> String {
        self.group('(', items, ')')
    }

    /// The blank at a place where a line may end without ending the item.
    pub fn gap(&mut self) -> String {
        match self.random.below(100) {
            0..3 if !self.layout.is_inline => "\n  ".into(),
            3 if !self.layout.is_inline => format!(" {}\n  ", self.comment()),
            4 => "  ".into(),
            _ => " ".into(),
        }
    }

    /// Runs `generate` with line breaks forbidden.
    pub fn inline<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let before = mem::replace(&mut self.layout.is_inline, true);
        let result = generate(self);
        self.layout.is_inline = before;
        result
    }

    /// `declaration`, now and then under a line of documentation.
    pub fn documented(&mut self, declaration: String) -> String {
        if !self.random.chance(8) {
            return declaration;
        }
        self.layout.comments += 1;
        format!("## About `note {}.`\n{declaration}", self.layout.comments)
    }
}
