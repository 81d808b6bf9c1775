//! What a script prints.

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::rc::Rc;

/// Where `print` writes. It keeps the first error, so that a closed pipe is not taken for the script's fault.
#[derive(Clone)]
pub struct Output {
    writer: Rc<RefCell<dyn Write>>,
    error: Rc<RefCell<Option<io::Error>>>,
}

impl Output {
    /// A terminal sees each line at once.
    pub fn stdout() -> Self {
        if io::stdout().is_terminal() { Self::new(io::stdout()) } else { Self::new(BufWriter::new(io::stdout())) }
    }

    pub fn new(writer: impl Write + 'static) -> Self {
        Self { writer: Rc::new(RefCell::new(writer)), error: Rc::default() }
    }

    pub fn has_failed(&self) -> bool {
        self.error.borrow().is_some()
    }

    /// Flushes, and takes the first error since this was last called.
    pub fn settle(&self) -> io::Result<()> {
        _ = self.clone().flush();
        self.error.take().map_or(Ok(()), Err)
    }

    fn keeping_error<T>(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        write(&mut *self.writer.borrow_mut())
            .map_err(|error| self.error.borrow_mut().get_or_insert(error).kind().into())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.keeping_error(|writer| writer.write_all(bytes)).and(Ok(bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.keeping_error(|writer| writer.flush())
    }
}
