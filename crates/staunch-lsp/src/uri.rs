//! Between `file:` URIs and paths.
//!
//! A URI stays the string that the client sent, since a client may not know its document under another spelling.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use url::{Url, form_urlencoded};

/// None unless it names a file that this machine can open. On Windows, `file://server/share/a` does.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let url = Url::parse(uri.as_ref()).ok().filter(|url| url.scheme() == "file")?;
    // An analysis knows its files by their names as text.
    url.to_file_path().ok().filter(|path| path.to_str().is_some())
}

/// None unless `path` is absolute.
pub fn from_path(path: &Path) -> Option<Uri> {
    Url::from_file_path(path).ok().map(|url| String::from(url).into())
}

/// A name without a folder that stands for a document which is no file.
pub fn to_bare_name(uri: &Uri) -> PathBuf {
    String::from_iter(form_urlencoded::byte_serialize(uri.as_ref().as_bytes())).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn any_spelling_gives_the_path_and_one_comes_back() {
        let path = Path::new("/a b/é#100%.stav");
        assert_eq!(from_path(path).unwrap().as_ref(), "file:///a%20b/%C3%A9%23100%25.stav");
        for uri in
            ["FILE:///a%20b/%c3%a9%23100%25.stav", "file://localhost/a b/é%23100%.stav", "file:/a b/é%23100%.stav"]
        {
            assert_eq!(to_path(&uri.into()).unwrap(), path);
        }
        for uri in ["untitled:1", "git:/a.stav?HEAD", "file://server/a.stav", "file://localhost2/a.stav", "file:///%ff"]
        {
            assert_eq!(to_path(&uri.into()), None);
        }
    }

    #[test]
    #[cfg(windows)]
    fn a_share_and_a_drive_are_paths() {
        assert_eq!(to_path(&"file://server/share/a.stav".into()).unwrap(), Path::new(r"\\server\share\a.stav"));
        assert_eq!(to_path(&"file:///c%3A/a.stav".into()).unwrap(), Path::new(r"c:\a.stav"));
        assert_eq!(
            from_path(Path::new(r"\\?\UNC\server\share\a.stav")).unwrap().as_ref(),
            "file://server/share/a.stav"
        );
    }
}
