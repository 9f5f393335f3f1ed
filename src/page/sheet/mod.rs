//! A review as one HTML page that needs nothing else: the verdict first, then the pictures, then the detail.
//!
//! `maud` escapes whatever is put into a template, so symbols and names stay text. The page has no script.

mod curves;
mod figures;
mod tables;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    numbers::count,
    panel::{Panel, point_of},
    verdict,
};
use crate::{
    driver::PART_TICKS,
    engine::Supervisor,
    model::{
        Error, Include,
        words::{describe, printable},
    },
    review::{Account, Inquiry, Review, worst_fall},
};

/// Of more symbols than this, only those with the largest results get a chart of their price.
const MAX_PRICE_CHARTS: usize = 24;
const MAX_NAME_CHARS: usize = 60;
/// It also tells an earlier report from a file of the user's own.
const GENERATOR: &str = "profit review";

pub struct Sheet<'a> {
    /// These three have an entry for each symbol, and there is at least one.
    pub names: &'a [Option<String>],
    pub accounts: &'a [Account],
    pub reviews: &'a [Review],
    /// That of the portfolio, or of the only symbol.
    pub whole: &'a Review,
    /// Whether some symbols have fills but no prices, and so are missing.
    pub is_partial: bool,
    pub inquiry: &'a Inquiry,
    pub capital: Option<f64>,
    /// An IANA name. Empty is UTC.
    pub time_zone: &'a str,
}

/// Whether `start` is the start of a page that [`Sheet::document`] made.
pub fn is_ours(start: &str) -> bool {
    start.starts_with(DOCTYPE.0) && start.contains(&format!("<meta name=\"generator\" content=\"{GENERATOR}\">"))
}

impl Sheet<'_> {
    pub fn document(&self, supervisor: &mut dyn Supervisor) -> Result<String, Error> {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="generator" content=(GENERATOR);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                    // Without an icon of its own, a browser would ask the server for one.
                    link rel="icon" href="data:,";
                    title { (self.title()) }
                }
                body style="margin:0" { (self.content(supervisor)?) }
            }
        };
        Ok(page.into_string() + "\n")
    }

    /// The same for a notebook. Its styles touch nothing outside it.
    pub fn fragment(&self, supervisor: &mut dyn Supervisor) -> Result<String, Error> {
        self.content(supervisor).map(Markup::into_string)
    }

    fn name(&self, at: usize) -> String {
        printable(self.names[at].as_deref().unwrap_or_default()).chars().take(MAX_NAME_CHARS).collect()
    }

    fn title(&self) -> String {
        match self.names {
            [None] => "Review of your trading".into(),
            [_] => format!("Review of your trading in {}", self.name(0)),
            all => format!("Review of your trading in {} symbols", count(all.len() as u64)),
        }
    }

    fn content(&self, supervisor: &mut dyn Supervisor) -> Result<Markup, Error> {
        let whole = self.whole;
        let fall = self.capital.map(|capital| worst_fall(self.accounts, capital, supervisor)).transpose()?;
        let curves = curves::Curves::of(self, supervisor)?;
        Ok(html! {
            style { (PreEscaped(include_str!("style.css"))) }
            div.profit-review { main {
                header {
                    p.subject { (self.title()) (tables::unbroken(&tables::span(self, &curves))) }
                    h1 { (verdict::headline(whole)) }
                    @for sentence in verdict::sentences(whole, self.capital) { p.verdict { (sentence) } }
                    @if !whole.broken_rules.is_empty() {
                        p.caution {
                            "Your trading broke " (whole.broken_rules.join(" and "))
                            ", which perfect play must keep, so that comparison is between unlike things."
                        }
                    }
                    @if self.is_partial { p.caution { "Some symbols have fills but no prices, and are left out." } }
                    dl {
                        @for (name, value, remark) in verdict::figures(whole, fall) {
                            div { dt { (name) } dd { (value) } dd.remark { (remark) } }
                        }
                    }
                }
                (figures::equity(&curves, self.capital))
                (tables::symbols(self))
                (self.prices(supervisor)?)
                (figures::what_ifs(&whole.what_ifs))
                (figures::worst_moments(self.reviews))
                (tables::months(self, supervisor)?)
                (tables::periods(self)?)
                (tables::round_trips(self))
                footer {
                    "The test of chance gives the gains and losses of up to 1,000 stretches of time random signs, "
                    "and counts how often that does as well. It knows only the trades that it was given. "
                    "It cannot see other variants that you tried, a backtest that looked ahead, or a market that changes."
                }
            } }
        })
    }

    fn prices(&self, supervisor: &mut dyn Supervisor) -> Result<Markup, Error> {
        let shown = self.largest(MAX_PRICE_CHARTS);
        Ok(html! {
            @for &at in &shown {
                @let panel = self.panel(&self.accounts[at], supervisor)?;
                section.price {
                    h2 { @if self.names.len() > 1 { (self.name(at)) ": price and trades" } @else { "Price and trades" } }
                    p { "Perfect play is " (describe(panel.rules.terms())) "." (panel.omissions()) }
                    (figures::price(&panel))
                }
            }
            @if shown.len() < self.names.len() {
                p { "Only the " (shown.len()) " symbols with the largest gains or losses have a chart." }
            }
        })
    }

    /// The symbols with the largest gains or losses, in their own order.
    fn largest(&self, most: usize) -> Vec<usize> {
        let size = |&at: &usize| self.reviews[at].achieved_profit.to_double().abs();
        let mut places = Vec::from_iter(0..self.reviews.len());
        places.sort_by(|a, b| size(b).total_cmp(&size(a)));
        places.truncate(most);
        places.sort_unstable();
        places
    }

    fn panel(&self, account: &Account, supervisor: &mut dyn Supervisor) -> Result<Panel, Error> {
        let length = account.tick_count();
        let mut panel = Panel::new(None, account.rules(), length, self.time_zone);
        for start in (0..length).step_by(PART_TICKS) {
            panel.add_ticks(&account.ticks(start..length.min(start + PART_TICKS)));
        }
        account.fills().for_each(|(fill, is_purchase)| panel.own_fills.add(point_of(fill), is_purchase));
        account.solve(&Include::default().with_trades(), supervisor, &mut |event| {
            panel.add_event(&event);
            Ok(())
        })?;
        Ok(panel)
    }
}
