//! `time.time` and time zones.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::SystemTime;

use jiff::civil::{Date, DateTime};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};
use staunch_core::data::Data;

use super::{Duration, SECOND, layout};
use crate::ast::BinaryOperator;
use crate::{Arguments, Builtin, Failure, Object, Printer, Result, Side, Value, meter};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The start of year 1, which is the time that counts as false.
const ZERO: i128 = -62_135_596_800 * SECOND as i128;

type Getter = fn(&Time) -> i128;

const FIELDS: [(&str, Getter); 9] = [
    ("year", |time| time.civil.year().into()),
    ("month", |time| time.civil.month().into()),
    ("day", |time| time.civil.day().into()),
    ("hour", |time| time.civil.hour().into()),
    ("minute", |time| time.civil.minute().into()),
    ("second", |time| time.civil.second().into()),
    ("nanosecond", |time| time.civil.subsec_nanosecond().into()),
    ("unix", |time| time.nanoseconds.div_euclid(SECOND.into())),
    ("unix_nano", |time| time.nanoseconds),
];

static METHODS: [Builtin; 2] = [
    Builtin::new("format", |arguments| {
        arguments.positional().and_then(|(layout,)| layout::format(this(arguments), layout))
    }),
    Builtin::new("in_location", |arguments| {
        let (name,) = arguments.positional()?;
        Time::new(this(arguments).nanoseconds, Zone::named(name)?).map(Value::object)
    }),
];

fn this<'a>(arguments: &Arguments<'a>) -> &'a Time {
    arguments.receiver().as_object().expect("it is a method of times")
}

#[derive(Clone, Debug)]
pub(super) struct Zone {
    rules: TimeZone,
    /// The abbreviation of a fixed zone, if the text that it was read from has one.
    abbreviation: Option<Arc<str>>,
}

/// A `time.time`: an instant in the years -9999 to 9999, and the zone in which it is shown.
#[derive(Clone, Debug)]
pub struct Time {
    nanoseconds: i128,
    zone: Zone,
    pub(super) civil: DateTime,
    /// Seconds east of Greenwich.
    pub(super) offset: i32,
}

fn out_of_range<E>(_: E) -> Failure {
    Failure::new("time out of range: it is not in the years -9999 to 9999")
}

fn civil(nanoseconds: i128) -> Result<DateTime> {
    let seconds = nanoseconds.div_euclid(SECOND.into()).try_into().map_err(out_of_range)?;
    EPOCH.checked_add(SignedDuration::new(seconds, nanoseconds.rem_euclid(SECOND.into()) as i32)).map_err(out_of_range)
}

/// From 1970 to the start of a month, which may be any number.
pub(super) fn nanoseconds_from_civil(year: i128, month: i128) -> Result<i128> {
    let year = (year + (month - 1).div_euclid(12)).try_into().map_err(out_of_range)?;
    let first = Date::new(year, (month - 1).rem_euclid(12) as i8 + 1, 1).map_err(out_of_range)?;
    Ok(first.at(0, 0, 0, 0).duration_since(EPOCH).as_nanos())
}

/// `jiff`'s instants end a day before its dates do, and no zone changes on that day.
fn nearest_timestamp(nanoseconds: i128) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds).unwrap_or(if nanoseconds < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

impl Zone {
    pub const UTC: Self = Self::new(TimeZone::UTC);

    const fn new(rules: TimeZone) -> Self {
        Self { rules, abbreviation: None }
    }

    pub fn named(name: &str) -> Result<Self> {
        if let "" | "UTC" = name {
            return Ok(Self::UTC);
        }
        let zone = TimeZoneDatabase::bundled().get(name).ok().filter(|zone| zone.iana_name() == Some(name));
        zone.map(Self::new).ok_or_else(|| Failure::new(format_args!("unknown time zone {}", Value::from(name).brief())))
    }

    pub fn fixed(seconds: i32, abbreviation: Option<&str>) -> Result<Self> {
        let offset = Offset::from_seconds(seconds).map_err(|_| Failure::new("time zone offset out of range"))?;
        Ok(Self { rules: TimeZone::fixed(offset), abbreviation: abbreviation.map(Arc::from) })
    }

    /// The offset that `abbreviation` stands for here, when the clocks show `local`. It may be the name of another season
    /// or of another era. If it has had several offsets, the one that is in force at that time wins, and then the first.
    pub fn offset_named(&self, abbreviation: &str, local: i128) -> Result<Option<i32>> {
        const STEPS_FOR_A_TRANSITION: usize = 8;
        /// In the year 2100. Every zone has long been repeating its last rule by then.
        const LAST_TRANSITION: Timestamp = Timestamp::constant(4_102_444_800, 0);

        let is_in_force = |offset: Offset| {
            let instant = nearest_timestamp(local - i128::from(offset.seconds()) * i128::from(SECOND));
            let info = self.rules.to_offset_info(instant);
            info.offset() == offset && info.abbreviation() == abbreviation
        };
        let candidates = match self.rules.to_ambiguous_timestamp(civil(local)?).offset() {
            AmbiguousOffset::Unambiguous { offset } => [offset; 2],
            AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => [before, after],
        };
        if let Some(offset) = candidates.into_iter().find(|&offset| is_in_force(offset)) {
            return Ok(Some(offset.seconds()));
        }

        let earliest = self.rules.to_offset_info(Timestamp::MIN);
        if earliest.abbreviation() == abbreviation {
            return Ok(Some(earliest.offset().seconds()));
        }
        for transition in self.rules.following(Timestamp::MIN).take_while(|it| it.timestamp() < LAST_TRANSITION) {
            meter::charge(STEPS_FOR_A_TRANSITION)?;
            if transition.abbreviation() == abbreviation {
                return Ok(Some(transition.offset().seconds()));
            }
        }
        Ok(None)
    }
}

impl Time {
    pub(super) fn new(nanoseconds: i128, zone: Zone) -> Result<Self> {
        let offset = zone.rules.to_offset(nearest_timestamp(nanoseconds)).seconds();
        Ok(Self { nanoseconds, zone, civil: civil(nanoseconds + i128::from(offset) * i128::from(SECOND))?, offset })
    }

    /// The time at which the zone's clocks show `local`. One that they skip or repeat has the offset from before.
    pub(super) fn from_local(local: i128, zone: Zone) -> Result<Self> {
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { before: offset, .. }) = zone.rules.to_ambiguous_timestamp(civil(local)?).offset();
        Self::new(local - i128::from(offset.seconds()) * i128::from(SECOND), zone)
    }

    /// The nanoseconds since the start of 1970 in UTC.
    pub fn unix_nanoseconds(&self) -> i128 {
        self.nanoseconds
    }

    /// Such as `CET`; for a zone that has none, its offset.
    pub(super) fn abbreviation(&self) -> String {
        if let Some(abbreviation) = &self.zone.abbreviation {
            return abbreviation.to_string();
        }
        match self.zone.rules.iana_name() {
            Some(_) => self.zone.rules.to_offset_info(nearest_timestamp(self.nanoseconds)).abbreviation().into(),
            None => layout::offset(self.offset, "-0700"),
        }
    }
}

/// In UTC.
impl TryFrom<SystemTime> for Time {
    type Error = Failure;

    fn try_from(time: SystemTime) -> Result<Self> {
        Self::new(Timestamp::try_from(time).map_err(out_of_range)?.as_nanosecond(), Zone::UTC)
    }
}

impl Object for Time {
    fn type_name(&self) -> &str {
        "time.time"
    }

    fn print(&self, _: &Value, out: &mut Printer) -> Result<()> {
        out.str(&layout::format(self, "2006-01-02 15:04:05.999999999 -0700 MST")?)
    }

    fn truth(&self, _: &Value) -> bool {
        self.nanoseconds != ZERO
    }

    fn hash(&self, _: &Value) -> Option<u64> {
        Some(self.nanoseconds as u64)
    }

    fn compare(&self, _: &Value, other: &Value) -> Option<Ordering> {
        other.as_object::<Self>().map(|other| self.nanoseconds.cmp(&other.nanoseconds))
    }

    fn methods(&self) -> &'static [Builtin] {
        &METHODS
    }

    fn field(&self, _: &Value, name: &str) -> Result<Option<Value>> {
        Ok(FIELDS.iter().find(|field| field.0 == name).map(|field| field.1(self).into()))
    }

    fn field_names(&self, _: &Value) -> Vec<String> {
        FIELDS.iter().map(|field| field.0.into()).collect()
    }

    fn binary(&self, _: &Value, operator: BinaryOperator, other: &Value, side: Side) -> Result<Option<Value>> {
        let moved = |by: i128| Self::new(self.nanoseconds + by, self.zone.clone()).map(Value::object);
        let result = match (operator, side, other.as_object(), other.as_object::<Self>()) {
            (BinaryOperator::Add, _, Some(&Duration(length)), _) => moved(length.into()),
            (BinaryOperator::Subtract, Side::Left, Some(&Duration(length)), _) => moved(-i128::from(length)),
            (BinaryOperator::Subtract, _, _, Some(other)) => {
                Duration::new(self.nanoseconds - other.nanoseconds).map(Value::object)
            }
            _ => return Ok(None),
        };
        result.map(Some)
    }

    fn to_data(&self, _: &Value) -> Option<Data> {
        Some(Data::String(layout::format(self, "2006-01-02T15:04:05.999999999Z07:00").ok()?.as_str()?.into()))
    }
}
