//! Warns of a plan that sells and buys back within one crossed tick, which nobody is likely to manage.

use super::{
    interface::{Report, Subject},
    staged::Staged,
    stderr::warn,
};
use crate::{
    driver::Event,
    model::{Direction, Terms, words::symbol_prefix},
};

#[derive(Default)]
pub struct CrossedTickWarning {
    /// The symbol and the tick of the last fill. A tick's fills come together, even from a feed of many symbols.
    last_fill: Option<(Option<String>, u64)>,
    has_warned: bool,
}

impl CrossedTickWarning {
    /// Whether a plan under these terms can do that.
    pub fn is_possible(terms: &Terms) -> bool {
        terms.order_limit().is_some() && terms.sides() == Direction::Both
    }
}

impl Report for CrossedTickWarning {
    fn wants_trades(&self) -> bool {
        !self.has_warned
    }

    fn is_an_output(&self) -> bool {
        false
    }

    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        let (Event::Fill(fill), false) = (event, self.has_warned) else { return Ok(()) };
        let place = Some((subject.symbol.map(String::from), fill.index));
        if std::mem::replace(&mut self.last_fill, place.clone()) == place {
            let (prefix, time) = (symbol_prefix(subject.symbol), subject.readable_time(&fill.execution())?);
            warn(format!(
                "{prefix}the plan sells and buys back at once where the bid is above the ask, first at {time}; drop such rows if they are stale"
            ));
            self.has_warned = true;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        Ok(None)
    }
}
