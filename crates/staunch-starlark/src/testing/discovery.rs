//! Which files of a directory are tests.
//!
//! This looks at tokens, and not at the syntax tree, so that a test file with a syntax error is still run and fails.

use staunch_core::Source;
use staunch_core::editor::Class;

use super::markup;
use crate::syntax::classified;

/// What the name of a test function starts with.
pub(super) const TEST_PREFIX: &str = "test_";

/// Whether `file` is a test, and not a library or a script: it is named `*_test` or `test_*`, defines a `test_*` function
/// at its top level, loads `assert.star`, or has several chunks.
///
/// ```
/// use staunch_starlark::{Source, testing::is_test_file};
///
/// assert!(is_test_file(&Source::new("sums.star", "def test_sum(): pass")));
/// assert!(!is_test_file(&Source::new("sums.star", "def total(): pass")));
/// ```
pub fn is_test_file(file: &Source) -> bool {
    let stem = file.path().file_stem().unwrap_or_default().to_string_lossy();
    let text = file.text();
    stem.starts_with(TEST_PREFIX)
        || stem.ends_with("_test")
        || markup::chunks(text).len() > 1
        || loads_assert(text)
        || defines_a_test(text)
}

/// The offset and the text of each token but the comments.
fn tokens(text: &str) -> Vec<(usize, &str)> {
    let code = classified(text).into_iter().filter(|token| token.kind != Class::Comment);
    code.map(|token| (token.span.start as usize, &text[token.span.range()])).collect()
}

pub(super) fn loads_assert(text: &str) -> bool {
    let is_load =
        |three: &[(usize, &str)]| matches!(three, [(_, "load"), (_, "("), (_, "\"assert.star\"" | "'assert.star'")]);
    text.contains("assert.star") && tokens(text).windows(3).any(is_load)
}

fn defines_a_test(text: &str) -> bool {
    let starts_a_line = |offset: usize| offset == Source::content_start(text) || text[..offset].ends_with('\n');
    let is_definition = |three: &[(usize, &str)]| match *three {
        [(offset, "def"), (_, name), _] | [(offset, name), (_, "="), (_, "lambda")] => {
            starts_a_line(offset) && name.starts_with(TEST_PREFIX)
        }
        _ => false,
    };
    text.contains(TEST_PREFIX) && tokens(text).windows(3).any(is_definition)
}
