//! Decides the decimal mark for a whole column of prices.

use super::{
    Refusal, Result,
    cells::{
        kind::Kind,
        number::{self, Evidence, Mark},
    },
    input::Sample,
    layout::Column,
    refusal,
    refusal::Example,
    setting::DECIMAL,
};
use crate::model::{Wording, wording};

/// A number of three digits is nearer to 1,002 than to 1.002, and so it is for all below this.
const NEARER_AS_THOUSANDS: f64 = 30.0;

#[derive(Clone, Default)]
pub struct Style {
    given: Option<Mark>,
    /// What the other columns use, or a format whose numbers are typed.
    hint: Option<Mark>,
    /// Semicolons separate the fields, as they do where the comma is the decimal mark.
    distrusts_points: bool,
    /// By mark: the first cell that needs it, and the first that may have it.
    only: [Option<Example>; 2],
    unsure: [Option<Example>; 2],
    hundreds: Option<Example>,
    may_be_32nds: Option<Example>,
    has_grouped: bool,
    /// What a feed has had to take the mark for, without proof.
    assumed: Option<Mark>,
}

impl Style {
    /// For the columns `read`. Any column of numbers but the `times` may show the mark.
    pub fn new(given: Option<Mark>, sample: &Sample, columns: &[Column<'_>], read: &[usize], times: &[usize]) -> Self {
        let others = columns.iter().filter(|column| column.kind == Kind::Number && !times.contains(&column.index));
        let is_proven =
            |&mark: &Mark| others.clone().flat_map(Column::evidence).any(|evidence| evidence == Evidence::Only(mark));
        let are_typed = sample.separator.is_none()
            && read.iter().all(|&at| columns[at].values.iter().all(|cell| !cell.contains(&b',')));
        let hint = match are_typed {
            true => Some(Mark::Point),
            false => Vec::from_iter([Mark::Point, Mark::Comma].into_iter().filter(is_proven))
                .try_into()
                .ok()
                .map(|[only]: [_; 1]| only),
        };
        Self { given, hint, distrusts_points: sample.separator == Some(b';'), ..Self::default() }
    }

    /// Refuses a cell that contradicts the user or an earlier cell.
    pub fn observe(&mut self, evidence: Evidence, cell: Example) -> Result<()> {
        let first = match evidence {
            Evidence::Neither => return Ok(()),
            Evidence::Hundreds => &mut self.hundreds,
            Evidence::MayBe32nds => &mut self.may_be_32nds,
            Evidence::Grouped => {
                self.has_grouped = true;
                return Ok(());
            }
            Evidence::Unsure(mark) => &mut self.unsure[mark as usize],
            Evidence::Only(mark) => {
                let fault = format!("{} needs a decimal {}, but ", cell.text, mark.name());
                if self.given.is_some_and(|given| given != mark) {
                    return Err(refusal!(at cell.line; fault, DECIMAL, " says otherwise"));
                }
                if let Some(other) = &self.only[1 - mark as usize] {
                    return Err(
                        refusal!(at cell.line; fault, other.wording(), " does not; write the column in one style"),
                    );
                }
                if self.assumed.is_some_and(|assumed| assumed != mark) {
                    return Err(
                        refusal!(at cell.line; fault, "earlier prices were read otherwise; add ", DECIMAL.to(mark.name())),
                    );
                }
                &mut self.only[mark as usize]
            }
        };
        first.get_or_insert(cell);
        Ok(())
    }

    /// For a feed: decides on the evidence so far, and holds later cells to that.
    pub fn commit(&mut self, notes: &mut Vec<Wording>) -> Result<Mark> {
        let mut news = Vec::new();
        let mark = self.decide(&mut news)?;
        if self.unsure.iter().any(Option::is_some) && self.assumed.replace(mark).is_none() {
            notes.extend(news);
        }
        Ok(mark)
    }

    /// The mark, on the evidence so far.
    pub fn decide(&self, notes: &mut Vec<Wording>) -> Result<Mark> {
        let proven = [Mark::Point, Mark::Comma].into_iter().find(|&mark| self.only[mark as usize].is_some());
        // A price in 32nds has no decimals.
        if let Some(cell) = self.may_be_32nds.as_ref().filter(|_| self.given.or(proven).is_none() && !self.has_grouped)
        {
            let cause = format!("{} may be a price in 32nds, which must first be converted to decimals", cell.text);
            return Err(
                refusal!(at cell.line; cause, "; if its apostrophe marks thousands, add ", DECIMAL.to("point")),
            );
        }
        if let Some(mark) = self.given.or(proven).or(self.hint) {
            return Ok(mark);
        }
        match (&self.unsure, &self.hundreds) {
            ([_, Some(cell)], _) => Err(either_way(cell.line, &*cell.text)),
            ([Some(cell), _], _) if self.distrusts_points => Err(either_way(cell.line, &*cell.text)),
            ([Some(cell), _], Some(whole)) if is_nearer_as_thousands(cell) => {
                Err(either_way(cell.line.max(whole.line), format!("{} beside {}", cell.text, whole.text)))
            }
            ([Some(cell), _], _) => {
                notes.push(format!("numbers such as {} are read with a decimal point", cell.text).into());
                Ok(Mark::Point)
            }
            ([None, None], _) => Ok(Mark::Point),
        }
    }
}

fn is_nearer_as_thousands(cell: &Example) -> bool {
    let value = number::parse(cell.text.trim_matches('"').as_bytes());
    value.is_some_and(|number| number::approximately(number.value).abs() < NEARER_AS_THOUSANDS)
}

fn either_way(line: u64, subject: impl Into<Wording>) -> Refusal {
    let remedy = wording!["say which with ", DECIMAL.to("point"), " or ", DECIMAL.to("comma")];
    refusal!(at line; subject, " is ambiguous, since its mark may set off decimals or thousands; ", remedy)
}
