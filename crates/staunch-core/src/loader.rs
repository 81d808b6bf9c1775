//! Where sources come from. The language crates do no I/O of their own: they ask a [`Loader`].
//!
//! A file has two paths. The path *as written* is the one that messages show. Its *identity*, from
//! [`Loader::identify`], is the same for every spelling of it, and tells whether two paths name one file. On the disk,
//! that is the absolute path with symbolic links resolved.

#![expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "the one module that reads the disk")]

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs};

use crate::limits::MAX_SOURCE;
use crate::{Diagnostic, Language, Source};

/// Supplies source files.
pub trait Loader {
    /// Reads the file at `path`. The source is named as `path` is written.
    fn load(&self, path: &Path) -> Result<Source, LoadError>;

    /// Reads a file whose content the program is to see as text or as data, and not only run.
    fn load_content(&self, path: &Path) -> Result<Source, LoadError> {
        self.load(path)
    }

    /// The identity of the file at `path`: a path that is the same for every way to spell it.
    fn identify(&self, path: &Path) -> Result<PathBuf, LoadError> {
        Ok(normalised(path))
    }
}

/// Simplifies `path` as text: removes each `.`, and each `name/..`. Symbolic links are not followed.
///
/// ```
/// use std::path::Path;
/// use staunch_core::loader::normalised;
///
/// assert_eq!(normalised(Path::new("./a/../../b/./c")), Path::new("../b/c"));
/// ```
pub fn normalised(path: &Path) -> PathBuf {
    let mut kept = Vec::new();
    for component in path.components() {
        match (component, kept.last()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = kept.pop(),
            _ => kept.push(component),
        }
    }
    kept.into_iter().collect()
}

/// A file that another file refers to, as with Starlark's `load`.
#[derive(Clone, Debug)]
pub struct Located {
    /// The path to load it by, and to show in messages: `b.star`, loaded from `lib/a.star`, has the path `lib/b.star`.
    /// If a symbolic link makes that path lead elsewhere, this is the identity instead.
    pub path: PathBuf,
    /// What [`Loader::identify`] gives for it.
    pub identity: PathBuf,
}

/// Resolves the path `name`, which is written in the file `from`. The file itself is not read.
///
/// `name` is relative to the directory that really holds `from`. So a file refers to the same files whether it is
/// opened directly or through a symbolic link.
pub fn locate(files: &(impl Loader + ?Sized), from: &Path, name: &str) -> Result<Located, LoadError> {
    let beside = |file: &Path| file.parent().unwrap_or(Path::new("")).join(name);
    // `written` follows the spelling of `from`, and `identity` follows its real location.
    let written = normalised(&beside(from));
    let real_from = files.identify(from).unwrap_or_else(|_| from.into());
    let identity = files.identify(&beside(&real_from)).map_err(|error| LoadError { path: written.clone(), ..error })?;
    let leads_there = files.identify(&written).is_ok_and(|other| other == identity);
    Ok(Located { path: if leads_there { written } else { identity.clone() }, identity })
}

/// Like [`locate`], but the file must have an extension of `language`, both as written and after links are resolved.
///
/// Without this, a program could have any file parsed, and read that file's lines in the syntax errors.
pub fn locate_source(
    files: &(impl Loader + ?Sized),
    from: &Path,
    name: &str,
    language: Language,
) -> Result<Located, LoadError> {
    let is_source = |path: &Path| language.has_extension(path);
    let refusal = || LoadError { path: name.into(), kind: LoadErrorKind::NotSource(language) };
    // Check the name before touching the disk, so that the error does not reveal whether such a file exists.
    if !is_source(Path::new(name)) {
        return Err(refusal());
    }
    let located = locate(files, from, name)?;
    if is_source(&located.identity) { Ok(located) } else { Err(refusal()) }
}

/// A file that could not be loaded.
#[derive(Debug)]
pub struct LoadError {
    /// The path that was asked for.
    pub path: PathBuf,
    /// Why it could not be loaded.
    pub kind: LoadErrorKind,
}

/// Why a file could not be loaded.
#[derive(Debug)]
pub enum LoadErrorKind {
    /// It is missing or unreadable.
    Io(io::Error),
    /// It lies outside the loader's root.
    OutsideRoot,
    /// It is a directory, a pipe or a device.
    NotRegular,
    /// Its name, or the name of the file that it links to, lacks an extension of this language.
    NotSource(Language),
    /// It is larger than [`MAX_SOURCE`].
    TooLarge,
    /// It is UTF-16, with a byte order mark or without.
    Utf16,
    /// It is in some other encoding than UTF-8.
    NotUtf8 {
        /// The line, from 1, of the first byte that is wrong.
        line: usize,
    },
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read `{}`: ", self.path.display())?;
        match &self.kind {
            LoadErrorKind::Io(error) => write!(f, "{error}"),
            LoadErrorKind::OutsideRoot => write!(f, "it is outside the root directory"),
            LoadErrorKind::NotRegular => write!(f, "it is not a regular file"),
            LoadErrorKind::NotSource(language) => {
                write!(
                    f,
                    "it is not a `.{}` file, or is a link to one that is not",
                    language.extensions().join("` or `.")
                )
            }
            LoadErrorKind::TooLarge => write!(f, "it is larger than {MAX_SOURCE}"),
            LoadErrorKind::Utf16 => write!(f, "it looks like UTF-16"),
            LoadErrorKind::NotUtf8 { line } => write!(f, "line {line} is not UTF-8"),
        }
    }
}

impl std::error::Error for LoadError {}

impl From<LoadError> for Diagnostic {
    fn from(error: LoadError) -> Self {
        let diagnostic = Self::error(error.to_string());
        match error.kind {
            LoadErrorKind::Utf16 => diagnostic.with_help("save it as UTF-8"),
            LoadErrorKind::NotUtf8 { .. } => diagnostic.with_help("save it as UTF-8, not as Latin-1 or a code page"),
            _ => diagnostic,
        }
    }
}

/// Reads files from the disk, but only below one directory, its *root*. Neither `..` nor a symbolic link leads out of
/// the root, and a link with the name of a source file must lead to a file of the same language.
///
/// The root only limits what may be read. A relative path starts at the working directory, not at the root.
///
/// It reads only regular files, since a pipe or a device could keep it waiting for ever.
#[derive(Clone, Debug)]
pub struct DiskLoader {
    root: PathBuf,
    log: Option<ReadLog>,
    folders: Option<RealFolders>,
}

/// For each folder that a [`DiskLoader`] has read from, by its path as written, its identity.
type RealFolders = Arc<Mutex<HashMap<OsString, PathBuf>>>;

/// The real paths of the files that some [`DiskLoader`]s have read. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct ReadLog(Arc<Mutex<BTreeSet<PathBuf>>>);

impl ReadLog {
    /// Adds the file at `path`, under any of its names.
    pub fn add(&self, path: &Path) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(real_path(path));
    }

    /// Whether it has the file at `path`, under any of its names.
    pub fn contains(&self, path: &Path) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(&real_path(path))
    }
}

impl DiskLoader {
    /// A loader for the files below `root`.
    pub fn new(root: &Path) -> Result<Self, LoadError> {
        Ok(Self { root: canonicalize(root)?, log: None, folders: None })
    }

    /// A loader for the directory that holds `entry`. If `entry` is a symbolic link, that is the directory of its
    /// target.
    pub fn around(entry: &Path) -> Result<Self, LoadError> {
        let mut root = canonicalize(entry)?;
        root.pop();
        Ok(Self { root, log: None, folders: None })
    }

    /// The same loader, which adds each file that it reads to `log`, if that is given. So do its clones.
    pub fn logging(self, log: Option<&ReadLog>) -> Self {
        Self { log: log.cloned(), ..self }
    }

    /// The same loader, which resolves the links in the path of each folder only once. That halves the system calls for
    /// a small file. Use it for one short task, since it does not notice a folder that is later replaced by a link.
    pub fn remembering_folders(self) -> Self {
        Self { folders: Some(RealFolders::default()), ..self }
    }

    /// The identity and the metadata of `path`, if it is a regular file in a remembered folder, and so no link.
    fn plain_file(&self, path: &Path) -> Option<(PathBuf, fs::Metadata)> {
        let mut folders = self.folders.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        let (folder, name) = path.parent().zip(path.file_name())?;
        if !folders.contains_key(folder.as_os_str()) {
            folders.insert(folder.into(), self.identify(&Path::new(".").join(folder)).ok()?);
        }
        let metadata = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some((folders[folder.as_os_str()].join(name), metadata))
    }

    /// The same for any path, which must lead to a regular file.
    fn regular_file(&self, path: &Path) -> Result<(PathBuf, fs::Metadata), LoadError> {
        let fail = |kind| LoadError { path: path.into(), kind };
        let real = self.identify(path)?;
        if let Some(language) = Language::of(path).filter(|&language| Language::of(&real) != Some(language)) {
            return Err(fail(LoadErrorKind::NotSource(language)));
        }
        let metadata = fs::metadata(&real).map_err(|error| fail(LoadErrorKind::Io(error)))?;
        if metadata.is_file() { Ok((real, metadata)) } else { Err(fail(LoadErrorKind::NotRegular)) }
    }

    /// The root, as an absolute path with symbolic links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Does nothing, and returns the loader unchanged.
    #[deprecated = "every `DiskLoader` refuses pipes and devices"]
    pub fn regular_only(self) -> Self {
        self
    }
}

/// The absolute form of `path`, with symbolic links resolved. Unlike [`fs::canonicalize`], it also serves a file that
/// does not exist yet: the longest prefix that exists is resolved, and the rest is appended as it is written.
#[doc(hidden)]
pub fn real_path(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    for prefix in path.ancestors() {
        if let (Ok(real_prefix), Ok(rest)) = (fs::canonicalize(prefix), path.strip_prefix(prefix)) {
            return real_prefix.iter().chain(rest).collect();
        }
    }
    path
}

/// [`fs::canonicalize`], with an error that names the path.
fn canonicalize(path: &Path) -> Result<PathBuf, LoadError> {
    fs::canonicalize(path).map_err(|error| LoadError { path: path.into(), kind: LoadErrorKind::Io(error) })
}

/// Reads the file or the pipe at `path`, which is not confined to any root. Use it for a path that the user gives, and
/// never for one that a program gives.
pub fn open(path: &Path) -> Result<Source, LoadError> {
    let file = fs::File::open(path).map_err(|error| LoadError { path: path.into(), kind: LoadErrorKind::Io(error) })?;
    read_expecting(path, &file, file.metadata().map_or(0, |metadata| metadata.len()))
}

/// Like [`open`], but refuses a pipe or a device, and a link from a source file's name to a file of another kind.
pub fn open_regular(path: &Path) -> Result<Source, LoadError> {
    DiskLoader::around(path)?.load(path)
}

/// Opens a file that the user names, of any size, to be read as it is needed. It refuses a pipe or a device.
pub fn stream_regular(path: &Path) -> Result<impl Read + Send + use<>, LoadError> {
    let fail = |kind| LoadError { path: path.into(), kind };
    if path.exists() && !path.is_file() {
        return Err(fail(LoadErrorKind::NotRegular));
    }
    fs::File::open(path).map_err(|error| fail(LoadErrorKind::Io(error)))
}

/// Reads a source from `reader`, and names it as `path` is written.
pub fn read(path: &Path, reader: impl Read) -> Result<Source, LoadError> {
    read_expecting(path, reader, 4 << 10)
}

/// Reads a source, and checks its size and its encoding. `size` is a guess at its length; a right guess avoids
/// reallocating.
fn read_expecting(path: &Path, reader: impl Read, size: u64) -> Result<Source, LoadError> {
    let fail = |kind| LoadError { path: path.into(), kind };
    let mut bytes = Vec::with_capacity(size.min(MAX_SOURCE.0) as usize);
    reader.take(MAX_SOURCE.0 + 1).read_to_end(&mut bytes).map_err(|error| fail(LoadErrorKind::Io(error)))?;
    if bytes.len() as u64 > MAX_SOURCE.0 {
        return Err(fail(LoadErrorKind::TooLarge));
    }
    // Detect UTF-16 by its byte order mark, or by a NUL beside the first character. ASCII text in UTF-16 with no mark
    // is also valid UTF-8, so the check below would miss it.
    if matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 1..=0xFF, ..] | [1..=0xFF, 0, ..]) {
        return Err(fail(LoadErrorKind::Utf16));
    }
    bytes.shrink_to_fit();
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        fail(LoadErrorKind::NotUtf8 { line: valid.split(|&byte| byte == b'\n').count() })
    })?;
    Ok(Source::of_file(path, text))
}

impl Loader for DiskLoader {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        let fail = |kind| LoadError { path: path.into(), kind };
        // Check the kind of file before opening it, since opening a pipe blocks until it has a writer.
        let (real, metadata) = self.plain_file(path).map_or_else(|| self.regular_file(path), Ok)?;
        if let Some(log) = &self.log {
            log.add(&real);
        }
        let file = fs::File::open(real).map_err(|error| fail(LoadErrorKind::Io(error)))?;
        read_expecting(path, file, metadata.len())
    }

    fn identify(&self, path: &Path) -> Result<PathBuf, LoadError> {
        let real = canonicalize(path);
        // For a missing file, test the nearest folder that exists. Otherwise "not found" and "outside the root" would
        // reveal which files exist outside the root.
        let nearest_folder = || Path::new(".").join(path).ancestors().find_map(|folder| canonicalize(folder).ok());
        let nearest = real.as_ref().ok().cloned().or_else(nearest_folder);
        if nearest.is_some_and(|nearest| !nearest.starts_with(&self.root)) {
            return Err(LoadError { path: path.into(), kind: LoadErrorKind::OutsideRoot });
        }
        real
    }
}

/// Serves the texts that the host has inserted, and never reads the disk.
///
/// Insert each file under its [`normalised`] path. A lookup does not simplify paths, so `./a.star` is not `a.star`.
#[derive(Clone, Debug, Default)]
pub struct MemoryLoader {
    files: BTreeMap<PathBuf, String>,
}

impl MemoryLoader {
    /// Adds or replaces a file.
    pub fn insert(&mut self, path: impl Into<PathBuf>, text: impl Into<String>) {
        self.files.insert(path.into(), text.into());
    }
}

impl Loader for MemoryLoader {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        let missing = || LoadError { path: path.into(), kind: LoadErrorKind::Io(io::ErrorKind::NotFound.into()) };
        Ok(Source::of_file(path, self.files.get(path).ok_or_else(missing)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(bytes: &[u8]) -> Result<Source, LoadErrorKind> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.stark");
        fs::write(&path, bytes).unwrap();
        DiskLoader::around(&path).unwrap().load(&path).map_err(|error| error.kind)
    }

    #[test]
    fn size_and_encoding_are_checked() {
        let largest = vec![b' '; MAX_SOURCE.0 as usize];
        assert_eq!(load(&largest).unwrap().text().len(), largest.len());
        assert!(matches!(load(&[&largest[..], b" "].concat()), Err(LoadErrorKind::TooLarge)));
        assert!(matches!(load(b"a\nb\ncaf\xe9"), Err(LoadErrorKind::NotUtf8 { line: 3 })));
        for utf16 in [b"\xff\xfea\0", b"\xfe\xff\0a", b"a\0b\0", b"\0a\0b"] {
            assert!(matches!(load(utf16), Err(LoadErrorKind::Utf16)));
        }
    }

    #[test]
    #[cfg(unix)]
    fn the_disk_loader_cannot_leave_its_root() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("root");
        fs::create_dir(&root).unwrap();
        fs::write(root.join("inside"), "in").unwrap();
        fs::write(folder.path().join("root-beside"), "out").unwrap();
        std::os::unix::fs::symlink("../root-beside", root.join("link")).unwrap();

        let loader = DiskLoader::new(&root).unwrap();
        assert_eq!(loader.load(&root.join("../root/inside")).unwrap().text(), "in");
        for outside in ["../root-beside", "link", "../absent", "../absent/a"] {
            assert!(matches!(loader.load(&root.join(outside)).unwrap_err().kind, LoadErrorKind::OutsideRoot));
        }
        let link = root.join("link");
        assert_eq!(DiskLoader::around(&link).unwrap().load(&link).unwrap().text(), "out");
    }

    #[test]
    #[cfg(unix)]
    fn remembering_folders_changes_no_answer() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("root");
        fs::create_dir_all(root.join("sub")).unwrap();
        for (name, text) in
            [("root/sub/a.stav", "a"), ("root/b.txt", "b"), ("root/empty.stav", ""), ("out.stav", "out")]
        {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let links =
            [("down", "sub"), ("up", ".."), ("a.stav", "sub/a.stav"), ("b.stav", "b.txt"), ("out.stav", "../out.stav")];
        for (link, target) in links {
            std::os::unix::fs::symlink(target, root.join(link)).unwrap();
        }

        let plain = DiskLoader::new(&root).unwrap();
        let remembering = plain.clone().remembering_folders();
        for folder in ["", "sub", "down", "up", "up/root", "..", "absent", "b.txt"] {
            for name in ["a.stav", "b.stav", "b.txt", "b.txt/", "empty.stav", "out.stav", "sub", "absent.stav", ".."] {
                let path = root.join(folder).join(name);
                let answer = |loader: &DiskLoader| {
                    loader.load(&path).map(|source| source.text().to_owned()).map_err(|error| error.to_string())
                };
                assert_eq!(answer(&remembering), answer(&plain), "{}", path.display());
            }
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_real_path_resolves_the_links_that_exist() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("real")).unwrap();
        std::os::unix::fs::symlink("real", root.join("link")).unwrap();

        assert_eq!(real_path(&root.join("link")), root.join("real"));
        assert_eq!(real_path(&root.join("link/absent/a.stav")), root.join("real/absent/a.stav"));
        assert_eq!(real_path(Path::new("absent")), Path::new(".").canonicalize().unwrap().join("absent"));
    }

    #[test]
    fn the_memory_loader_serves_only_its_files() {
        let mut loader = MemoryLoader::default();
        loader.insert("a.stark", "text");
        assert_eq!(loader.load(Path::new("a.stark")).unwrap().text(), "text");
        assert!(loader.load(Path::new("Cargo.toml")).is_err());
    }
}
