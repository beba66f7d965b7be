//! The ratios to Camunda as an SVG bar chart, in colours that can be read on light and on dark pages.

use clap::ValueEnum;
use paraf_testkit::Backend;

use super::load::Workload;
use super::paraf;
use super::rates::TIMES_THE_PEER;
use crate::peer;

const INK: &str = "#777f8a";
const BACKENDS: [(Backend, &str); 2] = [(Backend::Postgres, "#3b82d6"), (Backend::Sqlite, "#d9822b")];
const WIDTH: usize = 720;
const LEFT: f64 = 90.0;
const LONGEST: f64 = 570.0;
const TOP: usize = 66;
const BAR: usize = 20;
const GROUP: usize = 2 * BAR + 14;

pub struct Bar {
    pub workload: Workload,
    pub backend: Backend,
    pub ratio: f64,
}

pub fn draw(bars: &[Bar]) -> String {
    let scale = LONGEST / bars.iter().map(|bar| bar.ratio).fold(TIMES_THE_PEER, f64::max);
    let is_drawn = |workload: &&Workload| bars.iter().any(|bar| bar.workload == **workload);
    let workloads: Vec<_> = Workload::value_variants().iter().filter(is_drawn).collect();
    let (bottom, goal) = (TOP + workloads.len() * GROUP - 8, LEFT + TIMES_THE_PEER * scale);
    let title = format!("Completed instances a second, as a multiple of {}'s", peer::NAME);
    let mut shapes = vec![
        format!("<title>{title}</title>"),
        format!(r#"<text x="{LEFT}" y="20" font-weight="bold">{title}</text>"#),
        format!(r#"<text x="{goal:.1}" y="{}" text-anchor="middle">target: {TIMES_THE_PEER}×</text>"#, bottom + 16),
    ];
    for (place, (backend, colour)) in BACKENDS.into_iter().enumerate() {
        let x = LEFT + place as f64 * 190.0;
        shapes.push(format!(r#"<rect x="{x}" y="33" width="12" height="12" fill="{colour}"/>"#));
        shapes.push(format!(r#"<text x="{}" y="44">Paraf on {}</text>"#, x + 18.0, paraf::name(backend)));
    }
    for (group, &workload) in workloads.into_iter().enumerate() {
        let top = TOP + group * GROUP;
        shapes.push(format!(r#"<text x="{}" y="{}" text-anchor="end">{workload}</text>"#, LEFT - 10.0, top + BAR + 4));
        for (place, (backend, colour)) in BACKENDS.into_iter().enumerate() {
            let Some(bar) = bars.iter().find(|bar| (bar.workload, bar.backend) == (workload, backend)) else {
                continue;
            };
            let (y, length) = (top + place * BAR, bar.ratio * scale);
            shapes.push(format!(
                r#"<rect x="{LEFT}" y="{y}" width="{length:.1}" height="{}" fill="{colour}"/>"#,
                BAR - 2
            ));
            // A label that the line would cross goes beyond it.
            let end = LEFT + length;
            let x = if (goal - 50.0..goal).contains(&end) { goal } else { end } + 6.0;
            shapes.push(format!(r#"<text x="{x:.1}" y="{}">{:.1}×</text>"#, y + 14, bar.ratio));
        }
    }
    shapes.push(format!(
        r#"<path d="M{goal:.1} {} V{bottom}" stroke="{INK}" stroke-width="2" stroke-dasharray="5 3"/>"#,
        TOP - 8
    ));
    let height = bottom + 26;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{WIDTH}\" viewBox=\"0 0 {WIDTH} {height}\" \
         font-family=\"system-ui, sans-serif\" font-size=\"14\" fill=\"{INK}\">\n  {}\n</svg>\n",
        shapes.join("\n  ")
    )
}
