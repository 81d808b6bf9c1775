//! Lists of steps, as `--at` and the shell take them.

use std::ops::RangeInclusive;
use std::str::FromStr;

/// The longest list.
const MOST_STEPS: u64 = 10_000_000;

/// Steps in ascending order, each once.
#[derive(Clone, Debug, PartialEq)]
pub struct Steps(pub Vec<u64>);

/// Appends every `stride`th of `range` to `steps`.
pub fn extend(steps: &mut Vec<u64>, range: RangeInclusive<u64>, stride: u64) -> Result<(), String> {
    let span = range.end().checked_sub(*range.start()).ok_or("the range holds no step")?;
    let strides = span.checked_div(stride).ok_or("the stride cannot be 0")?;
    if strides >= MOST_STEPS - steps.len() as u64 {
        return Err(format!("a list holds at most {MOST_STEPS} steps"));
    }
    steps.extend((0..=strides).map(|index| range.start() + index * stride));
    Ok(())
}

impl FromStr for Steps {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number =
            |text: &str| text.trim().parse().map_err(|_| "expected steps such as `7`, `0,10,50` or `0..=300:10`");
        let mut steps = Vec::new();
        for item in text.split(',') {
            let (first, rest) = item.split_once("..=").unwrap_or((item, item));
            let (last, stride) = rest.split_once(':').unwrap_or((rest, "1"));
            extend(&mut steps, number(first)?..=number(last)?, number(stride)?)?;
        }
        steps.sort_unstable();
        steps.dedup();
        Ok(Self(steps))
    }
}

#[cfg(test)]
mod tests {
    use super::Steps;

    #[test]
    fn lists_and_ranges_come_out_in_order() {
        assert_eq!("9, 0..=7:3,3".parse(), Ok(Steps(vec![0, 3, 6, 9])));
        assert_eq!("1..=10000000".parse::<Steps>().unwrap().0.len(), 10_000_000);
        for wrong in ["", "1,", "-1", "0..5", "5..=4", "0..=4:0", "3:2", "0..=10000000", "0..=18446744073709551615"] {
            assert!(wrong.parse::<Steps>().is_err(), "{wrong}");
        }
    }
}
