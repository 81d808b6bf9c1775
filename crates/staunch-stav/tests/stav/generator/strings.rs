//! String literals in all four forms, with text that is awkward to print.

use super::Generator;
use super::expressions::Mode;

const PLAIN: &[&str] = &["web", "db", "a,b,,c", "Mixed Case", "12", "-7", "a-b_c", "/srv/x.y", "aaa", "é", "日本"];

/// Text that YAML or TOML must quote or escape, as written between double quotes.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", " padded ", "end ", "yes", "No", "oN", "NULL", "tRue", "y", "~", "1.5", "1e3", "0x1F", "007", "+1", ".inf",
    "2001-02-03", "12:30", "- item", "a: b", "a #b", "[x]", "{x}", "*star", "&and", "!tag", "|", ">", "%", "@at", "'",
    "---", "<<", "=", "a.b", "ÀÉß", "ǅ٣", "e\u{301}", "😀", "\u{ff5e}", r#"say \"hi\""#, r"back\\slash", r"\#{no}",
    r"one\ntwo\n", r"\n\nx", r"\ttab", r"cr\r\n", r"\0", r"\u{8}\u{c}", r"\u{1b}[0m", r"\u{7f}", r"\u{85}", r"\u{a0}",
    r"\u{2028}", r"\u{FEFF}", r"\u{10FFFF}", "9223372036854775808",
];

/// Text for the forms without escapes.
const VERBATIM: &[&str] = &["plain", r"C:\new\table", "  indented", "key: value", "# no comment", "naïve ", "'"];

impl Generator {
    pub fn string(&mut self, depth: usize) -> String {
        match self.random.below(24) {
            0 => format!("r\"{}{}\"", self.random.pick(VERBATIM), self.random.pick(&["", "#{raw}"])),
            1 if !self.layout.is_inline => self.long_string(depth),
            2..12 if depth > 0 => {
                let pieces = self.several(1, 2, |it| it.text().to_owned() + &it.interpolation(depth - 1));
                format!("\"{}{}\"", pieces.concat(), self.random.pick(&["", "", "!", " #"]))
            }
            _ => self.constant_string(),
        }
    }

    pub fn constant_string(&mut self) -> String {
        format!("\"{}\"", self.text())
    }

    fn text(&mut self) -> &'static str {
        let choices = self.random.pick(&[PLAIN, AWKWARD]);
        self.random.pick(choices)
    }

    pub fn interpolation(&mut self, depth: usize) -> String {
        let kind = self.printable_type();
        format!("#{{{}}}", self.inline(|it| it.expression(&kind, Mode::Inferred, depth)))
    }

    fn long_string(&mut self, depth: usize) -> String {
        let prefix = self.random.pick(&["", "", "r"]);
        let margin = self.random.pick(&["", "  ", "    "]);
        let lines = self.several(0, 3, |it| match it.random.below(6) {
            0 => "\n".into(),
            1 => format!("{margin}\"quoted\" \\#{{kept}}\n"),
            2 | 3 if prefix.is_empty() => format!("{margin}value {}\n", it.interpolation(depth.saturating_sub(1))),
            _ => format!("{margin}{}\n", it.random.pick(VERBATIM)),
        });
        format!("{prefix}\"\"\"\n{}{margin}\"\"\"", lines.concat())
    }
}
