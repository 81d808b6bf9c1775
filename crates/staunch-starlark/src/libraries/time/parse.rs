//! Reads a time by a [layout](super::layout), as Go's `time.ParseInLocation` does.

use super::SECOND;
use super::instant::{Time, Zone, nanoseconds_from_civil};
use super::layout::{Field, MONTHS, Part, WEEKDAYS, count_digits, next_part};
use crate::{Failure, Result, Value, fail, meter};

/// What has been read of a time.
#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    numbers: [Option<i32>; 9],
    nanoseconds: i128,
    is_afternoon: Option<bool>,
    /// Whether the text has `Z` for its offset.
    is_utc: bool,
    offset: Option<i32>,
    abbreviation: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn number(&mut self, least: usize, most: usize) -> Option<i32> {
        let digits = Some(count_digits(self.rest).min(most)).filter(|&digits| digits >= least)?;
        self.take(digits)?.parse().ok()
    }

    /// The index of the name that comes next, in any case.
    fn name(&mut self, names: &[&str], is_short: bool) -> Option<usize> {
        let names = names.iter().map(|name| if is_short { &name[..3] } else { name });
        let is_next = |name: &str| self.rest.get(..name.len()).is_some_and(|next| next.eq_ignore_ascii_case(name));
        let (index, name) = names.enumerate().find(|(_, name)| is_next(name))?;
        self.take(name.len()).and(Some(index))
    }

    /// Reads a fraction of a second if one comes next, and gives its length.
    fn fraction(&mut self) -> usize {
        let digits = self.rest.strip_prefix(['.', ',']).map_or(0, count_digits);
        let Some(fraction) = (digits > 0).then(|| self.take(1 + digits)).flatten() else { return 0 };
        self.nanoseconds = format!("{:0<9.9}", &fraction[1..]).parse().unwrap_or(0);
        fraction.len()
    }

    /// Reads an offset in the `style` of a piece such as `-07:00`, and gives it in seconds.
    fn offset(&mut self, style: &str) -> Option<i32> {
        // The seconds in each unit, and how many Go allows. It takes `+24:00` and `+00:60`, since some people write them.
        const UNITS: [(i32, i32); 3] = [(3600, 24), (60, 60), (1, 60)];
        let sign = match self.take(1)? {
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let mut seconds = 0;
        for (index, (unit, most)) in UNITS.into_iter().enumerate().take(style.matches(char::is_numeric).count() / 2) {
            if index > 0 && style.contains(':') {
                self.take(1).filter(|&separator| separator == ":")?;
            }
            seconds += unit * self.number(2, 2).filter(|&number| number <= most)?;
        }
        Some(sign * seconds)
    }

    /// Reads the name of a zone: three capitals, four or five that end in `T`, one of the database's few other names, or
    /// an offset such as `+03` or `GMT-5`.
    fn abbreviation(&mut self) -> Option<&'a str> {
        const IRREGULAR: [&str; 4] = ["UTC", "ChST", "MeST", "WITA"];
        if let Some(name) = IRREGULAR.into_iter().find(|name| self.rest.starts_with(name)) {
            return self.take(name.len());
        }
        let after_gmt = self.rest.strip_prefix("GMT").unwrap_or(self.rest);
        if let Some(digits) = after_gmt.strip_prefix(['+', '-']).map(count_digits).filter(|&digits| digits > 0) {
            let length = self.rest.len() - after_gmt.len() + 1 + digits;
            return self.take(length).filter(|name| spelled_offset(name).is_some());
        }
        if self.rest.starts_with("GMT") {
            return self.take(3);
        }
        let capitals = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
        self.take(capitals).filter(|name| capitals == 3 || (4..=5).contains(&capitals) && name.ends_with('T'))
    }

    /// Reads what `piece` stands for. `after` is the rest of the layout.
    fn part(&mut self, part: Part, piece: &str, mut after: &str) -> Option<()> {
        match part {
            Part::Number(field) => {
                let is_padded = piece.starts_with('0') || field == Field::Year;
                if piece.starts_with('_') {
                    self.rest = self.rest.trim_start_matches(' ');
                }
                self.numbers[field as usize] =
                    Some(self.number(if is_padded { piece.len() } else { 1 }, piece.len().max(2))?);
                // Seconds may have a fraction though the layout has none.
                if field == Field::Second && next_part(&mut after).is_none_or(|(next, _)| next != Part::Fraction) {
                    self.fraction();
                }
            }
            Part::MonthName => {
                self.numbers[Field::Month as usize] = Some(self.name(&MONTHS, piece.len() == 3)? as i32 + 1)
            }
            Part::WeekdayName => _ = self.name(&WEEKDAYS, piece.len() == 3)?,
            Part::Meridiem => self.is_afternoon = Some(self.name(&["am", "pm"], false)? == 1),
            Part::Offset if piece.starts_with('Z') && self.rest.starts_with('Z') => {
                self.take(1)?;
                self.is_utc = true;
            }
            Part::Offset => self.offset = Some(self.offset(piece)?),
            Part::Abbreviation => self.abbreviation = Some(self.abbreviation()?),
            Part::Fraction => return (self.fraction() == piece.len() || piece.ends_with('9')).then_some(()),
            Part::Text if piece == " " && after.starts_with(' ') => {}
            // A space at the end of the layout may be missing.
            Part::Text if piece == " " && self.rest.is_empty() => {}
            Part::Text if piece == " " => self.rest = self.rest.strip_prefix(' ')?.trim_start_matches(' '),
            Part::Text => self.rest = self.rest.strip_prefix(piece)?,
        }
        Some(())
    }

    /// The nanoseconds from 1970 on the clock that was read.
    fn local(&self) -> Result<i128> {
        let get = |field: Field, range: std::ops::RangeInclusive<i128>, name: &str| {
            let number = self.numbers[field as usize].map(i128::from);
            if number.is_some_and(|number| !range.contains(&number)) {
                Err(Failure::new(format_args!("{name} out of range")))
            } else {
                Ok(number)
            }
        };
        let short_year = get(Field::ShortYear, 0..=99, "year")?.map(|year| year + if year < 69 { 2000 } else { 1900 });
        let year = get(Field::Year, 0..=9999, "year")?.or(short_year).unwrap_or(0);
        let month = get(Field::Month, 1..=12, "month")?;
        let leap_day = i128::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        let month_lengths = [31, 28 + leap_day, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let (month, day) = match get(Field::DayOfYear, 1..=365 + leap_day, "day-of-year")? {
            Some(day_of_year) => {
                let (its_month, its_day) = month_and_day(day_of_year, &month_lengths);
                if month.is_some_and(|month| month != its_month) {
                    fail!("day-of-year does not match month");
                }
                if get(Field::Day, 1..=31, "day")?.is_some_and(|day| day != its_day) {
                    fail!("day-of-year does not match day");
                }
                (its_month, its_day)
            }
            None => {
                let month = month.unwrap_or(1);
                (month, get(Field::Day, 1..=month_lengths[month as usize - 1], "day")?.unwrap_or(1))
            }
        };
        let hour =
            match (get(Field::Hour, 0..=23, "hour")?.or(get(Field::ClockHour, 0..=12, "hour")?), self.is_afternoon) {
                (Some(hour @ ..=12), Some(is_afternoon)) => hour % 12 + 12 * i128::from(is_afternoon),
                (hour, _) => hour.unwrap_or(0),
            };
        let minutes = ((day - 1) * 24 + hour) * 60 + get(Field::Minute, 0..=59, "minute")?.unwrap_or(0);
        let seconds = minutes * 60 + get(Field::Second, 0..=59, "second")?.unwrap_or(0);
        Ok(nanoseconds_from_civil(year, month)? + seconds * i128::from(SECOND) + self.nanoseconds)
    }

    /// The time that was read. It is shown in `location`, unless the text names a zone that the location is not in.
    fn time(&self, location: Zone) -> Result<Time> {
        let local = self.local()?;
        let at_offset = |offset: i32, zone: Zone| Time::new(local - i128::from(offset) * i128::from(SECOND), zone);
        match (self.offset, self.abbreviation) {
            _ if self.is_utc => at_offset(0, Zone::UTC),
            (None | Some(0), Some("UTC")) => at_offset(0, Zone::UTC),
            (None, None) => Time::from_local(local, location),
            (Some(offset), abbreviation) => {
                let agrees =
                    |time: &Time| time.offset == offset && abbreviation.is_none_or(|name| name == time.abbreviation());
                match at_offset(offset, location).ok().filter(agrees) {
                    Some(time) => Ok(time),
                    // Without a name, a zone whose offset is zero would be shown as UTC.
                    None if offset == 0 => at_offset(0, Zone::fixed(0, abbreviation.or(Some("+0000")))?),
                    None => at_offset(offset, Zone::fixed(offset, abbreviation)?),
                }
            }
            (None, Some(name)) if let Some(offset) = location.offset_named(name, local)? => at_offset(offset, location),
            (None, Some(name)) if let Some(offset) = spelled_offset(name) => {
                at_offset(offset, Zone::fixed(offset, Some(name))?)
            }
            // Go takes an unknown name for an offset of zero, which gives a wrong instant without a word.
            (None, Some(name)) => fail!("{name} names no time of this location; give its `location`"),
        }
    }
}

/// The month and the day in it, both from 1.
fn month_and_day(day_of_year: i128, month_lengths: &[i128; 12]) -> (i128, i128) {
    let mut month = 0;
    let mut day = day_of_year;
    while day > month_lengths[month] {
        day -= month_lengths[month];
        month += 1;
    }
    (month as i128 + 1, day)
}

/// The seconds of an abbreviation that spells its own offset: `GMT`, `GMT-5`, `+03` or `+0545`.
fn spelled_offset(abbreviation: &str) -> Option<i32> {
    let signed = abbreviation.strip_prefix("GMT").unwrap_or(abbreviation);
    if signed.is_empty() {
        return Some(0);
    }
    let digits = signed.strip_prefix(['+', '-'])?;
    let number: i32 = digits.parse().ok()?;
    let (hours, minutes) = match digits.len() {
        1 | 2 => (number, 0),
        4 => (number / 100, number % 100),
        _ => return None,
    };
    let sign = if signed.starts_with('-') { -1 } else { 1 };
    (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
}

/// The time that `text` gives. Without an offset of its own, it is in `zone`.
pub(super) fn parse(text: &str, layout: &str, zone: Zone) -> Result<Time> {
    let quoted = |text: &str| Value::from(text).brief();
    let mut reader = Reader { rest: text, ..Reader::default() };
    let mut rest = layout;
    let mut read = || {
        while let Some((part, piece)) = next_part(&mut rest) {
            meter::charge(4)?;
            let before = reader.rest;
            let wrong = || Failure::new(format_args!("cannot parse {} as {}", quoted(before), quoted(piece)));
            reader.part(part, piece, rest).ok_or_else(wrong)?;
        }
        if reader.rest.is_empty() {
            Ok(())
        } else {
            Err(Failure::new(format_args!("extra text: {}", quoted(reader.rest))))
        }
    };
    let time = read().and_then(|()| reader.time(zone));
    time.map_err(|failure| failure.within(format_args!("parsing time {} as {}", quoted(text), quoted(layout))))
}
