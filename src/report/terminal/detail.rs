//! What `fang show` prints.

use super::page::Page;
use super::theme::{BOLD, DIM, GREEN, PLAIN, RED, Theme};
use super::{mutants, words};
use crate::model::{Status, WhyKind};
use crate::report::MutantDetail;

/// Two file names and the range.
const DIFF_HEADER_LINES: usize = 3;
const MOST_DETAIL_LINES: usize = 40;

pub fn detail(detail: &MutantDetail, theme: Theme) -> String {
    let (mut page, mutant) = (Page::new(theme), &detail.mutant);
    mutants::write_title(&mut page, mutant);
    page.gap();
    for line in detail.diff.lines().skip(DIFF_HEADER_LINES) {
        let (sign, code) = line.split_at_checked(1).unwrap_or_default();
        let style = match sign {
            "-" => RED,
            "+" => GREEN,
            _ => DIM,
        };
        let line = theme.keep_start(
            &theme.escape(&format!("  {sign} {code}")),
            theme.code_width(),
        );
        page.line(theme.paint(style, line));
    }
    page.gap();
    let plain = |text: &String| theme.paint(PLAIN, text);
    let mut verdict = vec![theme.paint(BOLD, words::status(mutant.status))];
    if mutant.status == Status::Survived && mutant.confirmed {
        verdict.push("the whole suite passes with this edit".to_owned());
    }
    page.row("Verdict", verdict);
    page.row("Killed by", mutant.killed_by.iter().map(plain));
    if let Some(why) = &mutant.why {
        let meaning = match why.kind {
            WhyKind::NeverDiffered => Some("the edit never made a difference: an input is missing"),
            WhyKind::NotAsserted => {
                Some("the edit made a difference here: assert on what follows from it")
            }
            WhyKind::Unreached | WhyKind::Unknown => None,
        };
        let lines = meaning.map(str::to_owned).into_iter();
        page.rows("Why", lines.chain([plain(&why.detail)]));
        let label = match why.kind {
            WhyKind::Unreached => "Came close",
            _ => "Reached by",
        };
        page.rows(label, mutant.reached_by.iter().map(plain));
        page.row("To do", [plain(&mutant.hint)]);
    }
    page.row("Region", [plain(&mutant.region)]);
    page.row("Tests", detail.test_command.iter().map(plain));
    if let Some(origin) = &mutant.origin {
        let facts = [
            Some(&origin.tool),
            origin.id.as_ref(),
            origin.description.as_ref(),
        ];
        page.row("From", facts.into_iter().flatten().map(plain));
    } else if mutant.status.is_undetected() {
        page.row(
            "Retest",
            [plain(&format!("fang run --mutant {}", mutant.id))],
        );
    }
    if let Some(output) = &mutant.detail {
        page.gap();
        page.quote("", output, MOST_DETAIL_LINES);
    }
    page.finish()
}
