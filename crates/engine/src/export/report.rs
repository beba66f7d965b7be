//! `report.html`: the evidence for a reader. It loads nothing and runs nothing, and the template escapes all text.

use askama::Template;

use super::bundle::Bundle;
use super::story::{EXCEPTIONS, Line, Story};
use crate::seal::Checkpoint;

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'b> {
    bundle: &'b Bundle,
    stories: &'b [Story<'b>],
    checkpoint: Option<Checkpoint>,
    last_break: Option<String>,
    exceptions: Vec<(&'b Story<'b>, &'b Line)>,
    /// How many there are of each kind.
    summary: String,
}

pub(super) fn html(bundle: &Bundle, stories: &[Story<'_>]) -> String {
    let lines = stories.iter().flat_map(|story| story.lines.iter().map(move |line| (story, line)));
    let exceptions: Vec<_> = lines.filter(|(_, line)| !line.exceptions().is_empty()).collect();
    let count = |name| exceptions.iter().filter(|(_, line)| line.exceptions().contains(&name)).count();
    let summary = EXCEPTIONS.map(|name| format!("{name}: {}", count(name))).join(", ");
    let last_break = bundle.last_break.as_ref().and_then(|signed| signed.claimed()?.describe_break());
    Report { bundle, stories, checkpoint: bundle.checkpoint.claimed(), last_break, exceptions, summary }.to_string()
}
