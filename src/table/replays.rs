//! Finds the rows that a feed sends again after a reconnection.

use foldhash::HashMap;

/// How many rows back a repeat is looked for.
const WINDOW_ROWS: u64 = 10_000;

/// Hashes of a row that has an id.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    /// The same as `cells`, unless the id may name something else than the row.
    pub id: u64,
    pub cells: u64,
}

#[derive(Default)]
pub struct Replays {
    /// By id: the cells' hash and the row's number. The newer half comes first, and the older is dropped as a whole.
    seen: [HashMap<u64, (u64, u64)>; 2],
    /// Set once an id has come with two different rows, which shows that it names no row.
    are_ids_reused: bool,
}

impl Replays {
    /// Takes the row with this number, and says whether it repeats an earlier one.
    #[inline]
    pub fn is_replay(&mut self, Fingerprint { id, cells }: Fingerprint, row: u64) -> bool {
        let earlier = self.seen.iter().find_map(|seen| seen.get(&id)).filter(|earlier| row - earlier.1 <= WINDOW_ROWS);
        if let Some(&(earlier_cells, _)) = earlier {
            self.are_ids_reused |= earlier_cells != cells;
            if !self.are_ids_reused {
                return true;
            }
        }
        if self.seen[0].len() as u64 >= WINDOW_ROWS {
            self.seen.swap(0, 1);
            self.seen[0].clear();
        }
        self.seen[0].insert(id, (cells, row));
        false
    }

    /// Forgets the rows of a batch that was refused, since it may be sent again.
    pub fn forget_from(&mut self, row: u64) {
        self.seen.iter_mut().for_each(|seen| seen.retain(|_, earlier| earlier.1 < row));
    }
}
