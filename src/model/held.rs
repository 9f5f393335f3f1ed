//! What the caller really held, which the best must be allowed too if the two are to be compared.

use super::{
    decimal::Decimal,
    quantity::{self, Units},
    rules::{Direction, Rules, Terms},
};

/// The size and the sides that the caller held. As rules, they make the best comparable with the caller's own result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Held {
    /// The most that was held, long or short, after any fill.
    pub max_position: Decimal,
    /// The sides that were held.
    pub direction: Direction,
}

impl Held {
    /// Whether `terms` fall back on a default, one unit or long only, that is not what was held.
    pub(crate) fn is_unlike(&self, terms: &Terms) -> bool {
        (terms.max_position.is_none() && self.max_position != 1.into())
            || (terms.direction.is_none() && self.direction != Direction::Long)
    }
}

/// Follows a position from fill to fill.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Holding {
    pub position: Units,
    pub least: Units,
    pub most: Units,
}

impl Holding {
    #[inline]
    pub fn move_to(&mut self, position: Units) {
        *self = Self { position, least: self.least.min(position), most: self.most.max(position) };
    }

    /// Whether it has gone against the direction of `rules`, and whether beyond their size.
    pub fn breaks(&self, rules: &Rules) -> [bool; 2] {
        let direction = match rules.terms().sides() {
            Direction::Long => self.least < 0,
            Direction::Short => self.most > 0,
            Direction::Both => false,
        };
        [direction, self.most.max(-self.least) > rules.position_units()]
    }

    /// `None` while nothing has been held.
    pub fn held(&self) -> Option<Held> {
        let direction = match (self.least, self.most) {
            (0, 0) => return None,
            (0, _) => Direction::Long,
            (_, 0) => Direction::Short,
            _ => Direction::Both,
        };
        Some(Held { max_position: quantity::from_units(self.most.max(-self.least)), direction })
    }
}
