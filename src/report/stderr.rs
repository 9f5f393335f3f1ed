//! Notes and progress, which stay apart from results.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::model::words::counted;

/// A line on stderr. Nothing can be done if that is closed.
pub fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn note(text: String) {
    tell(format_args!("note: {text}"));
}

pub fn warn(text: String) {
    tell(format_args!("warning: {text}"));
}

/// Rewrites a terminal's last line, without wrapping. It is not a progress bar, which fills the line: an echoed
/// ^C would then wrap and leave the bar on screen.
pub fn show_status(text: &str) {
    if io::stderr().is_terminal() {
        let _ = io::stderr().write_all(format!("\r\x1b[2K\x1b[?7l{text}\x1b[?7h").as_bytes());
    }
}

pub fn note_rounding(count: u64, scale: u32) {
    if count > 0 {
        note(format!("{} rounded to {scale} decimals", counted(count, "price")));
    }
}

/// A bar that leaves no trace when it is dropped.
pub fn hidden_progress() -> ProgressBar {
    ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden()).with_finish(ProgressFinish::AndClear)
}

/// It shows only if stderr is a terminal.
pub fn show_progress(progress: &ProgressBar, template: &str) -> anyhow::Result<()> {
    progress.set_style(ProgressStyle::with_template(template)?);
    progress.set_draw_target(ProgressDrawTarget::stderr());
    Ok(())
}

/// Shows on a terminal that work of unknown length goes on, until it is dropped.
pub fn show_busy(doing: &str) -> anyhow::Result<ProgressBar> {
    let progress = hidden_progress();
    if io::stderr().is_terminal() {
        show_progress(&progress, &format!("{doing} {{spinner}} {{elapsed}}"))?;
        progress.enable_steady_tick(Duration::from_millis(200));
    }
    Ok(progress)
}
