//! The benchmark's results as Markdown tables.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::{Error, Result, anyhow};

const HEAD: &str = "| Measure | Figure | Compared with | Ratio | Target | Met |\n|---|--:|--:|--:|---|---|";

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
    failures: Vec<String>,
}

pub struct Row {
    measure: String,
    figure: f64,
    unit: Unit,
    /// Whether the true figure is higher, because the measuring was given up.
    cut_short: bool,
    other: Option<(&'static str, f64)>,
    targets: Vec<Target>,
}

#[derive(Clone, Copy)]
pub enum Unit {
    PerSecond,
    Milliseconds,
    Bytes,
    Megabytes,
    Count,
}

#[derive(Clone, Copy)]
pub enum Target {
    RatioAtLeast(f64),
    RatioAtMost(f64),
    AtMost(f64),
}

impl Table {
    /// Prints the rows that `measure` adds, also if it then fails, and says whether nothing failed.
    pub fn print(title: &str, measure: impl FnOnce(&mut Self) -> Result<()>) -> bool {
        let (began, mut table) = (Instant::now(), Self::default());
        // The test kit panics where a server fails.
        let result = catch_unwind(AssertUnwindSafe(|| measure(&mut table)));
        let result = result.unwrap_or_else(|panic| Err(anyhow!(panic.downcast::<String>().unwrap_or_default())));
        result.unwrap_or_else(|error| table.fail(&error));
        println!("## {title}\n\n{HEAD}");
        table.rows.iter().for_each(|row| println!("{}", row.line()));
        table.failures.iter().for_each(|failure| println!("\n**Failed:** {failure}"));
        println!("\nMeasured in {} s.\n", began.elapsed().as_secs());
        table.failures.is_empty()
    }

    pub fn fail(&mut self, error: &Error) {
        self.failures.push(format!("{error:#}"));
    }

    pub fn row(&mut self, measure: impl Into<String>, figure: f64, unit: Unit) -> &mut Row {
        self.rows.push(Row {
            measure: measure.into(),
            figure,
            unit,
            cut_short: false,
            other: None,
            targets: Vec::new(),
        });
        self.rows.last_mut().expect("it was just added")
    }
}

impl Row {
    /// Without the other figure, a target for the ratio gets no verdict.
    pub fn beside(&mut self, name: &'static str, other: Option<f64>) -> &mut Self {
        self.other = other.map(|figure| (name, figure));
        self
    }

    pub fn target(&mut self, target: Target) -> &mut Self {
        self.targets.push(target);
        self
    }

    pub fn cut_short(&mut self, cut_short: bool) -> &mut Self {
        self.cut_short = cut_short;
        self
    }

    fn line(&self) -> String {
        let Self { measure, figure, unit, cut_short, other, targets } = self;
        let ratio = other.filter(|_| !cut_short).map(|(_, other)| figure / other);
        let (wanted, verdicts): (Vec<_>, Vec<_>) = (targets.iter())
            .map(|&target| match target {
                Target::RatioAtLeast(least) => (format!("ratio ≥ {least}"), ratio.map(|ratio| ratio >= least)),
                Target::RatioAtMost(most) => (format!("ratio ≤ {most}"), ratio.map(|ratio| ratio <= most)),
                Target::AtMost(most) => (format!("≤ {}", unit.show(most)), Some(*figure <= most)),
            })
            .unzip();
        let met = match (verdicts.contains(&Some(false)), verdicts.is_empty() || verdicts.contains(&None)) {
            (true, _) => "**no**",
            (false, true) => "",
            (false, false) => "yes",
        };
        let (over, figure) = (if *cut_short { "over " } else { "" }, unit.show(*figure));
        let other = other.map(|(name, other)| format!("{name}: {}", unit.show(other))).unwrap_or_default();
        let ratio = ratio.map(number).unwrap_or_default();
        format!("| {measure} | {over}{figure} | {other} | {ratio} | {} | {met} |", wanted.join(", "))
    }
}

impl Unit {
    fn show(self, figure: f64) -> String {
        match self {
            Self::PerSecond => format!("{}/s", number(figure)),
            Self::Milliseconds => format!("{} ms", number(figure)),
            Self::Bytes => format!("{} B", number(figure)),
            Self::Megabytes => format!("{} MB", number(figure)),
            Self::Count => number(figure),
        }
    }
}

/// With three digits or more, and commas between the thousands.
pub fn number(value: f64) -> String {
    let decimals = [1.0, 10.0, 100.0].into_iter().filter(|&bound| value < bound && value.fract() != 0.0).count();
    let mut text = format!("{value:.decimals$}");
    let whole = text.find('.').unwrap_or(text.len());
    (1..whole).rev().filter(|place| (whole - place).is_multiple_of(3)).for_each(|place| text.insert(place, ','));
    text
}

#[cfg(test)]
mod tests {
    use super::Target::{AtMost, RatioAtLeast, RatioAtMost};
    use super::Unit::{Milliseconds, PerSecond};
    use super::*;

    #[test]
    fn a_row_is_met_only_if_all_of_its_targets_are() {
        let mut table = Table::default();
        table.row("a", 1_234_567.8, PerSecond).beside("peer", Some(400.0)).target(RatioAtLeast(20.0));
        table.row("b", 70.0, PerSecond).beside("peer", None).target(RatioAtLeast(20.0));
        table.row("c", 1.5, Milliseconds).beside("small", Some(0.5)).target(AtMost(50.0)).target(RatioAtMost(2.0));
        table.row("d", 2000.0, Milliseconds).cut_short(true).beside("small", Some(12.34)).target(AtMost(50.0));
        assert_eq!(
            table.rows.iter().map(Row::line).collect::<Vec<_>>(),
            [
                "| a | 1,234,568/s | peer: 400/s | 3,086 | ratio ≥ 20 | yes |",
                "| b | 70/s |  |  | ratio ≥ 20 |  |",
                "| c | 1.50 ms | small: 0.500 ms | 3 | ≤ 50 ms, ratio ≤ 2 | **no** |",
                "| d | over 2,000 ms | small: 12.3 ms |  | ≤ 50 ms | **no** |",
            ]
        );
    }
}
