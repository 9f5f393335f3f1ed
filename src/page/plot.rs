//! One rectangle of a chart, with its scale of values.

use super::{
    axis::{Folded, round_step},
    panel::Point,
};

/// The units across in which lines are drawn.
pub const WIDTH: f64 = 960.0;
pub const LEFT: f64 = 92.0;
pub const RIGHT: f64 = WIDTH - 28.0;

/// Places values between two heights.
pub struct Scale {
    is_log: bool,
    low: f64,
    high: f64,
    pub top: f64,
    pub bottom: f64,
}

pub struct Plot<'a> {
    pub axis: &'a Folded<'a>,
    pub scale: Scale,
}

impl Plot<'_> {
    pub fn place(&self, (across, value): Point) -> (f64, f64) {
        (LEFT + (RIGHT - LEFT) * self.axis.share(across), self.scale.y(value))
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
}

impl Scale {
    /// On a log scale, `values` are above 0.
    pub fn new(values: impl Iterator<Item = f64>, is_log: bool, [top, bottom]: [f64; 2]) -> Self {
        let scaled = values.map(|value| if is_log { value.ln() } else { value }).map(|value| (value, value));
        let (low, high) = scaled.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let margin = if high > low { (high - low) * 0.05 } else { low.abs().max(1.0) * 0.01 };
        Self { is_log, low: if low == 0.0 && !is_log { low } else { low - margin }, high: high + margin, top, bottom }
    }

    pub fn y(&self, value: f64) -> f64 {
        let scaled = if self.is_log { value.ln() } else { value };
        self.bottom - (self.bottom - self.top) * (scaled - self.low) / (self.high - self.low)
    }

    /// The heights of the grid lines, each with its round value in plain digits.
    pub fn grid(&self) -> Vec<(f64, String)> {
        let mut lines: Vec<(f64, String)> = Vec::new();
        for (value, step) in self.round_values() {
            let y = self.y(value);
            if (self.top..=self.bottom + 0.01).contains(&y) && lines.last().is_none_or(|last| last.0 - y > 18.0) {
                let decimals = (-step.log10().floor()).max(0.0) as usize;
                let plain = format!("{:.decimals$}", value + 0.0);
                lines.push((y, if plain.len() > 12 { format!("{value:.4e}") } else { plain }));
            }
        }
        lines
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
