//! Draws chart panels as one SVG.

use super::{
    axis::Folded,
    panel::{Marks, Panel, point_of},
    plot::{LEFT, Plot, RIGHT, Scale, WIDTH},
};
use crate::model::{
    Objective, Side,
    words::{describe, headline, printable, profit_name, side_name},
};

/// The top and the bottom of each plot, and the end of the panel, below the titles.
const PRICE_PLOT: [f64; 2] = [44.0, 294.0];
const PROFIT_PLOT: [f64; 2] = [344.0, 474.0];
const BODY_HEIGHT: f64 = 520.0;

/// Blue and orange stay apart for readers who confuse red with green.
const STYLE: &str = "text{font:12px Helvetica,Arial,sans-serif;fill:#555}.title{font-size:17px;font-weight:bold;fill:#111}\
    .name{font-weight:bold;fill:#222}.grid{stroke:#e4e4e4}polyline{fill:none;stroke-linejoin:round}\
    .long{fill:#1764ab;stroke:#1764ab}.short{fill:#d9660b;stroke:#d9660b}rect.long,rect.short{opacity:.11;stroke:none}\
    circle{stroke-width:1.6}circle.exit{fill:#fff}.best{stroke:#2b7a4b;stroke-width:1.8}.own{stroke:#8a2fa8;stroke-width:1.8}\
    path.own{fill:#8a2fa8;stroke-width:1}path.sale{fill:#fff}";

pub(super) fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = maud::html! { (printable(content)) }.into_string();
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{content}</text>\n")
}

/// Draws a plot's title, and labelled grid lines at round values.
pub(super) fn frame(scale: &Scale, name: &str) -> String {
    let mut svg = text(LEFT, scale.top - 10.0, r#"class="name""#, name);
    for (y, label) in scale.grid() {
        svg += &format!(r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#);
        svg += &text(LEFT - 8.0, y + 4.0, r#"text-anchor="end""#, &label);
    }
    svg
}

/// A generous guess, since the font is the viewer's.
pub(super) fn width(words: &str, font_size: f64) -> f64 {
    font_size * words.chars().map(|c| if c < '\u{1100}' { 0.6 } else { 1.05 }).sum::<f64>()
}

/// Writes `words` below `y` on as many lines as they need, and moves `y` past them.
pub(super) fn paragraph(words: &str, font_size: f64, attributes: &str, y: &mut f64) -> String {
    let (mut svg, mut rest) = (String::new(), words);
    while !rest.is_empty() {
        let overflow = rest.char_indices().map(|(at, _)| at).find(|&at| width(&rest[..at], font_size) > RIGHT - LEFT);
        let end = overflow
            .map_or(rest.len(), |at| rest[..at].rfind("; ").or(rest[..at].rfind(' ')).map_or(at, |end| end + 1));
        *y += 1.4 * font_size;
        svg += &text(LEFT, *y, attributes, &rest[..end]);
        rest = rest[end..].trim_start();
    }
    svg
}

fn circle((x, y): (f64, f64), class: &str) -> String {
    format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="3.6"/>"#)
}

/// Its tip is at the price: from below for a purchase, and from above for a sale.
fn arrow((x, y): (f64, f64), class: &str, is_purchase: bool) -> String {
    let (kind, height) = if is_purchase { ("purchase", 8) } else { ("sale", -8) };
    format!(r#"<path class="{class} {kind}" d="M{x:.1} {y:.1}l4 {height}h-8z"/>"#)
}

/// Also adds their key to the entries of the legend.
fn arrows(marks: &Marks, [class, whose]: [&str; 2], plot: &Plot<'_>, entries: &mut Vec<(String, String)>) -> String {
    if marks.count > 0 {
        entries.push((format!("{whose} buy"), arrow((0.0, -4.0), class, true)));
        entries.push((format!("{whose} sell"), arrow((0.0, 4.0), class, false)));
    }
    marks.kept.iter().map(|&(point, is_purchase)| arrow(plot.place(point), class, is_purchase)).collect()
}

/// Each entry is a name and its symbol, drawn around the origin. They end at the right edge, above `plot`.
fn legend(entries: Vec<(String, String)>, plot: &Plot<'_>) -> String {
    let (mut x, y) = (RIGHT, plot.scale.top - 14.0);
    let entry = |(name, symbol): (String, String)| {
        x -= width(&name, 12.0) + 18.0;
        format!("<g transform=\"translate({x:.1} {y})\">{symbol}</g>{}", text(x + 10.0, y + 4.0, "", &name))
    };
    entries.into_iter().rev().map(entry).collect()
}

fn draw_prices(panel: &Panel, axis: &Folded<'_>) -> String {
    let trades = || panel.trades.iter().map(|(_, trade)| trade);
    let is_log = panel.rules.terms().objective == Objective::LogReturn;
    let plot = Plot { axis, scale: Scale::new(panel.price_range(), is_log, PRICE_PLOT) };
    let (mut svg, mut markers) =
        (frame(&plot.scale, if is_log { "Price, on a log scale" } else { "Price" }), String::new());
    for trade in trades() {
        let (class, [entry, exit]) =
            (side_name(trade.side), [trade.entry, trade.exit].map(|end| plot.place(point_of(end))));
        let (x, top, width, height) =
            (entry.0, plot.scale.top, (exit.0 - entry.0).max(1.0), plot.scale.bottom - plot.scale.top);
        svg += &format!(r#"<rect class="{class}" x="{x:.1}" y="{top}" width="{width:.1}" height="{height}"/>"#);
        markers = circle(exit, &format!("{class} exit")) + &markers + &circle(entry, class);
    }
    svg += &format!(
        "\n<polyline stroke=\"#333\" stroke-width=\"1.1\" points=\"{}\"/>\n{markers}\n",
        plot.points(panel.prices.points())
    );
    let sides = [Side::Long, Side::Short].into_iter().filter(|&side| trades().any(|trade| trade.side == side));
    let names = sides.flat_map(|side| ["entry", "exit"].map(|end| format!("{} {end}", side_name(side))));
    let mut entries: Vec<_> = names.map(|name| (name.clone(), circle((0.0, 0.0), &name))).collect();
    svg += &arrows(&panel.best_fills, ["long", "best"], &plot, &mut entries);
    svg += &arrows(&panel.own_fills, ["own", "your"], &plot, &mut entries);
    svg + &legend(entries, &plot)
}

fn draw_profits(panel: &Panel, axis: &Folded<'_>) -> String {
    let values = panel.profits.iter().chain(&panel.achieved).map(|point| point.1).chain([0.0]);
    let plot = Plot { axis, scale: Scale::new(values, false, PROFIT_PLOT) };
    let mut svg = frame(&plot.scale, &format!("Running {}", profit_name(&panel.rules)));
    let (best, zero) = (plot.points(panel.profits.iter().copied()), plot.scale.y(0.0));
    let end = panel.profits.last().map_or(LEFT, |&last| plot.place(last).0);
    svg +=
        &format!("<polygon fill=\"#2b7a4b\" opacity=\".12\" points=\"{LEFT},{zero:.1} {best}{end:.1},{zero:.1}\"/>\n");
    let mut entries = Vec::new();
    for (curve, class, name) in [(&panel.profits, "best", "best"), (&panel.achieved, "own", "yours")] {
        if !curve.is_empty() {
            svg += &format!("<polyline class=\"{class}\" points=\"{}\"/>\n", plot.points(curve.iter().copied()));
            entries.push((name.into(), format!("<polyline class=\"{class}\" points=\"-7,0 6,0\"/>")));
        }
    }
    svg + &legend(entries, &plot)
}

fn draw_axis(panel: &Panel, axis: &Folded<'_>) -> String {
    let (mut svg, mut free_from, bottom) = (String::new(), 0.0, PROFIT_PLOT[1]);
    let labels = axis.labels();
    for (at, (share, name)) in labels.iter().enumerate() {
        let (x, half) = (LEFT + (RIGHT - LEFT) * share, width(name, 12.0) / 2.0);
        let middle = x.min(WIDTH - half);
        // The first label may be of a period that the series has only the end of. It then gives way to the second.
        let is_crowded = at == 0
            && labels
                .get(1)
                .is_some_and(|next| (RIGHT - LEFT) * (next.0 - share) < 2.0 * half + 8.0 && next.1.len() == name.len());
        if middle - half >= free_from && !is_crowded {
            svg += &format!("<path stroke=\"#999\" d=\"M{x:.1} {bottom}v5\"/>");
            svg += &text(middle, bottom + 20.0, r#"text-anchor="middle""#, name);
            free_from = middle + half + 8.0;
        }
    }
    if panel.axis.is_time {
        let zone = Some(&*panel.axis.time_zone).filter(|zone| !zone.is_empty()).unwrap_or("UTC");
        let caption = format!("{zone}{}", if axis.has_folds() { ", with closed hours folded away" } else { "" });
        svg += &text(RIGHT, bottom + 38.0, r#"text-anchor="end""#, &caption);
    }
    svg
}

pub fn draw(panels: &[Panel]) -> String {
    let (mut body, mut height) = (String::new(), 0.0);
    for panel in panels {
        height += 10.0;
        body += &paragraph(
            &headline(panel.symbol.as_deref(), &panel.rules, &panel.totals),
            17.0,
            r#"class="title""#,
            &mut height,
        );
        height += 4.0;
        body += &paragraph(
            &format!("Rules: {}.{}", describe(panel.rules.terms()), panel.omissions()),
            12.0,
            "",
            &mut height,
        );
        let axis = panel.axis.folded();
        let plots = draw_prices(panel, &axis) + &draw_profits(panel, &axis) + &draw_axis(panel, &axis);
        body += &format!("<g transform=\"translate(0 {height:.0})\">\n{plots}</g>\n");
        height += BODY_HEIGHT;
    }
    document(&body, height)
}

pub(super) fn document(body: &str, height: f64) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height:.0}\" viewBox=\"0 0 {WIDTH} {height:.0}\">\n\
         <style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

/// Whether `start` is the start of a chart that [`draw`] made, in this release or an earlier one.
pub fn is_ours(start: &str) -> bool {
    start.starts_with(&format!("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" "))
        && start.contains("</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n")
}
