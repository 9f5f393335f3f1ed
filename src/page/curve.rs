//! Draws how the best and its trades change with one rule. Each value of the other rules, and each symbol, is a line.

use super::{
    chart::{document, frame, paragraph, text, width},
    plot::{LEFT, RIGHT, Scale},
};
use crate::model::{Error, Field, Varied};

/// With their dashes, so that colour never tells two lines apart by itself.
const PENS: [(&str, &str); 8] = [
    ("#1764ab", "none"),
    ("#d9660b", "8 4"),
    ("#2b7a4b", "2 3"),
    ("#8a2fa8", "10 3 2 3"),
    ("#333333", "14 4"),
    ("#b3263a", "4 4"),
    ("#0b8793", "8 3 2 3 2 3"),
    ("#8a6d00", "1 6"),
];
/// The top and the bottom of each plot, and the end of the chart, below the legend.
const PLOTS: [[f64; 2]; 2] = [[44.0, 294.0], [344.0, 474.0]];
const BODY_HEIGHT: f64 = 530.0;
/// Up to this many values, each gets a dot, and they are spread evenly if their sizes would crowd them.
const FEW_VALUES: usize = 30;

pub struct Line {
    /// Empty if it is the only one.
    pub name: String,
    /// For each value across: the best, and its trades or its volume.
    pub heights: Vec<[f64; 2]>,
}

pub fn check_line_count(count: usize) -> Result<(), Error> {
    if count <= PENS.len() {
        return Ok(());
    }
    let cause = format!("a chart has room for {} lines, and this would have {count}", PENS.len());
    Err(Error::invalid(Field::Include("vary"), cause + "; put the rule with the most values first, or give fewer"))
}

/// Each value's place and where it lies across, from left to right, and whether that is to scale.
fn spread(across: &Varied) -> (Vec<(usize, f64)>, bool) {
    let count = across.values.len();
    let mut order = Vec::from_iter(0..count);
    let sizes = across.sizes();
    let to_scale = sizes.and_then(|sizes| {
        order.sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
        let [least, most] = [order[0], order[count - 1]].map(|at| sizes[at]);
        let shares = Vec::from_iter(order.iter().map(|&at| (sizes[at] - least) / (most - least)));
        let has_room = count > FEW_VALUES || shares.windows(2).all(|pair| pair[1] - pair[0] > 0.025);
        (most > least && has_room).then_some(shares)
    });
    let is_to_scale = to_scale.is_some();
    let shares = to_scale.unwrap_or_else(|| (0..count).map(|at| at as f64 / (count - 1).max(1) as f64).collect());
    (order.into_iter().zip(shares.into_iter().map(|share| LEFT + (RIGHT - LEFT) * share)).collect(), is_to_scale)
}

fn stroke((colour, dashes): (&str, &str), points: &str) -> String {
    format!("<polyline stroke=\"{colour}\" stroke-width=\"1.8\" stroke-dasharray=\"{dashes}\" points=\"{points}\"/>\n")
}

/// `names` are those of the two plots. There are no more `lines` than [`check_line_count`] allows.
pub fn draw(across: &Varied, lines: &[Line], names: [&str; 2], rules: &str) -> String {
    let mut top = 10.0;
    let mut head = paragraph(&format!("{} by {}", names[0], across.rule), 17.0, r#"class="title""#, &mut top);
    top += 4.0;
    head += &paragraph(&format!("Rules of the first row: {rules}."), 12.0, "", &mut top);
    for (line, pen) in lines.iter().zip(PENS).filter(|_| lines.len() > 1) {
        top += 18.0;
        head += &stroke(pen, &format!("{LEFT},{0} {1},{0}", top - 4.0, LEFT + 40.0));
        head += &text(LEFT + 48.0, top, "", &line.name);
    }
    let (places, is_to_scale) = spread(across);
    let mut body = String::new();
    for (plot, name) in names.into_iter().enumerate() {
        let heights = lines.iter().flat_map(|line| &line.heights).map(|heights| heights[plot]);
        let scale = Scale::new(heights.chain([0.0]), false, PLOTS[plot]);
        body += &frame(&scale, name);
        for (line, pen) in lines.iter().zip(PENS) {
            let points = || places.iter().map(|&(at, x)| (x, scale.y(line.heights[at][plot])));
            body += &stroke(pen, &String::from_iter(points().map(|(x, y)| format!("{x:.1},{y:.1} "))));
            let dot = |(x, y)| format!(r#"<circle fill="{}" cx="{x:.1}" cy="{y:.1}" r="3"/>"#, pen.0);
            body.extend(points().filter(|_| places.len() <= FEW_VALUES).map(dot));
        }
    }
    let bottom = PLOTS[1][1];
    let mut free_from = 0.0;
    for &(at, x) in &places {
        let half = width(&across.values[at], 12.0) / 2.0;
        if x - half >= free_from {
            body += &format!("<path stroke=\"#999\" d=\"M{x:.1} {bottom}v5\"/>");
            body += &text(x, bottom + 20.0, r#"text-anchor="middle""#, &across.values[at]);
            free_from = x + half + 12.0;
        }
    }
    let caption = format!("{}{}", across.rule, if is_to_scale { "" } else { ", spread evenly" });
    body += &text(RIGHT, bottom + 40.0, r#"text-anchor="end""#, &caption);
    document(&format!("{head}<g transform=\"translate(0 {top:.0})\">\n{body}</g>\n"), top + BODY_HEIGHT)
}
