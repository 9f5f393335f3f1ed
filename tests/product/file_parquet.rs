//! Parquet files, which are read by their types.

use std::sync::Arc;

use parquet::{
    basic::Compression,
    column::writer::ColumnWriter,
    data_type::{ByteArray, Int96},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};

use crate::{
    files::{assert_clean, solve},
    support::{best_with_fee, run, walk},
};

#[derive(Clone)]
enum Values {
    Whole(Vec<i64>),
    Doubles(Vec<f64>),
    Bytes(Vec<Vec<u8>>),
}

/// A file of required columns, with one list of them for each row group.
fn parquet(fields: &str, groups: &[&[Values]], codec: Compression) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message prices {{ {fields} }}")).unwrap());
    let (mut file, properties) = (Vec::new(), WriterProperties::builder().set_compression(codec).build());
    let mut writer = SerializedFileWriter::new(&mut file, schema, Arc::new(properties)).unwrap();
    for columns in groups {
        let mut group = writer.next_row_group().unwrap();
        for values in *columns {
            let mut column = group.next_column().unwrap().unwrap();
            macro_rules! write {
                ($writer:ident, $values:ident, $convert:expr) => {
                    $writer.write_batch(&Vec::from_iter($values.into_iter().map($convert)), None, None).unwrap()
                };
            }
            let on_2024_03_11 = |time: i64| Int96::from(vec![time as u32, (time >> 32) as u32, 2_460_381]);
            match (column.untyped(), values.clone()) {
                (ColumnWriter::Int32ColumnWriter(out), Values::Whole(values)) => {
                    write!(out, values, |value| value as i32)
                }
                (ColumnWriter::Int64ColumnWriter(out), Values::Whole(values)) => write!(out, values, i64::from),
                (ColumnWriter::Int96ColumnWriter(out), Values::Whole(values)) => write!(out, values, on_2024_03_11),
                (ColumnWriter::FloatColumnWriter(out), Values::Doubles(values)) => {
                    write!(out, values, |value| value as f32)
                }
                (ColumnWriter::DoubleColumnWriter(out), Values::Doubles(values)) => write!(out, values, f64::from),
                (ColumnWriter::ByteArrayColumnWriter(out), Values::Bytes(values)) => {
                    write!(out, values, ByteArray::from)
                }
                (ColumnWriter::FixedLenByteArrayColumnWriter(out), Values::Bytes(values)) => {
                    write!(out, values, Into::into)
                }
                _ => panic!("the values do not fit {fields}"),
            };
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.close().unwrap();
    file
}

const CENTS: [i64; 4] = [115_000, 110_000, 120_025, 99_850];

/// The usual four prices, newest first.
fn closes() -> Values {
    Values::Doubles(CENTS.map(|cents| cents as f64 / 100.0).into())
}

fn beside_closes(fields: &str, others: &[Values]) -> Vec<u8> {
    parquet(&format!("{fields} required double close;"), &[&[others, &[closes()]].concat()], Compression::UNCOMPRESSED)
}

#[test]
fn every_codec_and_type_of_price() {
    let fields = "required int64 at (TIMESTAMP(NANOS,true)); required double close; required float single; \
                  required fixed_len_byte_array(16) exact (DECIMAL(30,2)); required int32 cents; required binary text (UTF8);";
    let columns = [
        Values::Whole(vec![4, 3, 2, 1]),
        closes(),
        closes(),
        Values::Bytes(CENTS.map(|cents| i128::from(-cents).to_be_bytes().into()).into()),
        Values::Whole(CENTS.into()),
        Values::Bytes(CENTS.map(|cents| format!("{cents}e-2").into()).into()),
    ];
    for codec in [
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::ZSTD(Default::default()),
        Compression::BROTLI(Default::default()),
        Compression::GZIP(Default::default()),
    ] {
        let file = parquet(fields, &[&columns], codec);
        for flags in ["", "--column single", "--column text", "--column exact --direction short"] {
            assert_clean(flags, &file);
        }
        assert_eq!(solve("--column cents", &file).0["trades"][0]["exit_time"], 2);
        run("solve", &file[..file.len() - 3]).assert_fails_naming(&["Parquet"]);
    }
}

#[test]
fn times_keep_their_type_and_their_nanoseconds() {
    let nanoseconds = beside_closes("required int96 time;", &[Values::Whole(vec![4, 3, 2, 1])]);
    assert_clean("", &nanoseconds);
    assert_eq!(solve("", &nanoseconds).0["trades"][0]["exit_time"], 1_710_115_200_000_000_002_i64);
    // Their type does not say that they are in UTC.
    assert_eq!(
        solve("--file-time-zone Asia/Tokyo", &nanoseconds).0["trades"][0]["exit_time"],
        1_710_082_800_000_000_002_i64
    );

    // The times of day alone would put these rows in the other order.
    let (days, milliseconds) = (vec![19_796, 19_795, 19_794, 19_793], vec![1000, 2000, 3000, 4000]);
    let fields = "required int32 date (DATE); required int32 time (TIME(MILLIS,false));";
    let joined = beside_closes(fields, &[Values::Whole(days), Values::Whole(milliseconds)]);
    assert_clean("", &joined);
    assert_eq!(solve("", &joined).0["trades"][0]["entry_time"], 1_710_115_204_000_000_000_i64);
}

#[test]
fn an_unused_column_never_matters() {
    for (field, values) in [
        ("int32 expiry (DATE)", Values::Whole(vec![i32::MAX.into(); 4])),
        ("fixed_len_byte_array(12) tenor (INTERVAL)", Values::Bytes(vec![vec![1; 12]; 4])),
        ("fixed_len_byte_array(32) notional (DECIMAL(76,2))", Values::Bytes(vec![vec![7; 32]; 4])),
        ("binary filing (UTF8)", Values::Bytes(vec![vec![b'x'; 1 << 20]; 4])),
    ] {
        let fields = format!("required int32 date (DATE); required {field};");
        assert_clean("", beside_closes(&fields, &[Values::Whole(vec![4, 3, 2, 1]), values]));
    }
}

#[test]
fn row_groups_are_joined_in_order() {
    let prices = walk(5, 90_000);
    let group = |(at, cents): (usize, &[i64])| {
        let times = (0..cents.len()).map(|row| 1_700_000_000_000 + (7000 * at + row) as i64);
        [Values::Whole(times.collect()), Values::Doubles(cents.iter().map(|&cents| cents as f64 / 4.0).collect())]
    };
    let groups: Vec<_> = prices.chunks(7000).enumerate().map(group).collect();
    let groups: Vec<&[Values]> = groups.iter().map(|group| &group[..]).collect();
    let file = parquet("required int64 time; required double price;", &groups, Compression::SNAPPY);
    let (answer, _) = solve("--totals-only --fee 1", file);
    assert_eq!(answer["profit"], (best_with_fee(&prices, 4) as f64 / 4.0).to_string());
}

#[test]
fn no_damaged_byte_causes_a_panic() {
    let file = beside_closes("required int32 date (DATE);", &[Values::Whole(vec![4, 3, 2, 1])]);
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..60 {
        let mut damaged = file.clone();
        damaged[random.usize(4..file.len())] = random.u8(..);
        let output = run("solve", damaged);
        assert!(output.code <= 1 && !output.stderr.contains("panicked"), "{output:?}");
    }
}
