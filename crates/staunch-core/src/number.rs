//! Number printing.

/// Prints reals in the shortest form that reads back exactly.
///
/// ```
/// let mut printer = staunch_core::number::RealPrinter::default();
/// assert_eq!(printer.shortest(0.1 + 0.2), "0.30000000000000004");
/// assert_eq!(printer.shortest(2.0), "2");
/// assert_eq!(printer.with_point(2.0), "2.0");
/// assert_eq!(printer.shortest(f64::NEG_INFINITY), "-inf");
/// ```
#[derive(Default)]
pub struct RealPrinter(zmij::Buffer);

impl RealPrinter {
    /// A whole number has no point. The values that are not finite are `inf`, `-inf` and `NaN`.
    #[inline]
    pub fn shortest(&mut self, real: f64) -> &str {
        let text = self.with_point(real);
        text.strip_suffix(".0").unwrap_or(text)
    }

    /// The same, but a whole number keeps its `.0`, so that it cannot be taken for an int.
    #[inline]
    pub fn with_point(&mut self, real: f64) -> &str {
        self.0.format(real)
    }
}
