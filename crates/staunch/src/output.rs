//! The files that a command writes.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Replaces a file whole or not at all. One that exists keeps its permissions, and a link to it stays a link. A device
/// or a pipe is just written to.
pub fn replace(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let metadata = fs::metadata(path).ok();
    if metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return write(&File::options().write(true).open(path)?);
    }
    let (path, permissions) =
        (fs::canonicalize(path).unwrap_or_else(|_| path.into()), metadata.map(|it| it.permissions()));
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    write(file.as_file())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
