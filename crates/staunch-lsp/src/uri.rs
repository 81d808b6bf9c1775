//! Between `file:` URIs and paths.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;

/// None unless it names a file of this machine.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let rest = uri.as_ref().strip_prefix("file:")?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let (mut bytes, mut rest) = (Vec::new(), path.strip_prefix('/').and(Some(path))?.as_bytes());
    while let [first, after @ ..] = rest {
        let digit = |index: usize| char::from(*after.get(index)?).to_digit(16);
        let (byte, length) = match (first, digit(0).zip(digit(1))) {
            (b'%', Some((high, low))) => ((high * 16 + low) as u8, 3),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    let path = String::from_utf8(bytes).ok()?;
    // `/C:/a` is `C:/a`.
    Some(PathBuf::from(if cfg!(windows) { &path[1..] } else { &path }))
}

pub fn from_path(path: &Path) -> Uri {
    let text = path.to_string_lossy();
    let text =
        if cfg!(windows) { format!("/{}", text.trim_start_matches(r"\\?\").replace('\\', "/")) } else { text.into() };
    format!("file://{}", encoded(&text, b"/")).into()
}

/// `text` with a `%` escape for each byte that is neither unreserved nor `kept`.
pub fn encoded(text: &str, kept: &[u8]) -> String {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || kept.contains(&byte);
    text.bytes().map(|byte| if is_kept(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn any_spelling_gives_the_path_and_one_comes_back() {
        let path = Path::new("/a b/é#100%.stav");
        assert_eq!(from_path(path).as_ref(), "file:///a%20b/%C3%A9%23100%25.stav");
        for uri in ["file:///a%20b/%c3%a9%23100%25.stav", "file://localhost/a b/é%23100%.stav", "file:/a b/é#100%.stav"]
        {
            assert_eq!(to_path(&uri.into()).unwrap(), path);
        }
        for uri in ["untitled:1", "file://server/a.stav", "file:///%ff", "file:"] {
            assert_eq!(to_path(&uri.into()), None);
        }
    }
}
