//! The pictures of a review.
//!
//! They fit any width while their text keeps its size. So places across are percentages, and only the lines are drawn
//! in an inner picture that stretches.

use maud::{Markup, html};

use super::curves::Curves;
use crate::{
    page::{
        axis::Folded,
        numbers::{count, grouped, p_value, signed},
        panel::{Marks, Panel, point_of},
        plot::{LEFT, Plot, RIGHT, Scale},
        verdict,
    },
    review::{Review, WhatIf},
};

/// More dots than this only hide each other.
const MAX_DOTS: usize = 1500;
/// For a wide screen and for a narrow one: the class of its labels, and the least width of a plot in pixels.
const SCREENS: [(&str, f64); 2] = [("wide", 560.0), ("narrow", 230.0)];
const CHARACTER_WIDTH: f64 = 7.0;

fn across(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

fn down(y: f64) -> String {
    format!("{y:.1}")
}

/// Labels below a plot, each at its share of the width. Each screen shows those that it has room for.
fn labels_below(labels: &[(f64, String)], bottom: f64) -> Markup {
    let fitting = |width: f64| {
        let mut free_from = f64::MIN;
        labels.iter().filter(move |(share, name)| {
            let half = CHARACTER_WIDTH * name.len() as f64 / 2.0;
            let fits = share * width - half >= free_from && share * width + half <= width + 16.0;
            free_from = if fits { share * width + half + 10.0 } else { free_from };
            fits
        })
    };
    html! {
        @for (screen, width) in SCREENS {
            g class=(screen) {
                @for (share, name) in fitting(width) {
                    line.tick x1=(across(*share)) x2=(across(*share)) y1=(bottom) y2=(bottom + 4.0) {}
                    text.below x=(across(*share)) y=(bottom + 18.0) { (name) }
                }
            }
        }
    }
}

/// A plot with its grid and its labels. `about` is what a screen reader says of it.
fn frame(about: &str, scale: &Scale, unit: &str, labels: &[(f64, String)], content: &Markup) -> Markup {
    html! {
        div.plot {
            svg width="100%" height=(scale.bottom + 24.0) role="img" aria-label=(about) {
                @for (y, label) in scale.grid() {
                    line.grid.zero[label.parse() == Ok(0.0)] x1="0" x2="100%" y1=(down(y)) y2=(down(y)) {}
                    text.beside x="-6" y=(down(y + 4.0)) { (grouped(&label)) (unit) }
                }
                (labels_below(labels, scale.bottom))
                (content)
            }
        }
    }
}

fn stretched(scale: &Scale, lines: &Markup) -> Markup {
    let view = format!("{LEFT} 0 {} {}", RIGHT - LEFT, scale.bottom);
    html! { svg viewBox=(view) height=(scale.bottom) preserveAspectRatio="none" { (lines) } }
}

fn plot<'a>(axis: &'a Folded<'a>, values: impl Iterator<Item = f64>, height: f64) -> Plot<'a> {
    Plot { axis, scale: Scale::new(values, false, [0.0, height]) }
}

fn legend(entries: &[(&str, Markup)]) -> Markup {
    html! {
        p.legend {
            @for (name, symbol) in entries {
                span { svg width="22" height="12" viewBox="-11 -6 22 12" aria-hidden="true" { (symbol) } (name) }
            }
        }
    }
}

fn stroke(class: &str) -> Markup {
    html! { polyline class=(class) points="-11,0 11,0" {} }
}

pub fn equity(curves: &Curves, capital: Option<f64>) -> Markup {
    let axis = &curves.axis.folded();
    let labels = &axis.labels();
    let values = curves.own.points().chain(curves.benchmark.points()).map(|point| point.1);
    let gains = plot(axis, values.chain([0.0]), 220.0);
    let lines = html! {
        polyline.benchmark points=(gains.points(curves.benchmark.points())) {}
        polyline.own points=(gains.points(curves.own.points())) {}
    };
    let falls = plot(axis, curves.drawdown.points().map(|point| point.1).chain([0.0]), 110.0);
    let zero = down(falls.scale.y(0.0));
    let area = html! {
        polygon.fall points={ (LEFT) "," (zero) " " (falls.points(curves.drawdown.points())) (RIGHT) "," (zero) } {}
    };
    let unit = if capital.is_some() { "%" } else { "" };
    html! {
        section.equity {
            h2 { "Your result over time" }
            (legend(&[("you", stroke("own")), ("holding your average position", stroke("benchmark"))]))
            (frame("Your result beside that of holding", &gains.scale, "", labels, &stretched(&gains.scale, &lines)))
        }
        section.drawdown {
            h2 { "Drawdown" }
            p { "How far you were below your earlier high." }
            (frame("Your drawdown over time", &falls.scale, unit, labels, &stretched(&falls.scale, &area)))
        }
    }
}

/// Its tip is at the origin: from below for a purchase, and from above for a sale.
fn arrow(class: &str, is_purchase: bool, lift: f64) -> Markup {
    let height = if is_purchase { 8.0 } else { -8.0 };
    html! { path.(class).sale[!is_purchase] d=(format!("M0 {}l4 {height}h-8z", -lift * height)) {} }
}

pub fn price(panel: &Panel) -> Markup {
    let axis = &panel.axis.folded();
    let plot = plot(axis, panel.price_range(), 220.0);
    let lines = html! {
        @for (_, trade) in &panel.trades {
            @let [(x1, y1), (x2, y2)] = [trade.entry, trade.exit].map(|end| plot.place(point_of(end)));
            polyline.best points=(format!("{x1:.1},{y1:.1} {x2:.1},{y2:.1}")) {}
        }
        polyline.market points=(plot.points(panel.prices.points())) {}
    };
    let arrows = |marks: &Marks, class: &str| {
        html! {
            @for &((place, price), is_purchase) in &marks.kept {
                svg x=(across(axis.share(place))) y=(down(plot.scale.y(price))) { (arrow(class, is_purchase, 0.0)) }
            }
        }
    };
    let content = html! {
        (stretched(&plot.scale, &lines)) (arrows(&panel.best_fills, "perfect")) (arrows(&panel.own_fills, "fill"))
    };
    let mut entries = vec![("you bought", arrow("fill", true, 0.5)), ("you sold", arrow("fill", false, 0.5))];
    entries.extend((!panel.trades.is_empty()).then(|| ("a perfect trade", stroke("best"))));
    if panel.best_fills.count > 0 {
        entries.push(("perfect play bought", arrow("perfect", true, 0.5)));
        entries.push(("perfect play sold", arrow("perfect", false, 0.5)));
    }
    html! {
        (legend(&entries))
        (frame("The price with your fills and the best trades", &plot.scale, "", &axis.labels(), &content))
    }
}

pub fn what_ifs(what_ifs: &[WhatIf]) -> Markup {
    let reaches = what_ifs.iter().map(|what_if| what_if.evidence.excess.abs() + 2.0 * what_if.evidence.error);
    let reach = reaches.fold(f64::MIN_POSITIVE, f64::max);
    let x = |value: f64| across(0.5 + 0.48 * value / reach);
    html! {
        @if !what_ifs.is_empty() {
            section.what-ifs {
                h2 { "What if" }
                p {
                    "Each change is made to every round trip, at the same costs. A dot is its gain beyond what the "
                    "market's drift would have given, and the bar is two standard errors to each side. "
                    "With so many tried, a bar may clear zero by chance. The p-value allows for that."
                }
                table {
                    thead { tr { th { "Change" } th { "Gain" } th.bar { "Beyond drift" } th { "p" } } }
                    tbody {
                        @for WhatIf { kind, change, evidence, advised } in what_ifs {
                            @let [low, high] = [-2.0, 2.0].map(|errors| evidence.excess + errors * evidence.error);
                            tr.advised[*advised] {
                                td { (verdict::change(*kind)) @if *advised { " (advised)" } }
                                td { (signed(change.to_double())) }
                                td.bar {
                                    svg width="100%" height="20" role="img" aria-label={ (signed(low)) " to " (signed(high)) } {
                                        line.grid.zero x1="50%" x2="50%" y1="-5" y2="25" {}
                                        line.error x1=(x(low)) x2=(x(high)) y1="10" y2="10" {}
                                        circle cx=(x(evidence.excess)) cy="10" r="3.5" {}
                                    }
                                }
                                td { (p_value(evidence.p_value)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub fn worst_moments(reviews: &[Review]) -> Markup {
    let trips = reviews.iter().flat_map(|review| &review.round_trips);
    let all = Vec::from_iter(trips.map(|trip| (trip.most_adverse.to_double(), trip.profit.to_double())));
    let results = Scale::new(all.iter().map(|dot| dot.1).chain([0.0]), false, [0.0, 220.0]);
    // A scale runs upwards, so this one is turned on its side.
    let moments = Scale::new(all.iter().map(|dot| dot.0).chain([0.0]), false, [0.0, 220.0]);
    let share = |y: f64| 1.0 - y / moments.bottom;
    let labels = Vec::from_iter(moments.grid().into_iter().map(|(y, label)| (share(y), grouped(&label))));
    let step = all.len().div_ceil(MAX_DOTS).max(1);
    let dots = html! {
        @for &(worst, result) in all.iter().step_by(step) {
            circle.dot.loss[result < 0.0] cx=(across(share(moments.y(worst)))) cy=(down(results.y(result))) r="3" {}
        }
    };
    html! {
        section.worst-moments {
            h2 { "Worst moment against result" }
            p {
                "Each dot is a round trip. Its height is its result, and its place across is the least that closing it "
                "earlier would have made. A winner far to the left came back from a loss that a stop would have taken."
                @if step > 1 { " One in every " (count(step as u64)) " is shown." }
            }
            (frame("The result of each round trip against its worst moment", &results, "", &labels, &dots))
        }
    }
}
