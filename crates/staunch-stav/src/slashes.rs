//! Stav prints paths with `/` on every platform, so that a program's output and messages are the same everywhere.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// The same path, spelled with `/` between its components. Only a path on Windows changes.
pub fn with_slashes(path: &Path) -> PathBuf {
    replace_separator(path, MAIN_SEPARATOR)
}

fn replace_separator(path: &Path, separator: char) -> PathBuf {
    match path.to_str() {
        // In a verbatim path, Windows does not take `/` for a separator.
        Some(text) if separator != '/' && !text.starts_with(r"\\?\") => text.replace(separator, "/").into(),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_separator_of_the_platform_is_replaced() {
        let printed = |path: &str, separator| replace_separator(Path::new(path), separator).display().to_string();
        assert_eq!(printed(r"C:\site\keys/a.pem", '\\'), "C:/site/keys/a.pem");
        assert_eq!(printed(r"\\?\C:\site\a.pem", '\\'), r"\\?\C:\site\a.pem");
        assert_eq!(printed(r"site/odd\name", '/'), r"site/odd\name");
    }
}
