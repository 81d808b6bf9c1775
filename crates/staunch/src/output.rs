//! The files that a command writes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Replaces a file whole or not at all. One that exists keeps its permissions, and a link to it stays a link. A device
/// or a pipe is just written to.
pub fn replace(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let Some((file, path)) = stand_in(path)? else { return write(&File::options().write(true).open(path)?) };
    write(file.as_file())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Fails where [`replace`] would before it wrote anything, and changes nothing.
pub fn probe(path: &Path) -> io::Result<()> {
    stand_in(path).map(drop)
}

/// A new file beside the one at `path`, and the real path of that. A device or a pipe has none.
fn stand_in(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let permissions = match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        Ok(metadata) if metadata.permissions().readonly() => return Err(io::ErrorKind::PermissionDenied.into()),
        metadata => metadata.ok().map(|metadata| metadata.permissions()),
    };
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let file =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new("")), |path| File::create_new(path))?;
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    Ok(Some((file, path)))
}
