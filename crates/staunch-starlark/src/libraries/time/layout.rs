//! Go's layouts, which show how `Mon Jan 2 15:04:05 MST 2006` would be written.

use super::instant::Time;
use crate::{Printer, Result, Value, meter};

pub(super) const RFC_3339: &str = "2006-01-02T15:04:05Z07:00";

pub(super) const MONTHS: [&str; 12] = [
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
pub(super) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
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
pub(super) enum Part {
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

pub(super) fn count_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// Takes the next piece off `layout`.
pub(super) fn next_part<'a>(layout: &mut &'a str) -> Option<(Part, &'a str)> {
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
    let civil = time.civil;
    let mut out = Printer::with_capacity(layout.len() + 16)?;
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
