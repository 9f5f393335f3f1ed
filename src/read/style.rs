//! Decides the decimal mark for a whole column of prices.

use anyhow::bail;

use super::{
    cells::number::{Evidence, Mark},
    notes::Note,
};

/// The first cell that gives some evidence.
#[derive(Clone)]
pub struct Witness {
    pub evidence: Evidence,
    pub line: u64,
    /// In quotes.
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Style {
    /// From `--decimal`.
    given: Option<Mark>,
    /// What the other columns use, or a format whose numbers are typed.
    hint: Option<Mark>,
    /// Semicolons separate the fields, as they do where the comma is the decimal mark.
    distrusts_points: bool,
    /// By mark: the line and the text of the first cell that needs it, and of the first that may have it.
    only: [Option<(u64, String)>; 2],
    unsure: [Option<(u64, String)>; 2],
    may_be_32nds: Option<(u64, String)>,
    has_grouped: bool,
}

impl Style {
    pub fn new(given: Option<Mark>, hint: Option<Mark>, distrusts_points: bool) -> Self {
        Self { given, hint, distrusts_points, ..Self::default() }
    }

    /// Refuses a cell that contradicts the flag or an earlier cell.
    pub fn observe(&mut self, Witness { evidence, line, text }: Witness) -> anyhow::Result<()> {
        let first = match evidence {
            Evidence::Neither => return Ok(()),
            Evidence::MayBe32nds => &mut self.may_be_32nds,
            Evidence::Grouped => {
                self.has_grouped = true;
                return Ok(());
            }
            Evidence::Unsure(mark) => &mut self.unsure[mark as usize],
            Evidence::Only(mark) => {
                let fault = format!("line {line}: {text} needs a decimal {}", name(mark));
                if self.given.is_some_and(|given| given != mark) {
                    bail!("{fault}, but --decimal says otherwise");
                }
                if let Some((other_line, other)) = &self.only[1 - mark as usize] {
                    bail!("{fault}, but {other} on line {other_line} does not; write the column in one style");
                }
                &mut self.only[mark as usize]
            }
        };
        first.get_or_insert((line, text));
        Ok(())
    }

    /// Refuses apostrophes that nothing shows to be marks of thousands. A price in 32nds has no decimals.
    pub fn check_apostrophes(&self) -> anyhow::Result<()> {
        let is_shown = self.given.is_some() || self.has_grouped || self.only.iter().any(Option::is_some);
        match self.may_be_32nds.as_ref().filter(|_| !is_shown) {
            Some((line, text)) => bail!(
                "line {line}: {text} may be a price in 32nds, which must first be converted to decimals; if its apostrophe marks thousands, add --decimal point"
            ),
            None => Ok(()),
        }
    }

    /// Decides now, at `line`, and holds later cells to it.
    pub fn commit(&mut self, notes: &mut Vec<Note>, line: u64) -> anyhow::Result<Mark> {
        let mark = self.decide(notes)?;
        self.only[mark as usize].get_or_insert_with(|| (line, "the price as it was read".into()));
        Ok(mark)
    }

    /// The mark, on the evidence so far.
    pub fn decide(&self, notes: &mut Vec<Note>) -> anyhow::Result<Mark> {
        self.check_apostrophes()?;
        let proven = [Mark::Point, Mark::Comma].into_iter().find(|&mark| self.only[mark as usize].is_some());
        if let Some(mark) = self.given.or(proven).or(self.hint) {
            return Ok(mark);
        }
        match &self.unsure {
            [_, Some((line, text))] => bail!("line {line}: {}", either_way(text)),
            [Some((line, text)), _] if self.distrusts_points => bail!("line {line}: {}", either_way(text)),
            [Some((_, text)), _] => notes.push(Note::Remark(format!(
                "{text} is read with a decimal point; if it marks thousands, add --decimal comma"
            ))),
            [None, None] => {}
        }
        Ok(Mark::Point)
    }
}

fn either_way(text: &str) -> String {
    format!(
        "{text} is ambiguous, since its mark may set off decimals or thousands; say which with --decimal point or --decimal comma"
    )
}

fn name(mark: Mark) -> &'static str {
    if mark == Mark::Point { "point" } else { "comma" }
}
