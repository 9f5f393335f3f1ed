//! Decides the decimal mark for a whole column of prices.

use anyhow::bail;

use super::{
    Notes,
    number::{Evidence, Mark},
    quoted,
};

/// The first cell of a kind: its line, and its text in quotes.
type Witness = Option<(u64, String)>;

#[derive(Default)]
pub struct Style {
    /// From `--decimal`.
    given: Option<Mark>,
    /// What the other columns use, or a format whose numbers are typed.
    hint: Option<Mark>,
    /// Semicolons separate the fields, as they do where the comma is the decimal mark.
    distrusts_points: bool,
    /// By mark.
    only: [Witness; 2],
    unsure: [Witness; 2],
}

impl Style {
    pub fn new(given: Option<Mark>, hint: Option<Mark>, distrusts_points: bool) -> Self {
        Self { given, hint, distrusts_points, ..Self::default() }
    }

    /// Refuses a cell that contradicts the flag or an earlier cell.
    #[inline(always)]
    pub fn observe<'a>(&mut self, evidence: Evidence, line: u64, cell: impl Fn() -> &'a [u8]) -> anyhow::Result<()> {
        match evidence {
            Evidence::Only(mark) if self.only[mark as usize].is_none() => return self.first_proof(mark, line, cell()),
            Evidence::Unsure(mark) => drop(self.unsure[mark as usize].get_or_insert_with(|| (line, quoted(cell())))),
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn first_proof(&mut self, mark: Mark, line: u64, cell: &[u8]) -> anyhow::Result<()> {
        let (text, name) = (quoted(cell), name(mark));
        if self.given.is_some_and(|given| given != mark) {
            bail!("{text} needs a decimal {name}, but --decimal says otherwise");
        }
        if let Some((other_line, other)) = &self.only[1 - mark as usize] {
            bail!(
                "{text} needs a decimal {name}, but {other} on line {other_line} does not; write the column in one style"
            );
        }
        self.only[mark as usize] = Some((line, text));
        Ok(())
    }

    /// Decides now, at `line`, and holds later cells to it.
    pub fn commit(&mut self, notes: &mut Notes, line: u64) -> anyhow::Result<Mark> {
        let mark = self.decide(notes)?;
        self.only[mark as usize].get_or_insert_with(|| (line, "the price as it was read".into()));
        Ok(mark)
    }

    /// The mark, on the evidence so far.
    pub fn decide(&self, notes: &mut Notes) -> anyhow::Result<Mark> {
        let proven = [Mark::Point, Mark::Comma].into_iter().find(|&mark| self.only[mark as usize].is_some());
        if let Some(mark) = self.given.or(proven).or(self.hint) {
            return Ok(mark);
        }
        match &self.unsure {
            [_, Some((line, text))] => bail!("line {line}: {}", either_way(text)),
            [Some((line, text)), _] if self.distrusts_points => bail!("line {line}: {}", either_way(text)),
            [Some((_, text)), _] => {
                notes.push(format!("{text} is read with a decimal point; if it marks thousands, add --decimal comma"))
            }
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
