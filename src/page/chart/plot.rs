//! One rectangle of a chart, with its scale of values.

use super::{
    axis::{Folded, round_step},
    panel::Point,
};
use crate::model::words::printable;

pub const WIDTH: f64 = 960.0;
pub const LEFT: f64 = 92.0;
pub const RIGHT: f64 = WIDTH - 28.0;

pub fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = printable(content).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{content}</text>\n")
}

pub struct Plot<'a> {
    axis: &'a Folded<'a>,
    is_log: bool,
    low: f64,
    high: f64,
    pub top: f64,
    pub bottom: f64,
}

impl<'a> Plot<'a> {
    /// On a log scale, `values` are above 0.
    pub fn new(axis: &'a Folded<'a>, values: impl Iterator<Item = f64>, is_log: bool, [top, bottom]: [f64; 2]) -> Self {
        let scaled = values.map(|value| if is_log { value.ln() } else { value }).map(|value| (value, value));
        let (low, high) = scaled.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let margin = if high > low { (high - low) * 0.05 } else { low.abs().max(1.0) * 0.01 };
        Self {
            axis,
            is_log,
            low: if low == 0.0 && !is_log { low } else { low - margin },
            high: high + margin,
            top,
            bottom,
        }
    }

    pub fn place(&self, (across, value): Point) -> (f64, f64) {
        (LEFT + (RIGHT - LEFT) * self.axis.share(across), self.y(value))
    }

    pub fn y(&self, value: f64) -> f64 {
        let scaled = if self.is_log { value.ln() } else { value };
        self.bottom - (self.bottom - self.top) * (scaled - self.low) / (self.high - self.low)
    }

    /// For a polyline. Of the points within one pixel across, only the highest and the lowest are kept.
    pub fn points(&self, points: impl Iterator<Item = Point>) -> String {
        let placed: Vec<_> = points.map(|point| self.place(point)).collect();
        let extremes = placed.chunk_by(|a, b| a.0 as u32 == b.0 as u32).flat_map(|pixel| {
            let by_height = |a: &usize, b: &usize| pixel[*a].1.total_cmp(&pixel[*b].1);
            let ends = [(0..pixel.len()).min_by(by_height), (0..pixel.len()).max_by(by_height)];
            (0..pixel.len()).filter(move |&at| ends.contains(&Some(at))).map(|at| pixel[at])
        });
        extremes.map(|(x, y)| format!("{x:.1},{y:.1} ")).collect()
    }

    /// Draws the plot's title, and labelled grid lines at round values.
    pub fn frame(&self, name: &str) -> String {
        let (mut svg, mut last_y) = (text(LEFT, self.top - 10.0, r#"class="name""#, name), f64::INFINITY);
        for (value, step) in self.round_values() {
            let (y, decimals) = (self.y(value), (-step.log10().floor()).max(0.0) as usize);
            if (self.top..=self.bottom + 0.01).contains(&y) && last_y - y > 18.0 {
                let plain = format!("{:.decimals$}", value + 0.0);
                let label = if plain.len() > 12 { format!("{value:.4e}") } else { plain };
                svg += &format!(r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#);
                svg += &text(LEFT - 8.0, y + 4.0, r#"text-anchor="end""#, &label);
                last_y = y;
            }
        }
        svg
    }

    /// Rising, each with the step that it is a multiple of.
    fn round_values(&self) -> Vec<(f64, f64)> {
        let [low, high] = [self.low, self.high].map(|end| if self.is_log { end.exp() } else { end });
        if self.is_log && high > 8.0 * low {
            let factors: &[f64] = if high > 1e4 * low { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let powers = (low.log10().floor() as i32..=high.log10() as i32).map(|power| 10_f64.powi(power));
            return powers.flat_map(|power| factors.iter().map(move |factor| (factor * power, power))).collect();
        }
        let step = round_step((high - low) * 30.0 / (self.bottom - self.top));
        (0..12).map(|count| (((low / step).ceil() + f64::from(count)) * step, step)).collect()
    }
}
