//! The benchmark's results as a Markdown table.

use crate::load::{Figures, Workload};
use crate::peer;

const HEAD: &str = "\
| Workload | Engine | Clients | Instances a second | Ratio to Camunda | p99 | Failed fetches | Peak memory |
|---|---|--:|--:|--:|--:|--:|--:|
";

pub struct Row {
    pub workload: Workload,
    pub engine: String,
    pub clients: u32,
    pub figures: Figures,
    pub peak_kib: Option<u64>,
}

/// Rows are grouped by workload. A cell is empty where its figure was not measured.
pub fn table(rows: &[Row]) -> String {
    let mut sorted: Vec<&Row> = rows.iter().collect();
    sorted.sort_by_key(|row| row.workload as u8);
    let lines = sorted.into_iter().map(|Row { workload, engine, clients, figures, peak_kib }| {
        let Figures { instances_per_s: rate, p99_ms, failed_fetches } = figures;
        let peer = rows.iter().find(|row| row.engine == peer::NAME && row.workload == *workload);
        let ratio = peer.map(|peer| format!("{:.1}", rate / peer.figures.instances_per_s)).unwrap_or_default();
        let memory = peak_kib.map(|kib| format!("{} MiB", kib / 1024)).unwrap_or_default();
        format!("| `{workload}` | {engine} | {clients} | {rate:.0} | {ratio} | {p99_ms:.1} ms | {failed_fetches} | {memory} |\n")
    });
    HEAD.to_owned() + lines.collect::<String>().as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_is_to_the_peer_on_the_same_workload() {
        let row = |workload, engine: &str, instances_per_s| {
            let figures = Figures { instances_per_s, p99_ms: 2.0, failed_fetches: 0 };
            Row { workload, engine: engine.to_owned(), clients: 16, figures, peak_kib: Some(2048) }
        };
        let rows = [
            row(Workload::Jobs, peer::NAME, 10.0),
            row(Workload::Straight, "Paraf", 70.0),
            row(Workload::Jobs, "Paraf", 25.0),
        ];
        assert_eq!(
            table(&rows).lines().skip(2).collect::<Vec<_>>(),
            [
                "| `straight` | Paraf | 16 | 70 |  | 2.0 ms | 0 | 2 MiB |",
                "| `jobs` | Camunda 7.23 | 16 | 10 | 1.0 | 2.0 ms | 0 | 2 MiB |",
                "| `jobs` | Paraf | 16 | 25 | 2.5 | 2.0 ms | 0 | 2 MiB |",
            ]
        );
    }
}
