//! Columns as compact bytes, so that most files wait in memory and not on disk.

use crate::{
    model::packing::{array, put_integers, take_integers},
    table::input::Numbering,
};

/// Writes a column's length, and whether it is regular. Of a regular column only the start is then written.
fn put_heading(bytes: &mut Vec<u8>, length: usize, is_regular: bool) {
    bytes.extend((length as u64).to_le_bytes());
    bytes.push(is_regular.into());
}

fn take_heading(bytes: &mut &[u8]) -> Option<(usize, bool)> {
    Some((u64::from_le_bytes(array(bytes)?) as usize, array(bytes)? == [1]))
}

/// Lines and the times of bars mostly rise in equal steps.
pub fn put_column(bytes: &mut Vec<u8>, values: &[i64]) {
    let [first, second] = [0, 1].map(|at| values.get(at).copied().unwrap_or(0));
    let (step, later) = (second.wrapping_sub(first), values.get(1..).unwrap_or_default());
    let is_regular = values.iter().zip(later).fold(true, |all, (a, b)| all & (b.wrapping_sub(*a) == step));
    put_heading(bytes, values.len(), is_regular);
    match is_regular {
        true => bytes.extend([first, step].map(i64::to_le_bytes).as_flattened()),
        false => put_integers(bytes, values),
    }
}

pub fn take_column(bytes: &mut &[u8]) -> Option<Vec<i64>> {
    let (length, is_regular) = take_heading(bytes)?;
    if !is_regular {
        return take_integers(bytes, length);
    }
    let (first, step) = (i64::from_le_bytes(array(bytes)?), i64::from_le_bytes(array(bytes)?));
    Some((0..length as i64).map(|at| first.wrapping_add(step.wrapping_mul(at))).collect())
}

/// The one value of a column that has no other.
pub fn only_byte(values: &[u8]) -> Option<u8> {
    values.first().copied().filter(|&first| values.iter().fold(0, |changes, value| changes | (value ^ first)) == 0)
}

pub fn put_bytes(bytes: &mut Vec<u8>, values: &[u8]) {
    let is_regular = values.first() == values.last() && only_byte(values).is_some();
    put_heading(bytes, values.len(), is_regular);
    bytes.extend(if is_regular { &values[..1] } else { values });
}

pub fn take_bytes(bytes: &mut &[u8]) -> Option<Vec<u8>> {
    let (length, is_regular) = take_heading(bytes)?;
    Some(if is_regular { vec![array::<1>(bytes)?[0]; length] } else { bytes.split_off(..length)?.to_vec() })
}

pub fn put_numbering(bytes: &mut Vec<u8>, numbering: &Numbering) {
    bytes.push(matches!(numbering, Numbering::Run(_)).into());
    match numbering {
        Numbering::Run(run) => put_column(bytes, &[run.start, run.end]),
        Numbering::List(list) => put_column(bytes, list),
    }
}

pub fn take_numbering(bytes: &mut &[u8]) -> Option<Numbering> {
    let is_run = array(bytes)? == [1];
    let numbers = take_column(bytes)?;
    Some(if is_run { Numbering::Run(*numbers.first()?..*numbers.last()?) } else { Numbering::List(numbers) })
}
