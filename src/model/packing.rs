//! Columns of numbers as bytes, for stored blocks and for the reader's temporary file. The stored format depends on them.

/// The first value, then each step from one value to the next in the fewest bytes that hold them all.
pub fn put_integers(body: &mut Vec<u8>, values: &[i64]) {
    fn put_steps<const WIDTH: usize>(body: &mut Vec<u8>, values: &[i64]) {
        body.push(WIDTH as u8);
        let start = body.len();
        body.resize(start + WIDTH * (values.len() - 1), 0);
        for ((slot, before), after) in body[start..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(values).zip(&values[1..])
        {
            slot.copy_from_slice(&after.wrapping_sub(*before).to_le_bytes()[..WIDTH]);
        }
    }
    body.extend(values[0].to_le_bytes());
    let steps = values.iter().zip(&values[1..]).map(|(before, after)| after.wrapping_sub(*before));
    match steps.fold(0, |bits, step| bits | (step ^ (step >> 63))) {
        ..0x80 => put_steps::<1>(body, values),
        0x80..0x8000 => put_steps::<2>(body, values),
        0x8000..0x8000_0000 => put_steps::<4>(body, values),
        _ => put_steps::<8>(body, values),
    }
}

pub fn take_integers(body: &mut &[u8], count: usize) -> Option<Vec<i64>> {
    let mut value = i64::from_le_bytes(array(body)?);
    let steps: Vec<i64> = match array(body)? {
        [1] => take(body, count - 1, |bytes| i8::from_le_bytes(bytes).into()),
        [2] => take(body, count - 1, |bytes| i16::from_le_bytes(bytes).into()),
        [4] => take(body, count - 1, |bytes| i32::from_le_bytes(bytes).into()),
        [8] => take(body, count - 1, i64::from_le_bytes),
        _ => None,
    }?;
    let advance = |step| {
        value = value.wrapping_add(step);
        value
    };
    Some(std::iter::once(0).chain(steps).map(advance).collect())
}

pub fn skip_integers(body: &mut &[u8], count: usize) -> Option<()> {
    let [.., width] = array::<9>(body)?;
    body.split_off(..usize::from(width) * (count - 1)).map(drop)
}

pub fn put<T: Copy, const WIDTH: usize>(body: &mut Vec<u8>, values: &[T], write: impl Fn(T) -> [u8; WIDTH]) {
    body.extend(values.iter().flat_map(|&value| write(value)));
}

pub fn take<T, const WIDTH: usize>(body: &mut &[u8], count: usize, read: impl Fn([u8; WIDTH]) -> T) -> Option<Vec<T>> {
    Some(body.split_off(..count * WIDTH)?.as_chunks().0.iter().map(|&bytes| read(bytes)).collect())
}

pub fn array<const WIDTH: usize>(body: &mut &[u8]) -> Option<[u8; WIDTH]> {
    body.split_off(..WIDTH)?.try_into().ok()
}
