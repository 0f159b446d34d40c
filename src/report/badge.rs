//! An SVG badge with the score.

use super::{gates, words};
use crate::model::{Grade, Report};

const LABEL: &str = "mutation score";
const GREY: &str = "#6e7781";
/// Pixels; `textLength` fits the text to these, whatever font the viewer has.
const CHARACTER: f64 = 6.2;
const PADDING: usize = 6;

pub fn render(report: &Report) -> String {
    let mut value = words::percent(&report.counts, report.gate_rules.min_score);
    let colour = match report.grade.filter(|_| gates::problem(report).is_none()) {
        Some(Grade::APlus | Grade::A) => "#1a7f37",
        Some(Grade::B | Grade::C) => "#9a6700",
        Some(Grade::D | Grade::F) => "#cf222e",
        None => GREY,
    };
    if report.partial && report.score.is_some() {
        value += " (partial)";
    }
    let width_of = |text: &str| (text.len() as f64 * CHARACTER) as usize;
    let label_width = width_of(LABEL);
    let value_width = width_of(&value) + if value.ends_with('%') { 6 } else { 0 };
    let split = label_width + 2 * PADDING;
    let (value_x, width) = (split + PADDING, split + value_width + 2 * PADDING);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{LABEL}: {value}">
  <title>{LABEL}: {value}</title>
  <clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath>
  <g clip-path="url(#round)">
    <rect width="{width}" height="20" fill="{colour}"/>
    <rect width="{split}" height="20" fill="#444c56"/>
  </g>
  <g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
    <text x="{PADDING}" y="14" textLength="{label_width}">{LABEL}</text>
    <text x="{value_x}" y="14" textLength="{value_width}">{value}</text>
  </g>
</svg>
"##
    )
}
