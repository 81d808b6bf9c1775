//! Printing reals, and reading numbers as people type them.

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

/// Reads a count exactly, with no rounding through a float. It may have an exponent, and `_` between digits.
///
/// ```
/// use staunch_core::number::parse_count;
///
/// assert_eq!(parse_count("1000"), Some(1000));
/// assert_eq!(parse_count("1e6"), Some(1_000_000));
/// assert_eq!(parse_count("1.5e3"), Some(1500));
/// assert_eq!(parse_count("1_000_000"), Some(1_000_000));
/// assert_eq!(parse_count("2500E-2"), Some(25));
/// assert_eq!(parse_count("1.8446744073709551615e19"), Some(u64::MAX));
///
/// for refused in ["1.5", "1e-1", "1.0000000000000000001e3", "2e19", "-1", "1__0", "_1", "1e", "1,000", ""] {
///     assert_eq!(parse_count(refused), None, "{refused}");
/// }
/// ```
pub fn parse_count(text: &str) -> Option<u64> {
    let decimal = Decimal::parse(text)?;
    // The significand does not end in a zero, so a negative exponent always leaves a fraction.
    let exponent = u32::try_from(decimal.exponent).ok()?;
    decimal.significand.checked_mul(10u64.checked_pow(exponent)?)
}

/// Reads a size in bytes: a number as for [`parse_count`], and a unit in any letter case.
///
/// As in GNU's tools, `K`, `M`, `G` and `T` are powers of 1024, and so are `KiB` to `TiB`; `KB` to `TB` are powers of 1000.
/// With one of these units the number may have a fraction, and the size is rounded down to whole bytes.
///
/// ```
/// use staunch_core::number::parse_size;
///
/// assert_eq!(parse_size("64M"), Some(64 << 20));
/// assert_eq!(parse_size("1.5G"), Some(3 << 29));
/// assert_eq!(parse_size("0.1 kib"), Some(102));
/// assert_eq!(parse_size("100MB"), Some(100_000_000));
/// assert_eq!(parse_size("1e6"), Some(1_000_000));
/// assert_eq!(parse_size("4_096B"), Some(4096));
///
/// for refused in ["1.5", "G", "-1K", "1,5G", "1e9T", "10 apples", ""] {
///     assert_eq!(parse_size(refused), None, "{refused}");
/// }
/// ```
pub fn parse_size(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let unit: u64 = match text[number.len()..].to_ascii_lowercase().as_str() {
        "" | "b" => return parse_count(number.trim_end()),
        "k" | "ki" | "kib" => 1 << 10,
        "m" | "mi" | "mib" => 1 << 20,
        "g" | "gi" | "gib" => 1 << 30,
        "t" | "ti" | "tib" => 1 << 40,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        "tb" => 1_000_000_000_000,
        _ => return None,
    };
    let decimal = Decimal::parse(number.trim_end())?;
    let product = u128::from(decimal.significand) * u128::from(unit);
    let power = 10u128.checked_pow(decimal.exponent.unsigned_abs().try_into().ok()?)?;
    let bytes = if decimal.exponent < 0 { product / power } else { product.checked_mul(power)? };
    bytes.try_into().ok()
}

/// The number `significand × 10^exponent`. The significand does not end in a zero, and 0 has the exponent 0.
struct Decimal {
    significand: u64,
    exponent: i64,
}

impl Decimal {
    fn parse(text: &str) -> Option<Decimal> {
        let text = text.strip_prefix('+').unwrap_or(text);
        let (mantissa, written_exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let written_exponent: i32 = written_exponent.parse().ok()?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = without_separators(fraction)?;
        let digits = without_separators(whole)? + &fraction;
        if digits.is_empty() {
            return None;
        }

        // Move the point and the trailing zeros into the exponent.
        let significant = digits.trim_end_matches('0');
        if significant.is_empty() {
            return Some(Decimal { significand: 0, exponent: 0 });
        }
        let trailing_zeros = digits.len() - significant.len();
        let exponent = i64::from(written_exponent) + trailing_zeros as i64 - fraction.len() as i64;
        Some(Decimal { significand: significant.parse().ok()?, exponent })
    }
}

/// The digits of `text`, if it has nothing else but single underscores between them.
fn without_separators(text: &str) -> Option<String> {
    let is_digits = |group: &str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    if text.is_empty() || text.split('_').all(is_digits) { Some(text.replace('_', "")) } else { None }
}
