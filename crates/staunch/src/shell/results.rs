//! The result of a query, in the rows that the Java tool prints and saves.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use staunch_core::number::RealPrinter;

/// The same number of values for each of some steps.
pub struct Results {
    pub steps: Vec<u64>,
    pub values: Vec<f64>,
}

impl Results {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let (mut out, mut printer) = (BufWriter::new(out), RealPrinter::default());
        let width = self.values.len().checked_div(self.steps.len()).unwrap_or(1);
        for (step, values) in self.steps.iter().zip(self.values.chunks(width)) {
            write!(out, "{step}")?;
            values.iter().try_for_each(|&value| write!(out, ", {}", printer.with_point(value)))?;
            writeln!(out)?;
        }
        out.flush()
    }

    /// Replaces the file whole or not at all. One that exists keeps its permissions, and a link to it stays a link.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let permissions = fs::metadata(&path).ok().map(|metadata| metadata.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
        self.write(file.as_file())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }
}
