//! Shows on stderr how far a copy has come: a bar on a terminal, and otherwise a line for each tenth.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use paraf_engine::store::transfer::{Progress, Stage};

/// Rows between two redrawings.
const STRIDE: u64 = 256;

pub struct Meter {
    bar: ProgressBar,
    shown: Option<(Stage, u64)>,
}

impl Meter {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:28} {wide_bar} {human_pos}/{human_len} rows, {eta} left");
        let bar = ProgressBar::new(0).with_style(style.expect("the template is valid"));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), shown: None }
    }

    pub fn show(&mut self, &Progress { stage, table, done, total }: &Progress<'_>) {
        let verb = if stage == Stage::Copying { "copying" } else { "comparing" };
        let tenth = Some((stage, done * 10 / total.max(1)));
        let is_new = std::mem::replace(&mut self.shown, tenth) != tenth;
        if is_new && self.bar.is_hidden() {
            eprintln!("{verb} {table}: {done} of {total} rows ({}%)", done * 100 / total.max(1));
        } else if is_new || done % STRIDE == 0 {
            self.bar.set_length(total);
            self.bar.set_position(done);
            self.bar.set_message(format!("{verb} {table}"));
        }
    }
}
