//! Stored records with a right checksum and any content, so that the decoders behind it are reached.

#![no_main]

use profit_service::internals::fuzzing::{decode_block, decode_rules, decode_totals, encode_block, place, seal};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let _ = decode_rules("name", &seal(b"name", body.into()));
    let record = seal(&place(1, 5), body.into());
    let _ = decode_totals(1, 5, &record);
    if let Some(contents) = decode_block(1, 5, &record) {
        let again = decode_block(1, 5, &encode_block(1, 5, &contents));
        // Compared as text, since NaN differs from itself.
        assert_eq!(format!("{again:?}"), format!("{:?}", Some(contents)));
    }
});
