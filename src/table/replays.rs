//! Finds the rows that a feed sends again after a reconnection.

use std::collections::VecDeque;

use foldhash::HashMap;

/// How many rows back a repeat is looked for.
const WINDOW_ROWS: u64 = 10_000;

/// Hashes of a row that has an id.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    /// The same as `cells`, unless the id may name something else than the row.
    pub id: u64,
    pub cells: u64,
    /// The id itself, if it is a number.
    pub number: Option<i64>,
}

#[derive(Default)]
pub struct Replays {
    /// By id: the cells' hash and the row's number. The newer half comes first, and the older is dropped as a whole.
    seen: [HashMap<u64, (u64, u64)>; 2],
    /// Ids mostly count up, and a row whose id is the highest so far repeats nothing. Such rows wait here, with their
    /// numbers, until another kind of row has to be looked up.
    rising: VecDeque<(Fingerprint, u64)>,
    highest: Option<i64>,
    /// Set once an id has come with two different rows, which shows that it names no row.
    are_ids_reused: bool,
}

impl Replays {
    /// Takes the row with this number, and says whether it repeats an earlier one.
    #[inline]
    pub fn is_replay(&mut self, fingerprint: Fingerprint, row: u64) -> bool {
        if fingerprint.number > self.highest {
            self.highest = fingerprint.number;
            self.rising.push_back((fingerprint, row));
            if self.rising.len() as u64 > WINDOW_ROWS {
                self.rising.pop_front();
            }
            return false;
        }
        while let Some((earlier, its_row)) = self.rising.pop_front() {
            self.look_up(earlier, its_row);
        }
        self.look_up(fingerprint, row)
    }

    /// Notes a row, unless it repeats an earlier one.
    fn look_up(&mut self, Fingerprint { id, cells, .. }: Fingerprint, row: u64) -> bool {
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
        self.rising.retain(|earlier| earlier.1 < row);
        self.seen.iter_mut().for_each(|seen| seen.retain(|_, earlier| earlier.1 < row));
    }
}
