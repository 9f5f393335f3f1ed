//! The words that say whether a fill is a purchase or a sale.

use super::solution::Side;

impl Side {
    /// The side of a fill as brokers and backtests write it: `Long` for a purchase and `Short` for a sale. Only the first
    /// word counts, so "Buy to cover" is a purchase.
    pub fn of_fill(words: &str) -> Option<Self> {
        match &*words.trim().split([' ', '_']).next()?.to_ascii_lowercase() {
            "buy" | "b" | "bot" | "bought" | "long" | "cover" | "1" | "+1" | "1.0" => Some(Self::Long),
            "sell" | "s" | "sld" | "sold" | "short" | "ss" | "-1" | "-1.0" => Some(Self::Short),
            _ => None,
        }
    }
}
