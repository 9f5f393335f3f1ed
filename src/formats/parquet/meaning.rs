//! What a Parquet column's type says of its values.

use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    schema::types::ColumnDescriptor,
};

use crate::table::{
    cells::{kind::Kind, units::DAY},
    input::Spelling,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Whole numbers, and decimals with this many decimals.
    Exact(u8),
    Unsigned,
    Floating,
    Text,
    /// A count of `unit` nanoseconds since 1970.
    Moment {
        unit: i64,
        spelling: Spelling,
    },
    /// A count of `unit` nanoseconds since midnight.
    TimeOfDay {
        unit: i64,
    },
    /// Neither a price, a time nor a symbol. It is never read.
    Other,
}

fn nanoseconds(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    }
}

impl Meaning {
    /// Newer files have a logical type, and older ones only a converted type. INT96 times do not say whether they
    /// are in UTC, so they count as local unless the file gives the column a zone.
    pub fn of(column: &ColumnDescriptor, has_a_zone: bool) -> Self {
        let utc = |unit| Self::Moment { unit, spelling: Spelling::Utc };
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(time)), ..) if time.is_adjusted_to_u_t_c => utc(nanoseconds(&time.unit)),
            (Some(LogicalType::Timestamp(time)), ..) => {
                Self::Moment { unit: nanoseconds(&time.unit), spelling: Spelling::Local }
            }
            (Some(LogicalType::Time(time)), ..) => Self::TimeOfDay { unit: nanoseconds(&time.unit) },
            (Some(LogicalType::Float16), ..) | (.., Type::FLOAT | Type::DOUBLE) => Self::Floating,
            (_, ConvertedType::TIMESTAMP_MILLIS, _) => utc(1_000_000),
            (_, ConvertedType::TIMESTAMP_MICROS, _) => utc(1_000),
            (.., Type::INT96) if has_a_zone => utc(1),
            (.., Type::INT96) => Self::Moment { unit: 1, spelling: Spelling::Local },
            (_, ConvertedType::TIME_MILLIS, _) => Self::TimeOfDay { unit: 1_000_000 },
            (_, ConvertedType::TIME_MICROS, _) => Self::TimeOfDay { unit: 1_000 },
            (_, ConvertedType::DATE, _) => Self::Moment { unit: DAY as i64, spelling: Spelling::Date },
            (_, ConvertedType::DECIMAL, _) => {
                u8::try_from(column.type_scale()).ok().filter(|&scale| scale <= 76).map_or(Self::Other, Self::Exact)
            }
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Self::Unsigned,
            (_, ConvertedType::INTERVAL, _) => Self::Other,
            (.., Type::INT32 | Type::INT64) => Self::Exact(0),
            (.., Type::BOOLEAN | Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => Self::Text,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Exact(_) | Self::Unsigned | Self::Floating => Kind::Number,
            Self::Moment { .. } | Self::TimeOfDay { .. } => Kind::Time,
            Self::Text | Self::Other => Kind::Text,
        }
    }
}
