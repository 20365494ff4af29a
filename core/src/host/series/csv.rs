//! A series' result as tables for a spreadsheet.

use super::result::{EntrantStanding, HeadToHead, MetricSummary, ScenarioResult, SeriesResult};
use crate::control::calls::WinCounts;
use crate::data::Emit;
use crate::model::{Arg, Error, words};

words! {
    /// One table of a series' result.
    #[non_exhaustive]
    pub enum SeriesTable {
        /// A row for each entrant.
        Standings = "standings",
        /// A row for each two entrants that have met.
        HeadToHead = "headToHead",
        /// A row for each side.
        Sides = "sides",
        /// A row for each entrant in each scenario.
        Scenarios = "scenarios",
        /// A row for each metric of whole matches, with no entrant, and for each of each entrant.
        Metrics = "metrics",
    }
}

impl SeriesTable {
    /// The table with this name, or `invalid`.
    pub fn read(name: &str) -> Result<Self, Error> {
        Arg::from_game("the table", Some(name.to_tape().root())).word()
    }
}

const COUNTS: &str = "games,wins,losses,draws,score";

/// A spreadsheet would run a cell that starts like a formula, so such a text gets an apostrophe in front.
fn text(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) || name.starts_with(['\t', '\r']) {
        format!("'{name}")
    } else {
        name.into()
    }
}

fn row(names: &[&str], counts: &WinCounts, more: &[f64]) -> Vec<String> {
    let whole = [counts.games, counts.wins, counts.losses, counts.draws];
    let names = names.iter().map(|name| text(name));
    names
        .chain(whole.iter().map(u64::to_string))
        .chain([counts.score].iter().chain(more).map(f64::to_string))
        .collect()
}

fn standing_row(standing: &EntrantStanding) -> Vec<String> {
    let (totals, cost) = (&standing.totals, standing.totals.cost);
    let figures = [
        standing.rating,
        totals.failures as f64,
        totals.errors as f64,
        totals.timeouts as f64,
        totals.rejections as f64,
        cost.calls as f64,
        cost.mean_cpu_ms,
        cost.max_cpu_ms,
    ];
    let mut cells = row(&[&standing.name], &standing.counts, &figures);
    cells.push(
        cost.max_fuel
            .map_or_else(String::new, |fuel| fuel.to_string()),
    );
    cells
}

fn head_to_head_row(each: &HeadToHead) -> Vec<String> {
    let interval = [each.interval.low, each.interval.high];
    row(&[&each.entrant, &each.opponent], &each.counts, &interval)
}

fn scenario_row(each: &ScenarioResult) -> Vec<String> {
    row(&[&each.scenario, &each.entrant], &each.counts, &[])
}

fn metric_row(entrant: &str, (name, summary): (&String, &MetricSummary)) -> Vec<String> {
    let figures = [summary.count as f64, summary.mean, summary.min, summary.max];
    let names = [text(entrant), text(name)].into_iter();
    names.chain(figures.iter().map(f64::to_string)).collect()
}

impl SeriesResult {
    /// `table` with a row of headings, as RFC 4180 has it.
    pub fn to_csv(&self, table: SeriesTable) -> String {
        let (headings, rows): (String, Vec<_>) = match table {
            SeriesTable::Standings => (
                format!(
                    "name,{COUNTS},rating,failures,errors,timeouts,rejections,calls,meanCpuMs,maxCpuMs,maxFuel"
                ),
                self.standings.iter().map(standing_row).collect(),
            ),
            SeriesTable::HeadToHead => (
                format!("entrant,opponent,{COUNTS},low,high"),
                self.head_to_head.iter().map(head_to_head_row).collect(),
            ),
            SeriesTable::Sides => {
                let rows = self
                    .sides
                    .iter()
                    .map(|each| row(&[&each.side], &each.counts, &[]));
                (format!("side,{COUNTS}"), rows.collect())
            }
            SeriesTable::Scenarios => (
                format!("scenario,entrant,{COUNTS}"),
                self.scenarios.iter().map(scenario_row).collect(),
            ),
            SeriesTable::Metrics => (
                "entrant,metric,count,mean,min,max".into(),
                self.metric_rows(),
            ),
        };
        let mut writer = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::new());
        let headings = headings.split(',').map(String::from).collect();
        for cells in [headings].into_iter().chain(rows) {
            writer.write_record(cells).expect("rows are equally long");
        }
        let bytes = writer.into_inner().expect("it writes to memory");
        String::from_utf8(bytes).expect("the cells are text")
    }

    fn metric_rows(&self) -> Vec<Vec<String>> {
        let mut rows: Vec<_> = self
            .metrics
            .iter()
            .map(|each| metric_row("", each))
            .collect();
        for standing in &self.standings {
            let metrics = standing.metrics.iter();
            rows.extend(metrics.map(|each| metric_row(&standing.name, each)));
        }
        rows
    }
}
