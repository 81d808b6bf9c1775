//! The result of a query, in the rows that the Java tool prints and saves.

use std::io::{self, BufWriter, Write};

use staunch_core::number::RealPrinter;

/// The same number of values for each of some steps.
pub struct Results {
    pub steps: Vec<u64>,
    pub values: Vec<f64>,
}

impl Results {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let mut printer = RealPrinter::default();
        let width = self.values.len().checked_div(self.steps.len()).unwrap_or(1);
        for (step, values) in self.steps.iter().zip(self.values.chunks(width)) {
            write!(out, "{step}")?;
            values.iter().try_for_each(|&value| write!(out, ", {}", printer.with_point(value)))?;
            writeln!(out)?;
        }
        out.flush()
    }
}
