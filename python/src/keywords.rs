//! Reads keyword arguments: the rules, and the options for reading a table.

use std::{fmt::Display, time::Duration};

use profit_service::{
    Calendar, Decimal, Direction, Objective,
    internals::{
        DEFAULT_SCALE, Terms, Varied, calendar_parts,
        formats::{Encoding, Opening, Source, text::encoding},
        table::{
            self, CostSign, Filter, Options, Role, SideWord, SuspectRows, Table, TimeZone,
            cells::{number::Mark, time::DateOrder},
            zone_or_offset,
        },
    },
};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::{PyDict, PyFloat, PyString},
};

use crate::{column::zone_name, spelling::refuse};

/// Of a rate or a quantity, and of a fee beyond the scale.
const DECIMALS: u32 = 8;
const OBJECTIVES: [(&str, Objective); 2] = [("profit", Objective::Profit), ("log_return", Objective::LogReturn)];

/// An argument that is not `None`.
struct Keyword<'py> {
    name: String,
    value: Bound<'py, PyAny>,
}

fn given<'py>(keywords: &Bound<'py, PyDict>) -> impl Iterator<Item = Keyword<'py>> {
    keywords.iter().filter(|(_, value)| !value.is_none()).map(|(name, value)| Keyword { name: name.to_string(), value })
}

/// One value or several, as text.
fn texts(value: &Bound<'_, PyAny>) -> Vec<String> {
    match value.try_iter().ok().filter(|_| !value.is_instance_of::<PyString>()) {
        Some(items) => items.flatten().map(|item| item.to_string()).collect(),
        None => vec![value.to_string()],
    }
}

impl Keyword<'_> {
    fn refusal(&self, problem: impl Display) -> PyErr {
        PyValueError::new_err(format!("{}: {:.40} {problem}", self.name, format!("{:?}", self.value)))
    }

    fn unknown(&self) -> PyErr {
        PyTypeError::new_err(format!(
            "unexpected keyword argument '{}'; see profit.Rules and profit.Reading",
            self.name
        ))
    }

    fn parsed<T, E: Display>(&self, parse: impl FnOnce(&str) -> Result<T, E>) -> PyResult<T> {
        parse(&self.value.to_string()).map_err(|problem| self.refusal(format_args!("cannot be read: {problem}")))
    }

    fn count(&self) -> PyResult<u32> {
        let whole = self.value.to_string().parse::<Decimal>().ok().and_then(|number| number.to_string().parse().ok());
        whole.ok_or_else(|| self.refusal(format_args!("is not a whole number from 0 to {}", u32::MAX)))
    }

    /// A float is rounded, since its last digits are seldom meant. Anything else is exact.
    fn decimal(&self, decimals: u32) -> PyResult<Decimal> {
        let exact: Decimal =
            self.value.to_string().parse().map_err(|problem| self.refusal(format_args!("is {problem}")))?;
        let is_float =
            self.value.is_instance_of::<PyFloat>() || self.value.get_type().name()?.to_string().starts_with("float");
        let rounded =
            format!("{:.*}", decimals.min(40) as usize, exact.to_double()).parse().ok().and_then(Decimal::from_double);
        Ok(rounded.filter(|_| is_float).unwrap_or(exact))
    }

    fn span(&self) -> String {
        self.value
            .extract::<Duration>()
            .map_or_else(|_| self.value.to_string(), |span| format!("{}us", span.as_micros()))
    }

    fn one_of<T: Copy, const N: usize>(&self, names: [(&str, T); N]) -> PyResult<T> {
        let given = self.value.to_string().replace('-', "_");
        let found = names.into_iter().find(|(name, _)| *name == given);
        found
            .map(|(_, value)| value)
            .ok_or_else(|| self.refusal(format_args!("is not one of {:?}", names.map(|(name, _)| name))))
    }

    fn zone(&self) -> PyResult<TimeZone> {
        zone_or_offset(&zone_name(&self.value)?)
            .ok_or_else(|| self.refusal("is not an IANA name such as 'America/New_York'"))
    }

    /// The keys and the values of a dict, each under this keyword's name.
    fn items(&self) -> PyResult<Vec<(Self, Self)>> {
        let dict = self.value.cast::<PyDict>().map_err(|_| self.refusal("is not a dict"))?;
        let named = |value| Self { name: self.name.clone(), value };
        Ok(dict.iter().map(|(key, value)| (named(key), named(value))).collect())
    }

    fn filters(&self) -> PyResult<Vec<Filter>> {
        match self.value.cast::<PyDict>() {
            Ok(filters) => Ok(filters
                .iter()
                .map(|(column, values)| Filter { column: column.to_string(), values: texts(&values) })
                .collect()),
            Err(_) => texts(&self.value).iter().map(|filter| self.parsed(|_| filter.parse())).collect(),
        }
    }
}

/// The lists of `vary`, by rule.
pub fn varied(vary: &Bound<'_, PyDict>) -> PyResult<Vec<Varied>> {
    let of_rule = |Keyword { name, value }: Keyword<'_>| {
        let spelled = |value| {
            let keyword = Keyword { name: name.clone(), value };
            let decimals = DECIMALS + if name == "fee" { DEFAULT_SCALE } else { 0 };
            keyword.decimal(decimals).map_or_else(|_| keyword.span(), String::from)
        };
        let values = value.try_iter()?.map(|value| value.map(spelled)).collect::<PyResult<_>>()?;
        Varied::new(&name, values).map_err(refuse)
    };
    given(vary).map(of_rule).collect()
}

/// Rules as they were given, and not yet checked.
pub struct GivenRules {
    pub terms: Terms,
    pub time_zone: Option<TimeZone>,
    zone_name: String,
    day_starts: String,
}

impl GivenRules {
    /// Each rule that is given takes the place of that one in `base`.
    pub fn over(base: Terms, keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let [mut session, zone, day_starts] = base.session.as_ref().map_or([""; 3], calendar_parts).map(String::from);
        let mut rules = Self { terms: base, time_zone: zone_or_offset(&zone), zone_name: zone, day_starts };
        let mut keywords = Vec::from_iter(given(keywords));
        // A fee's decimals depend on the scale.
        keywords.sort_by_key(|keyword| keyword.name != "scale");
        for keyword in keywords {
            let Keyword { name, value } = &keyword;
            let terms = &mut rules.terms;
            match &**name {
                "scale" => terms.scale = Some(keyword.count()?),
                "max_trades" => terms.max_trades = Some(keyword.count()?),
                "fee" => terms.fee = keyword.decimal(terms.scale.unwrap_or(DEFAULT_SCALE).saturating_add(DECIMALS))?,
                "fee_rate" => terms.fee_rate = keyword.decimal(DECIMALS)?,
                "reentry_delay" => terms.reentry_delay = keyword.count()?,
                "direction" => terms.direction = Some(keyword.one_of(Direction::NAMES)?),
                "multiplier" => terms.multiplier = Some(keyword.decimal(DECIMALS)?),
                "objective" => terms.objective = keyword.one_of(OBJECTIVES)?,
                "max_position" => terms.max_position = Some(keyword.decimal(DECIMALS)?),
                "max_order" => terms.max_order = Some(keyword.decimal(DECIMALS)?),
                "limit_to_sizes" => terms.limit_to_sizes = value.is_truthy()?,
                "min_hold" => {
                    terms.min_hold = keyword
                        .count()
                        .map_err(|_| keyword.refusal("is no count of ticks; give a span as min_hold_time"))?;
                }
                "min_hold_time" => terms.min_hold_time = Some(keyword.span()),
                "session" => session = value.to_string(),
                "time_zone" | "day_starts" if !value.is_truthy()? => {}
                "time_zone" => (rules.time_zone, rules.zone_name) = (Some(keyword.zone()?), zone_name(value)?),
                "day_starts" => {
                    rules.day_starts = value.call_method1("strftime", ("%H:%M",)).unwrap_or(value.clone()).to_string()
                }
                _ => return Err(keyword.unknown()),
            }
        }
        rules.terms.session = (!session.is_empty()).then(|| rules.calendar(&session));
        Ok(rules)
    }

    pub fn calendar(&self, every: &str) -> Calendar {
        Calendar::every(every).in_zone(&self.zone_name).starting_at(&self.day_starts)
    }
}

/// How to read a table. `_source.py` has turned each column that was given as values into a number.
#[derive(Default)]
pub struct GivenOptions {
    pub table: Options,
    encoding: Option<&'static Encoding>,
    sheet: Option<String>,
    fills_sheet: Option<String>,
}

impl GivenOptions {
    pub fn new(keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let mut options = Self::default();
        for keyword in given(keywords) {
            let table = &mut options.table;
            let text = || Some(keyword.value.to_string());
            match &*keyword.name {
                "price" => table.column = text(),
                "bid" => table.bid_column = text(),
                "ask" => table.ask_column = text(),
                "bid_size" => table.bid_size_column = text(),
                "ask_size" => table.ask_size_column = text(),
                "time" => table.time_column = text(),
                "position" => table.position_column = text(),
                "by" | "symbol_column" => table.symbol_columns.extend(texts(&keyword.value)),
                "all_columns" => table.all_columns = keyword.value.is_truthy()?,
                "symbol" => table.symbol = text(),
                "where" => table.filters = keyword.filters()?,
                "decimal" => table.decimal = Some(keyword.one_of(Mark::NAMES)?),
                "date_order" => table.date_order = Some(keyword.one_of(DateOrder::NAMES)?),
                "file_time_zone" => table.file_time_zone = Some(keyword.zone()?),
                "from_" => table.from = Some(keyword.parsed(str::parse)?),
                "to" => table.to = Some(keyword.parsed(str::parse)?),
                "sort" => table.sort = keyword.value.is_truthy()?,
                "suspect_rows" => table.suspect_rows = Some(keyword.one_of(SuspectRows::NAMES)?),
                "encoding" => options.encoding = Some(keyword.parsed(encoding)?),
                "sheet" => options.sheet = text(),
                "fills_columns" => {
                    for (role, names) in keyword.items()? {
                        let role = role.one_of(Role::NAMES)?;
                        let names = if names.value.is_none() { vec!["none".into()] } else { texts(&names.value) };
                        table.fills.columns.extend(names.into_iter().map(|name| (role, name)));
                    }
                }
                "fills_sides" => {
                    for (word, side) in keyword.items()? {
                        table.fills.sides.push((word.value.to_string(), side.one_of(SideWord::NAMES)?));
                    }
                }
                "fills_where" => table.fills.filters = keyword.filters()?,
                "fills_time_zone" => table.fills.time_zone = Some(keyword.zone()?),
                "fills_costs" => table.fills.costs = Some(keyword.one_of(CostSign::NAMES)?),
                "fills_sheet" => options.fills_sheet = text(),
                _ => return Err(keyword.unknown()),
            }
        }
        let table = &mut options.table;
        if table.column.is_some() && (table.bid_column.is_some() || table.ask_column.is_some()) {
            return Err(PyValueError::new_err("price: give either it, or bid and ask"));
        } else if table.bid_column.is_some() || table.ask_column.is_some() {
            table.bid_column.get_or_insert_with(|| "bid".into());
            table.ask_column.get_or_insert_with(|| "ask".into());
        }
        Ok(options)
    }

    pub fn open_fills(&self, file: Source) -> table::Result<Table> {
        self.opening().open_fills(file, self.fills_sheet.as_deref())
    }

    pub fn opening(&self) -> Opening<'_> {
        Opening { encoding: self.encoding, sheet: self.sheet.as_deref(), options: &self.table, is_live: false }
    }
}
