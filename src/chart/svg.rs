//! Draws chart panels as one SVG.

use super::panel::{Panel, Point};
use crate::{
    model::Side,
    report::words::{printable, side_name},
};

const WIDTH: f64 = 960.0;
const PANEL_HEIGHT: f64 = 560.0;
const LEFT: f64 = 92.0;
const RIGHT: f64 = WIDTH - 28.0;
/// The top and the bottom of each plot within its panel.
const PRICE_PLOT: [f64; 2] = [100.0, 350.0];
const PROFIT_PLOT: [f64; 2] = [400.0, 520.0];

/// Blue and orange stay apart for readers who confuse red with green.
const STYLE: &str = "text{font:12px Helvetica,Arial,sans-serif;fill:#555}.title{font-size:17px;font-weight:bold;fill:#111}\
    .name{font-weight:bold;fill:#222}.grid{stroke:#e4e4e4}polyline{fill:none;stroke-linejoin:round}\
    .long{fill:#1764ab;stroke:#1764ab}.short{fill:#d9660b;stroke:#d9660b}rect.long,rect.short{opacity:.11;stroke:none}\
    circle{stroke-width:1.6}circle.exit{fill:#fff}";

/// Maps ticks and values onto one plot.
struct Plot {
    last_tick: f64,
    low: f64,
    high: f64,
    top: f64,
    bottom: f64,
}

impl Plot {
    fn new(panel: &Panel, values: impl Iterator<Item = f64> + Clone, [top, bottom]: [f64; 2]) -> Self {
        let (low, high) = (values.clone().reduce(f64::min).unwrap_or(0.0), values.reduce(f64::max).unwrap_or(0.0));
        let margin = if high > low { (high - low) * 0.05 } else { low.abs().max(1.0) * 0.01 };
        let low = if low == 0.0 { low } else { low - margin };
        Self { last_tick: (panel.tick_count as f64 - 1.0).max(1.0), low, high: high + margin, top, bottom }
    }

    fn x(&self, tick: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * tick / self.last_tick
    }

    fn y(&self, value: f64) -> f64 {
        self.bottom - (self.bottom - self.top) * (value - self.low) / (self.high - self.low)
    }

    fn points(&self, points: &[Point]) -> String {
        points.iter().map(|&(tick, value)| format!("{:.1},{:.1} ", self.x(tick), self.y(value))).collect()
    }

    /// Its name, and lines at round values about 45 pixels apart.
    fn frame(&self, name: &str) -> String {
        let rough = (self.high - self.low) * 36.0 / (self.bottom - self.top);
        let power = 10_f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power).into_iter().find(|&step| step >= rough).unwrap_or(power);
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let values = (0..12)
            .map(|count| ((self.low / step).ceil() + f64::from(count)) * step)
            .filter(|&value| value <= self.high);
        let lines = values.map(|value| {
            let (y, plain) = (self.y(value), format!("{:.decimals$}", value + 0.0));
            let label = if plain.len() > 12 { format!("{value:.4e}") } else { plain };
            format!(
                r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>{}"#,
                text(LEFT - 8.0, y + 4.0, r#"text-anchor="end""#, &label)
            )
        });
        lines.chain([text(LEFT, self.top - 10.0, r#"class="name""#, name)]).collect()
    }
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = printable(content).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{content}</text>\n")
}

fn marker(x: f64, y: f64, class: &str) -> String {
    format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="3.6"/>"#)
}

fn draw_panel(panel: &Panel) -> String {
    let trades = || panel.trades.iter().map(|(_, trade)| trade);
    let fills = trades().flat_map(|trade| [trade.entry, trade.exit]).map(|end| end.price.to_double());
    let prices = Plot::new(panel, panel.prices.iter().map(|point| point.1).chain(fills), PRICE_PLOT);
    let profits = Plot::new(panel, panel.profits.iter().map(|point| point.1), PROFIT_PLOT);
    let mut svg = text(LEFT, 34.0, r#"class="title""#, &panel.title) + &text(LEFT, 55.0, "", &panel.subtitle);
    svg += &(prices.frame("Price") + &profits.frame(panel.profit_name));
    let mut markers = String::new();
    for trade in trades() {
        let class = side_name(trade.side);
        let [(x, entry_y), (exit_x, exit_y)] =
            [trade.entry, trade.exit].map(|end| (prices.x(end.index as f64), prices.y(end.price.to_double())));
        let (top, width, height) = (prices.top, (exit_x - x).max(1.0), prices.bottom - prices.top);
        svg += &format!(r#"<rect class="{class}" x="{x:.1}" y="{top}" width="{width:.1}" height="{height}"/>"#);
        markers = marker(exit_x, exit_y, &format!("{class} exit")) + &markers + &marker(x, entry_y, class);
    }
    svg += &format!(
        "\n<polyline stroke=\"#333\" stroke-width=\"1.1\" points=\"{}\"/>\n{markers}\n",
        prices.points(&panel.prices)
    );
    let (curve, floor) =
        (profits.points(&panel.profits), profits.points(&[(panel.profits[panel.profits.len() - 1].0, 0.0)]));
    svg += &format!("<polygon fill=\"#2b7a4b\" opacity=\".12\" points=\"{curve}{floor}\"/>\n");
    svg += &format!("<polyline stroke=\"#2b7a4b\" stroke-width=\"1.8\" points=\"{curve}\"/>\n");
    for (at, (tick, label)) in panel.time_labels.iter().enumerate() {
        let anchor = if at == 0 {
            "start"
        } else if at + 1 == panel.time_labels.len() {
            "end"
        } else {
            "middle"
        };
        svg += &format!("<path stroke=\"#999\" d=\"M{:.1} {}v5\"/>", profits.x(*tick), profits.bottom);
        svg += &text(profits.x(*tick), profits.bottom + 20.0, &format!(r#"text-anchor="{anchor}""#), label);
    }
    let sides = [Side::Short, Side::Long].into_iter().filter(|&side| trades().any(|trade| trade.side == side));
    for (at, (side, end)) in sides.flat_map(|side| ["exit", "entry"].map(|end| (side_name(side), end))).enumerate() {
        let (x, y, name) = (RIGHT - 66.0 - 92.0 * at as f64, prices.top - 14.0, format!("{side} {end}"));
        svg += &(marker(x, y, &name) + &text(x + 9.0, y + 4.0, "", &name));
    }
    svg
}

pub fn draw(panels: &[Panel]) -> String {
    let height = PANEL_HEIGHT * panels.len() as f64;
    let placed = |(at, panel)| {
        format!("<g transform=\"translate(0 {})\">\n{}</g>\n", PANEL_HEIGHT * at as f64, draw_panel(panel))
    };
    let body: String = panels.iter().enumerate().map(placed).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\">\n\
         <style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}
