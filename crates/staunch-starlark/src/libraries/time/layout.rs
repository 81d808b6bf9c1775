//! Go's layouts, which show how `Mon Jan 2 15:04:05 MST 2006` would be written.

use super::SECOND;
use super::instant::{Time, Zone, nanoseconds_from_civil};
use crate::{Failure, Printer, Result, Value, meter};

pub(super) const RFC_3339: &str = "2006-01-02T15:04:05Z07:00";

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Year,
    ShortYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    ClockHour,
    Minute,
    Second,
}

/// What a piece of a layout stands for. The piece itself gives the width and the style.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Number(Field),
    MonthName,
    WeekdayName,
    Meridiem,
    Abbreviation,
    Offset,
    Fraction,
    Text,
}

/// Where one starts with another, the longer is first.
const PARTS: [(Part, &[&str]); 14] = [
    (Part::MonthName, &["January", "Jan"]),
    (Part::WeekdayName, &["Monday", "Mon"]),
    (Part::Abbreviation, &["MST"]),
    (Part::Meridiem, &["PM", "pm"]),
    (
        Part::Offset,
        &["-070000", "-07:00:00", "-0700", "-07:00", "-07", "Z070000", "Z07:00:00", "Z0700", "Z07:00", "Z07"],
    ),
    (Part::Number(Field::Year), &["2006"]),
    (Part::Number(Field::ShortYear), &["06"]),
    (Part::Number(Field::Hour), &["15"]),
    (Part::Number(Field::Month), &["01", "1"]),
    (Part::Number(Field::DayOfYear), &["002", "__2"]),
    (Part::Number(Field::Day), &["02", "_2", "2"]),
    (Part::Number(Field::ClockHour), &["03", "3"]),
    (Part::Number(Field::Minute), &["04", "4"]),
    (Part::Number(Field::Second), &["05", "5"]),
];

fn count_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// Takes the next piece off `layout`.
fn next_part<'a>(layout: &mut &'a str) -> Option<(Part, &'a str)> {
    let fits = |piece: &str| match layout.strip_prefix(piece) {
        Some(after) if matches!(piece, "Jan" | "Mon") => !after.starts_with(|next: char| next.is_ascii_lowercase()),
        Some(after) => piece != "_2" || !after.starts_with("006"),
        None => false,
    };
    let named = PARTS.iter().find_map(|&(part, pieces)| {
        // A look at the first byte spares most comparisons.
        let mut candidates = pieces.iter().filter(|piece| piece.bytes().next() == layout.bytes().next());
        Some((part, candidates.find(|piece| fits(piece))?.len()))
    });
    let (part, length) = match layout.as_bytes() {
        [] => return None,
        [b'.' | b',', digit @ (b'0' | b'9'), ..]
            if let digits = count_digits(&layout[1..])
                && layout[1..=digits].bytes().all(|other| other == *digit) =>
        {
            (Part::Fraction, 1 + digits)
        }
        _ => named.unwrap_or((Part::Text, layout.ceil_char_boundary(1))),
    };
    let (piece, rest) = layout.split_at(length);
    *layout = rest;
    Some((part, piece))
}

/// Writes `seconds` in the `style` of a piece such as `Z07:00`.
pub(super) fn offset(seconds: i32, style: &str) -> String {
    if seconds == 0 && style.starts_with('Z') {
        return "Z".into();
    }
    let numbers =
        [seconds.abs() / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60].map(|number| format!("{number:02}"));
    let numbers =
        numbers[..style.matches(char::is_numeric).count() / 2].join(if style.contains(':') { ":" } else { "" });
    format!("{}{numbers}", if seconds < 0 { '-' } else { '+' })
}

pub(super) fn format(time: &Time, mut layout: &str) -> Result<Value> {
    let (civil, mut out) = (time.civil, Printer::with_capacity(layout.len() + 16)?);
    while let Some((part, piece)) = next_part(&mut layout) {
        meter::charge(4)?;
        let name = |name: &'static str| if piece.len() == 3 { &name[..3] } else { name };
        match part {
            Part::Number(field) => {
                let number: i16 = match field {
                    Field::Year => civil.year(),
                    Field::ShortYear => civil.year().rem_euclid(100),
                    Field::Month => civil.month().into(),
                    Field::Day => civil.day().into(),
                    Field::DayOfYear => civil.day_of_year(),
                    Field::Hour => civil.hour().into(),
                    Field::ClockHour => ((civil.hour() + 11) % 12 + 1).into(),
                    Field::Minute => civil.minute().into(),
                    Field::Second => civil.second().into(),
                };
                let width = piece.len() + usize::from(number < 0);
                out.text(&if piece.starts_with('_') { format!("{number:width$}") } else { format!("{number:0width$}") })
            }
            Part::MonthName => out.text(name(MONTHS[civil.month() as usize - 1])),
            Part::WeekdayName => out.text(name(WEEKDAYS[civil.weekday().to_sunday_zero_offset() as usize])),
            Part::Meridiem if civil.hour() < 12 => out.text(if piece == "PM" { "AM" } else { "am" }),
            Part::Meridiem | Part::Text => out.text(piece),
            Part::Abbreviation => out.text(&time.abbreviation()),
            Part::Offset => out.text(&offset(time.offset, piece)),
            Part::Fraction => {
                let fraction = format!("{}{:09}", &piece[..1], civil.subsec_nanosecond());
                let fraction = &fraction[..piece.len().min(fraction.len())];
                out.text(if piece.ends_with('9') {
                    fraction.trim_end_matches('0').trim_end_matches(['.', ','])
                } else {
                    fraction
                })
            }
        }?;
    }
    out.finish()
}

/// What has been read of a time.
#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    numbers: [Option<i32>; 9],
    nanoseconds: i128,
    is_afternoon: Option<bool>,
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

    fn offset(&mut self, style: &str) -> Option<i32> {
        let sign = match self.take(1)? {
            "Z" if style.starts_with('Z') => return Some(0),
            sign => ["-", "", "+"].iter().position(|&other| other == sign)? as i32 - 1,
        };
        let mut seconds = 0;
        for (index, unit) in [3600, 60, 1].into_iter().enumerate().take(style.matches(char::is_numeric).count() / 2) {
            if index > 0 && style.contains(':') {
                self.take(1).filter(|&separator| separator == ":")?;
            }
            seconds += unit * self.number(2, 2).filter(|&number| number < 60)?;
        }
        Some(sign * seconds)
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
            Part::Offset => self.offset = Some(self.offset(piece)?),
            Part::Abbreviation if self.rest.starts_with(['+', '-']) => {
                self.offset = Some(self.offset(if count_digits(&self.rest[1..]) == 2 { "-07" } else { "-0700" })?);
            }
            Part::Abbreviation => {
                let letters = self.rest.bytes().take_while(u8::is_ascii_alphabetic).count();
                self.abbreviation = Some(self.take(letters).filter(|_| (3..=5).contains(&letters))?);
            }
            Part::Fraction => return (self.fraction() == piece.len() || piece.ends_with('9')).then_some(()),
            Part::Text if piece == " " && after.starts_with(' ') => {}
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
        let month = get(Field::Month, 1..=12, "month")?.unwrap_or(1);
        let leap_day = i128::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        let days = [31, 28 + leap_day, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize - 1];
        let (month, day) =
            match (get(Field::Day, 1..=days, "day")?, get(Field::DayOfYear, 1..=365 + leap_day, "day-of-year")?) {
                (None, Some(day)) => (1, day),
                (day, _) => (month, day.unwrap_or(1)),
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

    fn time(&self, zone: Zone) -> Result<Time> {
        let local = self.local()?;
        let offset = self.offset.or(matches!(self.abbreviation, Some("UTC" | "GMT")).then_some(0));
        if let Some(offset) = offset {
            let nanoseconds = local - i128::from(offset) * i128::from(SECOND);
            let fixed = Zone::fixed(offset).ok_or_else(|| Failure::new("time zone offset out of range"))?;
            let in_zone = Time::new(nanoseconds, zone).ok().filter(|time| time.offset == offset);
            return in_zone.map_or_else(|| Time::new(nanoseconds, fixed), Ok);
        }
        let time = Time::from_local(local, zone.clone())?;
        let Some(abbreviation) = self.abbreviation.filter(|&it| it != time.abbreviation()) else { return Ok(time) };
        // It may be the zone's name for the other half of the year, or for the second of two equal hours.
        let in_other_season = [1, -91, 91, -182, 182].into_iter().find_map(|days| {
            let other = Time::new(time.unix_nanoseconds() + days * 86_400 * i128::from(SECOND), zone.clone()).ok()?;
            (other.abbreviation() == abbreviation).then_some(other.offset)
        });
        match in_other_season {
            Some(offset) => Time::new(local - i128::from(offset) * i128::from(SECOND), zone),
            None => {
                Err(Failure::new(format_args!("{abbreviation} names no time of this location; give its `location`")))
            }
        }
    }
}

/// The time that `text` gives. Without an offset of its own, it is in `zone`.
pub(super) fn parse(text: &str, layout: &str, zone: Zone) -> Result<Time> {
    let quoted = |text: &str| Value::from(text).brief();
    let (mut reader, mut rest) = (Reader { rest: text, ..Reader::default() }, layout);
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
