//! Puts tables of the given reports, each named after its benchmark, into `docs/speed.md`, and draws
//! that page's charts. A table goes between `<!-- BENCHMARK: TITLE -->` and `<!-- end -->`.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use jsonreel_benches::MEAN;
use jsonreel_benches::inputs::{project_path, stem};

const END: &str = "<!-- end -->";
const TABLES: [&str; 2] = ["Paper files", "Wider set"];
const SERIES: [(&str, &str); 3] =
    [("jsonreel", "#d9480f"), ("simdjson", "#364fc7"), ("fastest other peer", "#adb5bd")];

const MARGIN: f64 = 20.0;
const PANEL_WIDTH: f64 = 430.0;
const LABEL_WIDTH: f64 = 125.0;
const BARS_WIDTH: f64 = 245.0;
const TOP: f64 = 125.0;
const ROW_HEIGHT: f64 = 29.0;
const BAR_HEIGHT: f64 = 7.0;

struct Row<'a> {
    name: &'a str,
    /// GB/s, in the order of `SERIES`.
    speeds: [f64; 3],
    ratio: &'a str,
}

fn main() -> Result<()> {
    let page = fs::read_to_string(project_path("docs/speed.md"))?;
    let mut parts: Vec<_> = page.split(END).map(str::to_owned).collect();
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let (name, report) = (stem(&path), fs::read_to_string(&path)?);
        if name == "documents" {
            fs::write(project_path("docs/speed.svg"), files_chart(&report)?)?;
        }
        for part in &mut parts {
            if let Some((_, title, old)) = marked(part).filter(|(source, ..)| *source == name) {
                let before = &part[..part.len() - old.len()];
                *part = format!("{before}\n\n{}\n\n", table(&report, title)?);
            }
        }
    }
    fs::write(project_path("docs/jobs.svg"), jobs_chart(&parts)?)?;
    Ok(fs::write(project_path("docs/speed.md"), parts.join(END))?)
}

/// The benchmark, the title and the text of the table that a part of the page ends with.
fn marked(part: &str) -> Option<(&str, &str, &str)> {
    let (marker, table) = part.rsplit_once("<!-- ")?.1.split_once(" -->")?;
    let (benchmark, title) = marker.split_once(": ")?;
    Some((benchmark, title, table))
}

fn table<'a>(report: &'a str, title: &str) -> Result<&'a str> {
    let (_, rest) = report.split_once(&format!("### {title}\n\n")).context(title.to_owned())?;
    Ok(rest.split("\n\n").next().unwrap_or(rest).trim_end())
}

fn cells(line: &str) -> Vec<&str> {
    line.trim_matches('|').split('|').map(str::trim).collect()
}

fn start_svg(width: f64, height: f64, title: &str, subtitle: &str) -> Result<String> {
    let mut svg = String::new();
    write!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#)?;
    writeln!(svg, r##"font-family="sans-serif" font-size="12" fill="#212529">"##)?;
    rectangle(&mut svg, [0.0, 0.0, width, height], "#fff")?;
    text(&mut svg, MARGIN, 30.0, r#"font-size="17" font-weight="bold""#, title)?;
    text(&mut svg, MARGIN, 50.0, r##"fill="#495057""##, subtitle)?;
    Ok(svg)
}

/// Every line of the page's summaries, on a scale of powers of two.
fn jobs_chart(parts: &[String]) -> Result<String> {
    const LINE_HEIGHT: f64 = 16.0;
    let mut lines = Vec::new();
    for (benchmark, title, table) in parts.iter().filter_map(|part| marked(part)) {
        let rows = table.trim().lines().skip(2).filter(|_| title == "Summary");
        lines.extend(rows.map(|row| (benchmark, cells(row))));
    }
    let (top, height) = (80.0, LINE_HEIGHT * lines.len() as f64);
    let (title, subtitle) = (
        "jsonreel's speed over that of the fastest peer",
        "The bar is the mean, and the mark is the worst case",
    );
    let mut svg = start_svg(1000.0, top + height + MARGIN, title, subtitle)?;
    let x_of = |ratio: f64| 660.0 + 55.0 * ratio.log2().clamp(-3.0, 5.0);
    for ratio in [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0] {
        rectangle(&mut svg, [x_of(ratio), top, 1.0, height], "#dee2e6")?;
        text(&mut svg, x_of(ratio), top - 6.0, r#"text-anchor="middle""#, &format!("{ratio}×"))?;
    }
    for (index, (benchmark, line)) in lines.iter().enumerate() {
        let [work, mean, worst] = line[..] else { bail!("a summary has three columns") };
        let worst = worst.split(':').next().unwrap_or(worst).parse()?;
        let (y, level, end) = (top + LINE_HEIGHT * index as f64, x_of(1.0), x_of(mean.parse()?));
        text(&mut svg, MARGIN, y + 12.0, "", &format!("{benchmark}: {}", work.replace('`', "")))?;
        let colour = SERIES[usize::from(end < level)].1;
        rectangle(&mut svg, [level.min(end), y + 3.0, (end - level).abs(), 10.0], colour)?;
        rectangle(&mut svg, [x_of(worst) - 1.0, y + 1.0, 2.0, 14.0], "#212529")?;
        text(&mut svg, level.max(end) + 6.0, y + 12.0, "", mean)?;
    }
    Ok(svg + "</svg>\n")
}

fn files_chart(report: &str) -> Result<String> {
    let tables = TABLES.iter().map(|set| read_table(report, set)).collect::<Result<Vec<_>>>()?;
    let rows = tables.iter().map(Vec::len).max().unwrap_or_default();
    let width = 2.0 * MARGIN + PANEL_WIDTH * tables.len() as f64;
    let height = TOP + ROW_HEIGHT * rows as f64 + 35.0;
    let title = "Parsing speed in GB/s, and jsonreel's ratio to simdjson";
    let mut svg = start_svg(width, height, title, &setting(report))?;
    for (index, (name, colour)) in SERIES.iter().enumerate() {
        let x = MARGIN + 100.0 * index as f64;
        rectangle(&mut svg, [x, 65.0, 14.0, 10.0], colour)?;
        text(&mut svg, x + 20.0, 74.0, "", name)?;
    }
    for (index, (title, rows)) in TABLES.iter().zip(&tables).enumerate() {
        panel(&mut svg, MARGIN + LABEL_WIDTH + PANEL_WIDTH * index as f64, title, rows)?;
    }
    Ok(svg + "</svg>\n")
}

/// The processor and the kernels, from the report's first three items.
fn setting(report: &str) -> String {
    let items = report.lines().filter_map(|line| line.strip_prefix("- ")).take(3);
    let items: Vec<_> = items.filter_map(|item| item.split(',').next()).collect();
    format!("One thread, reused parsers; {}", items.join("; "))
}

fn read_table<'a>(report: &'a str, set: &str) -> Result<Vec<Row<'a>>> {
    let mut lines = table(report, &format!("{set}, reused"))?.lines().map(cells);
    let Some(["GB/s", "jsonreel", "simdjson", ..]) = lines.next().as_deref() else {
        bail!("the table for {set} was measured without simdjson");
    };
    let speed = |cell: &&str| cell.parse().unwrap_or(0.0);
    let row = |cells: Vec<&'a str>| match &cells[..] {
        [name, ours, simdjson, others @ .., ratio, _] => {
            let best_other = others.iter().map(speed).fold(0.0, f64::max);
            Ok(Row { name, speeds: [speed(ours), speed(simdjson), best_other], ratio })
        }
        _ => bail!("the table for {set} has a short row"),
    };
    lines.skip(1).map(row).collect()
}

fn panel(svg: &mut String, left: f64, title: &str, rows: &[Row<'_>]) -> Result<()> {
    let fastest = rows.iter().flat_map(|row| row.speeds).fold(1.0, f64::max);
    let scale = BARS_WIDTH / fastest;
    let height = ROW_HEIGHT * rows.len() as f64;
    text(svg, left, TOP - 16.0, r#"font-size="14" font-weight="bold""#, title)?;
    for tick in (0..=fastest as usize).step_by((fastest / 8.0).ceil() as usize) {
        let x = left + scale * tick as f64;
        rectangle(svg, [x, TOP - 4.0, 1.0, height], "#e9ecef")?;
        text(svg, x, TOP + height + 10.0, r#"text-anchor="middle""#, &tick.to_string())?;
    }
    for (index, row) in rows.iter().enumerate() {
        let y = TOP + ROW_HEIGHT * index as f64;
        let weight = if row.name == MEAN { r#"font-weight="bold""# } else { "" };
        text(svg, left - 8.0, y + 14.0, &format!(r#"text-anchor="end" {weight}"#), row.name)?;
        for (bar, (speed, (_, colour))) in row.speeds.iter().zip(SERIES).enumerate() {
            let top = y + BAR_HEIGHT * bar as f64;
            rectangle(svg, [left, top, scale * speed, BAR_HEIGHT - 1.0], colour)?;
        }
        let end = left + scale * row.speeds.into_iter().fold(0.0, f64::max);
        text(svg, end + 6.0, y + 14.0, weight, &format!("{}×", row.ratio))?;
    }
    Ok(())
}

fn rectangle(svg: &mut String, [x, y, width, height]: [f64; 4], fill: &str) -> std::fmt::Result {
    writeln!(
        svg,
        r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{height}" fill="{fill}"/>"#
    )
}

fn text(svg: &mut String, x: f64, y: f64, attributes: &str, text: &str) -> std::fmt::Result {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    writeln!(svg, r#"<text x="{x:.1}" y="{y}" {attributes}>{text}</text>"#)
}
