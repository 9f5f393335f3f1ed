//! Labels in pieces, and back.

use super::pb;
use crate::model::Labels;

/// All columns of this many rows fit the transport's buffer, so little is left behind if nobody reads them.
const PIECE_ROWS: usize = 768;

/// At least one response, of which the last is `done`.
pub fn encode_pieces(labels: &Labels) -> impl Iterator<Item = pb::LabelTicksResponse> {
    let length = labels.positions.len();
    (0..length.max(1)).step_by(PIECE_ROWS).map(move |start| {
        let rows = start..length.min(start + PIECE_ROWS);
        let part = |column: &[f64]| column.get(rows.clone()).unwrap_or_default().to_vec();
        let piece = pb::Labels {
            first_index: start as u64,
            positions: part(&labels.positions),
            long_advantages: part(&labels.long_advantages),
            short_advantages: part(&labels.short_advantages),
            long_entry_advantages: part(&labels.long_entry_advantages),
            short_entry_advantages: part(&labels.short_entry_advantages),
            known_indices: labels.known_indices[rows.clone()].to_vec(),
            profits: part(&labels.profits),
            achieved_profits: part(&labels.achieved_profits),
        };
        pb::LabelTicksResponse { labels: Some(piece), done: rows.end == length }
    })
}

pub fn add_piece(labels: &mut Labels, piece: pb::Labels) {
    labels.positions.extend(piece.positions);
    labels.long_advantages.extend(piece.long_advantages);
    labels.short_advantages.extend(piece.short_advantages);
    labels.long_entry_advantages.extend(piece.long_entry_advantages);
    labels.short_entry_advantages.extend(piece.short_entry_advantages);
    labels.known_indices.extend(piece.known_indices);
    labels.profits.extend(piece.profits);
    labels.achieved_profits.extend(piece.achieved_profits);
}
