//! Calendar dates, with a reading for each order of day, month and year.

use jiff::civil::{Date, ISOWeekDate, Weekday, date};

/// Days since 1970 under each `DateOrder`, where the date exists.
type Days = [Option<i32>; 3];

#[derive(Clone, Copy, Debug, Default)]
pub struct Day {
    pub readings: Days,
    /// Whether it names a whole week, month or quarter, and stands for the first day of that.
    pub is_coarse: bool,
}

/// How each month's name begins in English, German, French, Spanish, Italian, Portuguese and Dutch.
const MONTHS: [&str; 12] = [
    "jan jän ene gen",
    "feb fév fev",
    "mar mär mrz mrt maa",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû aou ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const FILLERS: &str = "t st nd rd th of at de m q 年 月 日 년 월 일";
/// Two-digit years up to this are in the 2000s.
const LAST_SHORT_YEAR: i16 = 49;

#[derive(Clone, Copy)]
struct Part {
    value: i16,
    digits: usize,
}

pub fn parse(text: &[u8]) -> Option<Day> {
    let text = str::from_utf8(text).ok().filter(|text| text.len() < 64)?;
    if let Some(week) = iso_week(text) {
        return Some(week);
    }
    let month = named_month(text)?;
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
    let is_compact = numbers.len() == 1;
    let numbers = match numbers[..] {
        [compact] if compact.len() == 8 && ("1800".."2200").contains(&&compact[..4]) => {
            vec![&compact[..4], &compact[4..6], &compact[6..]]
        }
        [compact] if compact.len() == 6 => vec![&compact[4..], &compact[2..4], &compact[..2]],
        _ => numbers,
    };
    let parts: Option<Vec<Part>> =
        numbers.iter().map(|digits| Some(Part { value: digits.parse().ok()?, digits: digits.len() })).collect();
    let first = Part { value: 1, digits: 1 };
    let parts = parts?;
    let readings = match (month, &parts[..]) {
        (None, &[year, month, day]) if year.digits == 4 => [days(year, month, day); 3],
        (None, &[day, month, year]) if is_compact => [days(year, month, day); 3],
        (None, &[year, quarter] | &[quarter, year])
            if year.digits == 4 && quarter.digits == 1 && text.contains(['Q', 'q']) =>
        {
            [days(year, Part { value: 3 * quarter.value - 2, digits: 2 }, first); 3]
        }
        (None, &[a, b, c]) => [days(c, b, a), days(c, a, b), days(a, b, c)],
        (None, &[year, month] | &[month, year]) if year.digits == 4 => [days(year, month, first); 3],
        (Some(month), &[year, day]) if year.digits == 4 => [days(year, month, day); 3],
        (Some(month), &[day, year]) => [days(year, month, day); 3],
        (Some(month), &[year]) if year.digits == 4 => [days(year, month, first); 3],
        // "Jan-24" may be a day without a year. Such a day is put in the year 4: a leap year, and too early
        // for a 64-bit time, so it only orders the rows.
        (Some(month), &[number]) => {
            [days(Part { value: 4, digits: 4 }, month, number), days(number, month, first), None]
        }
        _ => return None,
    };
    Some(Day { readings, is_coarse: parts.len() + usize::from(month.is_some()) < 3 })
}

/// `2024-W05`, or with the day of the week `2024-W05-3`.
fn iso_week(text: &str) -> Option<Day> {
    let (year, rest) = text.split_once('W')?;
    let (week, weekday) = rest.split_once('-').map_or((rest, None), |(week, weekday)| (week, Some(weekday)));
    let year = year.trim_end_matches(['-', ' ']).parse().ok().filter(|&year| year >= 1000)?;
    let day = Weekday::from_monday_one_offset(weekday.map_or(Ok(1), str::parse).ok()?).ok()?;
    let first = ISOWeekDate::new(year, week.parse().ok()?, day).ok()?.date();
    Some(Day { readings: [Some(since_1970(first)); 3], is_coarse: weekday.is_none() })
}

fn since_1970(day: Date) -> i32 {
    (day.duration_since(date(1970, 1, 1)).as_hours() / 24) as i32
}

/// The outer `None` means a word that no date has.
fn named_month(text: &str) -> Option<Option<Part>> {
    if text.contains(|c: char| c.is_ascii_punctuation() && !"-/.,'_".contains(c) || c.is_ascii_control()) {
        return None;
    }
    let mut month = None;
    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase) {
        match MONTHS.iter().position(|starts| starts.split(' ').any(|start| word.starts_with(start))) {
            Some(number) => month = Some(Part { value: number as i16 + 1, digits: 1 }),
            None if FILLERS.split(' ').any(|filler| filler == word)
                || WEEKDAYS.iter().any(|start| word.starts_with(start)) => {}
            None => return None,
        }
    }
    Some(month)
}

fn days(year: Part, month: Part, day: Part) -> Option<i32> {
    let year = match year.digits {
        2 => year.value + if year.value <= LAST_SHORT_YEAR { 2000 } else { 1900 },
        4 => year.value,
        _ => return None,
    };
    let small = |part: Part| (part.digits <= 2).then_some(part.value as i8);
    Date::new(year, small(month)?, small(day)?).ok().map(since_1970)
}
