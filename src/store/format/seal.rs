//! The checksum that ends every record.

/// Appends a CRC-32 of where the record belongs and of what it holds, so a misplaced one fails too.
pub fn seal(place: &[u8], mut body: Vec<u8>) -> Vec<u8> {
    body.extend(checksum(place, &body));
    body
}

pub fn unseal<'a>(place: &[u8], record: &'a [u8]) -> Option<&'a [u8]> {
    let (body, sum) = record.split_last_chunk()?;
    (checksum(place, body) == *sum).then_some(body)
}

fn checksum(place: &[u8], body: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(place);
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

/// The place of a record that belongs to a series at a tick, or to a book at a change or a version.
pub fn place(owner_id: i64, index: u64) -> [u8; 16] {
    (u128::from(index) << 64 | u128::from(owner_id.cast_unsigned())).to_le_bytes()
}
