//! `profit.v1.Ticks`, with packed columns copied in bulk. prost's own code takes a value at a time.

use bytes::{Buf, BufMut};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType, double, sfixed64},
};

use super::{
    packed::{PackedFills, PackedIntegers},
    pb,
};
use crate::model::{Decimal, Error, Field, Fill, Prices, Quotes, Ticks, Trust, mistaken_unit};

/// The columns as they were sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WireTicks {
    /// Fields 1 to 3: prices, bids, asks.
    doubles: [Vec<f64>; 3],
    /// Fields 4 to 7: the same in grid units, then times.
    fixed: [Vec<i64>; 4],
    positions: PackedIntegers,
    fills: PackedFills,
    /// Fields 10 and 11.
    sizes: [Vec<f64>; 2],
    times_are_certain: Option<bool>,
}

const POSITIONS_TAG: u32 = 8;
const FILLS_TAG: u32 = 9;
const CERTAINTY_TAG: u32 = 12;

/// Batches are joined up to this many ticks, past which the cost of a batch is small beside that of its ticks.
const JOINED_TICKS: usize = 256;

impl WireTicks {
    fn lengths(&self) -> [usize; 10] {
        let ([a, b, c], [d, e, f, g]) = (&self.doubles, &self.fixed);
        [
            a.len(),
            b.len(),
            c.len(),
            d.len(),
            e.len(),
            f.len(),
            g.len(),
            self.positions.len(),
            self.sizes[0].len(),
            self.sizes[1].len(),
        ]
    }

    /// The memory that making [`Ticks`] of it would add, if that is worth counting.
    pub fn bytes_to_unpack(&self) -> Option<usize> {
        Some(self.positions.len() * size_of::<i32>() + self.fills.len() * size_of::<Fill>())
            .filter(|&bytes| bytes > 1 << 16)
    }

    /// Whether it is worth joining with the next batch.
    pub fn is_small(&self) -> bool {
        self.lengths().into_iter().all(|length| length < JOINED_TICKS)
    }

    /// Adds `later` if it is small, has the same columns and no fills, and neither batch is ragged.
    #[inline]
    pub fn join(&mut self, later: &Self) -> bool {
        let (ours, theirs) = (self.lengths(), later.lengths());
        let [our_ticks, their_ticks] = [ours, theirs].map(|lengths| lengths.into_iter().fold(0, usize::max));
        let fits = |pair| pair == (0, 0) || pair == (our_ticks, their_ticks);
        if self.fills.len() + later.fills.len() > 0
            || self.times_are_certain != later.times_are_certain
            || !(1..JOINED_TICKS).contains(&their_ticks)
            || !ours.into_iter().zip(theirs).all(fits)
        {
            return false;
        }
        fn add<T: Copy>(column: &mut Vec<T>, later: &[T]) {
            later.iter().for_each(|&value| column.push(value));
        }
        self.doubles.iter_mut().zip(&later.doubles).for_each(|(column, later)| add(column, later));
        self.fixed.iter_mut().zip(&later.fixed).for_each(|(column, later)| add(column, later));
        self.sizes.iter_mut().zip(&later.sizes).for_each(|(column, later)| add(column, later));
        self.positions.append(&later.positions);
        true
    }
}

/// Takes a packed run of whole values that is in one piece. Anything else is left for prost.
#[inline]
fn take_packed<T>(wire_type: WireType, column: &mut Vec<T>, buf: &mut impl Buf, read: impl Fn([u8; 8]) -> T) -> bool {
    let mut rest = buf.chunk();
    let available = rest.len();
    let length = encoding::decode_varint(&mut rest).ok().filter(|_| wire_type == WireType::LengthDelimited);
    let body = length.and_then(|length| rest.get(..usize::try_from(length).ok()?));
    let Some((values, [])) = body.map(<[u8]>::as_chunks) else { return false };
    column.extend(values.iter().map(|&bytes| read(bytes)));
    buf.advance(available - rest.len() + 8 * values.len());
    true
}

fn put_packed<T: Copy>(tag: u32, column: &[T], buf: &mut impl BufMut, write: impl Fn(T) -> [u8; 8]) {
    if !column.is_empty() {
        encoding::encode_key(tag, WireType::LengthDelimited, buf);
        encoding::encode_varint(8 * column.len() as u64, buf);
        buf.put_slice(column.iter().map(|&value| write(value)).collect::<Vec<_>>().as_flattened());
    }
}

impl Message for WireTicks {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        (1..).zip(&self.doubles).for_each(|(tag, column)| put_packed(tag, column, buf, f64::to_le_bytes));
        (4..).zip(&self.fixed).for_each(|(tag, column)| put_packed(tag, column, buf, i64::to_le_bytes));
        self.positions.encode(POSITIONS_TAG, buf);
        self.fills.encode(FILLS_TAG, buf);
        (10..).zip(&self.sizes).for_each(|(tag, column)| put_packed(tag, column, buf, f64::to_le_bytes));
        if let Some(certain) = &self.times_are_certain {
            encoding::bool::encode(CERTAINTY_TAG, certain, buf);
        }
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match tag as usize {
            tag @ 1..=3 if take_packed(wire_type, &mut self.doubles[tag - 1], buf, f64::from_le_bytes) => Ok(()),
            tag @ 1..=3 => double::merge_repeated(wire_type, &mut self.doubles[tag - 1], buf, context),
            tag @ 4..=7 if take_packed(wire_type, &mut self.fixed[tag - 4], buf, i64::from_le_bytes) => Ok(()),
            tag @ 4..=7 => sfixed64::merge_repeated(wire_type, &mut self.fixed[tag - 4], buf, context),
            tag @ 10..=11 if take_packed(wire_type, &mut self.sizes[tag - 10], buf, f64::from_le_bytes) => Ok(()),
            tag @ 10..=11 => double::merge_repeated(wire_type, &mut self.sizes[tag - 10], buf, context),
            _ if tag == POSITIONS_TAG => self.positions.merge(wire_type, buf, context),
            _ if tag == FILLS_TAG => self.fills.merge(wire_type, buf, context),
            _ if tag == CERTAINTY_TAG => {
                encoding::bool::merge(wire_type, self.times_are_certain.get_or_insert_default(), buf, context)
            }
            _ => encoding::skip_field(wire_type, tag, buf, context),
        }
    }

    fn encoded_len(&self) -> usize {
        let doubles = (1..)
            .zip(&self.doubles)
            .chain((10..).zip(&self.sizes))
            .map(|(tag, column)| double::encoded_len_packed(tag, column));
        let fixed = (4..).zip(&self.fixed).map(|(tag, column)| sfixed64::encoded_len_packed(tag, column));
        doubles.chain(fixed).sum::<usize>()
            + self.positions.encoded_len(POSITIONS_TAG)
            + self.fills.encoded_len(FILLS_TAG)
            + usize::from(self.times_are_certain.is_some()) * encoding::bool::encoded_len(CERTAINTY_TAG, &true)
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl TryFrom<WireTicks> for Ticks<'static> {
    type Error = Error;

    #[inline]
    fn try_from(wire: WireTicks) -> Result<Self, Error> {
        let WireTicks {
            doubles: [prices, bids, asks],
            fixed: [fixed_prices, fixed_bids, fixed_asks, times],
            positions,
            fills,
            sizes: [bid_sizes, ask_sizes],
            times_are_certain,
        } = wire;
        let sent = [prices.len(), bids.len() + asks.len(), fixed_prices.len(), fixed_bids.len() + fixed_asks.len()];
        let ticks = match sent {
            [_, 0, 0, 0] => Self::prices(prices),
            [0, _, 0, 0] => Self::quotes(bids, asks),
            [0, 0, _, 0] => Self::fixed_prices(fixed_prices),
            [0, 0, 0, _] => Self::fixed_quotes(fixed_bids, fixed_asks),
            _ => {
                let names = ["prices", "bids with asks", "fixed_prices", "fixed_bids with fixed_asks"];
                let forms: Vec<_> =
                    names.into_iter().zip(sent).filter(|&(_, count)| count > 0).map(|(name, _)| name).collect();
                return Err(Error::invalid(
                    Field::Other("ticks"),
                    format!("this batch has {}; send one price form", forms.join(" and ")),
                ));
            }
        };
        let mut own = Vec::with_capacity(fills.len());
        for fill in fills.unpack() {
            own.push(Fill { time: None, settled_index: None, ..Fill::try_from(&fill)? });
        }
        let ticks = if times_are_certain == Some(true) { ticks.with_certain_times() } else { ticks };
        Ok(ticks.with_times(times).with_positions(positions.unpack()).with_sizes(bid_sizes, ask_sizes).with_fills(own))
    }
}

impl From<Ticks<'_>> for WireTicks {
    fn from(Ticks { prices, times, positions, sizes, fills: own, trust, .. }: Ticks<'_>) -> Self {
        fn columns<T: Copy>(Quotes { bids, asks }: Quotes<'_, T>) -> [Vec<T>; 3] {
            match asks {
                None => [bids.into(), Vec::new(), Vec::new()],
                Some(asks) => [Vec::new(), bids.into(), asks.into()],
            }
        }
        let (doubles, [prices, bids, asks]) = match prices {
            Prices::Doubles(quotes) => (columns(quotes), Default::default()),
            Prices::Fixed(quotes) => (Default::default(), columns(quotes)),
        };
        let mut fills = PackedFills::default();
        own.iter().for_each(|fill| fills.push(&fill.into()));
        // The field is sent only where it is needed, so that a batch is otherwise nothing but columns.
        let looks_wrong = times.first().is_some_and(|&time| mistaken_unit(time).is_some());
        Self {
            times_are_certain: (looks_wrong && trust >= Trust::Times).then_some(true),
            doubles,
            fixed: [prices, bids, asks, times.into()],
            positions: (*positions).into(),
            fills,
            sizes: sizes.map(Vec::from),
        }
    }
}

/// The last time in a response of `ReadTicks`, and what the caller holds after it.
pub fn time_and_position_after(response: pb::ReadTicksResponse) -> Result<(Option<i64>, Decimal), Error> {
    let ticks = Ticks::try_from(response.ticks.unwrap_or_default())?;
    ticks.check_shape(response.offset)?;
    Ok((ticks.times.last().copied(), ticks.position_after(response.opening_position.parse().unwrap_or_default())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[allow(dead_code)]
    mod stock {
        tonic::include_proto!("profit.v1");
    }

    /// Packed, unpacked, repeated, unknown, ragged and cut-off fields, in any order.
    fn some_message(random: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = Vec::new();
        for _ in 0..random.usize(0..6) {
            let packed = random.u8(..4) > 0;
            let length = if packed { 8 * random.usize(0..20) + usize::from(random.u8(..20) == 0) } else { 8 };
            let wire_type = if packed { WireType::LengthDelimited } else { WireType::SixtyFourBit };
            encoding::encode_key(random.u32(1..=13), wire_type, &mut bytes);
            if packed {
                encoding::encode_varint(length as u64, &mut bytes);
            }
            bytes.extend((0..length).map(|_| random.u8(..140)));
        }
        bytes.truncate(bytes.len().saturating_sub(usize::from(random.u8(..20) == 0)));
        bytes
    }

    #[test]
    fn decodes_and_encodes_exactly_as_generated_code_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..3000 {
            let bytes = some_message(&mut random);
            let expected = stock::Ticks::decode(&*bytes).ok().map(|ticks| (ticks.encode_to_vec(), ticks.encoded_len()));
            let (front, back) = bytes.split_at(random.usize(0..=bytes.len()));
            for decoded in [WireTicks::decode(&*bytes), WireTicks::decode(front.chain(back))] {
                assert_eq!(decoded.ok().map(|ticks| (ticks.encode_to_vec(), ticks.encoded_len())), expected);
            }
            accepted += usize::from(expected.is_some());
        }
        assert!((1200..2900).contains(&accepted), "{accepted} messages were well formed");
    }
}
