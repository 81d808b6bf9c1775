//! The points of a sweep.

use std::fmt;
use std::str::FromStr;

use staunch_stark::Value;
use staunch_stark::ir::{IrProgram, ParamSet, SlotId};

use crate::steps::half_open_hint;
use crate::{Error, Setting};

/// The points of the largest sweep.
pub const MAX_POINTS: usize = 1_000_000;

/// A param, and the values that a sweep gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// Its name.
    pub param: String,
    /// Its values, in the order of the rows.
    pub(crate) values: Vec<Setting>,
    /// The text that they were read from, which may be far shorter than their list.
    pub(crate) written: Option<String>,
}

impl Axis {
    /// `param` over `values`.
    pub fn new(param: impl Into<String>, values: impl IntoIterator<Item = Setting>) -> Self {
        Self { param: param.into(), values: values.into_iter().collect(), written: None }
    }

    /// Reads values and ranges with commas between them, such as `0,0.5..=1:0.25`. A range of whole numbers needs no
    /// stride. The values of a range are exact decimals, so each is what `--set` would give.
    pub fn from_text(param: &str, text: &str) -> Result<Self, String> {
        let mut values = Vec::new();
        for item in text.split(',').map(str::trim) {
            match item.split_once("..=") {
                Some((first, rest)) => extend(&mut values, first, rest)?,
                None if item.contains("..") => return Err(half_open_hint(item)),
                None if item.is_empty() || item.contains(':') => {
                    return Err(format!("expected {EXAMPLES}"));
                }
                None => values.push(Setting::Text(item.into())),
            }
        }
        Ok(Self { param: param.trim().into(), values, written: Some(text.into()) })
    }
}

const EXAMPLES: &str = "values such as `0.1,0.2` or `0..=1:0.25`";

/// Reads `NAME=VALUES`.
impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split = text.split_once('=').filter(|(param, _)| !param.ends_with(".."));
        let (param, values) = split.ok_or_else(|| format!("expected NAME=VALUES, with {EXAMPLES}"))?;
        Self::from_text(param, values)
    }
}

fn extend(values: &mut Vec<Setting>, first: &str, rest: &str) -> Result<(), String> {
    let (last, stride) = rest.split_once(':').unwrap_or((rest, "1"));
    let [Some(first), Some(last), Some(stride)] = [first, last, stride].map(Decimal::read) else {
        return Err(format!("expected {EXAMPLES}"));
    };
    let exponent = first.exponent.min(last.exponent).min(stride.exponent);
    if exponent < 0 && !rest.contains(':') {
        return Err("a range of reals needs a stride, as in `0..=1:0.25`".into());
    }
    let [Some(first), Some(last), Some(stride)] = [first, last, stride].map(|decimal| decimal.in_units_of(exponent))
    else {
        return Err("the numbers of this range differ too much in size".into());
    };
    let strides = (last - first).checked_div(stride).ok_or("the stride cannot be 0")?;
    if last != first && (last < first) != (stride < 0) {
        return Err("the range holds no value; one that goes down needs a negative stride".into());
    }
    if strides >= MAX_POINTS.saturating_sub(values.len()) as i128 {
        return Err(format!("a sweep has at most {MAX_POINTS} points"));
    }
    let value = |index| Setting::Text(Decimal { digits: first + index * stride, exponent }.to_string());
    values.extend((0..=strides).map(value));
    Ok(())
}

/// `digits` times ten to the `exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    fn read(text: &str) -> Option<Self> {
        let text = text.trim().replace('_', "");
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = format!("{whole}{fraction}").parse().ok().filter(|_| !fraction.starts_with(['+', '-']))?;
        let exponent = i32::from(exponent.parse::<i16>().ok()?) - i32::from(i16::try_from(fraction.len()).ok()?);
        // Zero is whole in any unit, and so must not force a small one on the others.
        Some(Self { digits, exponent: if digits == 0 { i16::MAX.into() } else { exponent } })
    }

    /// It leaves room for a difference.
    fn in_units_of(self, exponent: i32) -> Option<i128> {
        let factor = if self.digits == 0 { 0 } else { 10i128.checked_pow(self.exponent.abs_diff(exponent))? };
        self.digits.checked_mul(factor).filter(|units| units.unsigned_abs() < 1 << 126)
    }
}

/// A whole number has no point and no exponent, so that an int can take it.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mut digits, mut exponent } = *self;
        while exponent < 0 && digits % 10 == 0 {
            digits /= 10;
            exponent += 1;
        }
        match Self::in_units_of(Self { digits, exponent }, 0) {
            Some(whole) if exponent >= 0 => write!(f, "{whole}"),
            Some(_) => {
                let places = exponent.unsigned_abs() as usize;
                let padded = format!("{:0>1$}", digits.unsigned_abs(), places + 1);
                let (whole, fraction) = padded.split_at(padded.len() - places);
                write!(f, "{}{whole}.{fraction}", if digits < 0 { "-" } else { "" })
            }
            None => write!(f, "{digits}e{exponent}"),
        }
    }
}

/// Every combination of some params' values, numbered with the last varying fastest. With no params there is one point.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub params: Vec<SlotId>,
    pub values: Vec<Vec<Value>>,
    /// The points from one value of each param to the next.
    strides: Vec<usize>,
    pub len: usize,
}

impl Grid {
    pub fn new(program: &IrProgram, axes: &[Axis]) -> Result<Self, Error> {
        let mut grid = Self { params: Vec::new(), values: Vec::new(), strides: Vec::new(), len: 1 };
        for Axis { param, values, .. } in axes {
            let slot = program.param(param)?;
            if grid.params.contains(&slot) {
                return Err(Error::usage(format!("`{param}` is swept twice")));
            }
            grid.len = match grid.len.saturating_mul(values.len()) {
                0 => return Err(Error::usage(format!("`{param}` is swept over no value"))),
                len @ ..=MAX_POINTS => len,
                _ => return Err(Error::usage(format!("a sweep has at most {MAX_POINTS} points"))),
            };
            grid.strides.iter_mut().for_each(|stride| *stride *= values.len());
            grid.strides.push(1);
            grid.params.push(slot);
            grid.values.push(values.iter().map(|value| value.value(program, slot)).collect::<Result<_, _>>()?);
        }
        Ok(grid)
    }

    /// Which of its values the param at `axis` has at `point`.
    pub fn position(&self, point: usize, axis: usize) -> usize {
        point / self.strides[axis] % self.values[axis].len()
    }

    pub fn point(&self, point: usize) -> impl Iterator<Item = Value> {
        self.values.iter().enumerate().map(move |(axis, values)| values[self.position(point, axis)])
    }

    /// The first point that agrees with `point` on `params`.
    pub fn first_like(&self, point: usize, params: ParamSet) -> usize {
        let axes = (0..self.params.len()).filter(|&axis| params.contains(axis));
        axes.map(|axis| self.position(point, axis) * self.strides[axis]).sum()
    }
}

/// At most `most` of the numbers below `count`, evenly spread, with the first and the last.
pub(crate) fn spread(count: usize, most: usize) -> Vec<usize> {
    if count <= most {
        (0..count).collect()
    } else {
        (0..most).map(|index| index * (count - 1) / (most - 1).max(1)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Result<String, String> {
        let written = |setting| if let Setting::Text(text) = setting { text } else { unreachable!() };
        Ok(Vec::from_iter(Axis::from_text("P", text)?.values.into_iter().map(written)).join(" "))
    }

    #[test]
    fn a_range_is_counted_in_exact_decimals() {
        for (text, expected) in [
            ("0..=0.3:0.1", "0 0.1 0.2 0.3"),
            (" -1 ..= 1.2 : .5, 7", "-1 -0.5 0 0.5 1 7"),
            ("1..=3", "1 2 3"),
            ("1.0..=-0.1:-0.55", "1 0.45 -0.1"),
            ("0..=2e3:1e3", "0 1000 2000"),
            ("0..=2e-50:1e-50", "0 1e-50 2e-50"),
            ("1e300..=1.5e300:5e299", "10e299 15e299"),
            ("2..=2:-1,Red", "2 Red"),
        ] {
            assert_eq!(values(text).as_deref(), Ok(expected));
        }
        assert_eq!(Axis::from_text("P", "1..=1000000").unwrap().values.len(), MAX_POINTS);
    }

    #[test]
    fn a_range_that_cannot_be_counted_is_refused() {
        for wrong in ["", "1,", "0..1", "0..=0.5", "1..=0", "0..=1:0", "0..=1:-1", "a..=b", "0..=1.-5:1", "0..=1000000"]
        {
            assert!(values(wrong).is_err(), "{wrong}");
        }
        assert!(values("1e-300..=1e300:1").unwrap_err().contains("differ too much"));
        assert!("0..=1:0.5".parse::<Axis>().unwrap_err().contains("NAME=VALUES"));
    }
}
