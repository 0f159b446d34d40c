//! Follows the first page of the manual, and compares the output that it shows.

use std::fs;
use std::path::Path;

use crate::support::{Project, REPOSITORY, Run};

const END_OF_OUTPUT: &str = "-- end of output --";

/// Each block's language and text.
fn code_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.map(|block| block.split_once('\n').unwrap())
}

fn without_layout(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn the_first_page_shows_what_its_steps_print() {
    let page = fs::read_to_string(format!("{REPOSITORY}/docs/getting-started.md")).unwrap();
    let (mut script, mut shown) = (String::new(), Vec::new());
    for (language, text) in code_blocks(&page) {
        match language {
            // `tests/install/run` covers the installation, and `tests/action/` the action.
            "sh" if text.starts_with("cargo install") => {}
            "yaml" => {}
            "sh" => script += text,
            "python" => {
                let (comment, _) = text.split_once('\n').unwrap();
                let file = comment.strip_prefix("# Add to ").unwrap();
                script += &format!("cat >> {file} <<'END'\n{text}END\n");
            }
            "text" => {
                script += &format!("echo '{END_OF_OUTPUT}'\n");
                shown.push(text);
            }
            _ => panic!("no step is known for a `{language}` block"),
        }
    }

    let project = Project::with(&[]);
    for (path, bytes) in Project::copy_of("examples/shop").files() {
        project.write(&format!("examples/shop/{path}"), bytes);
    }
    let identity = project.home.join("gitconfig");
    fs::write(&identity, "[user]\nname = fang\nemail = fang@example.com\n").unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_fang")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut shell = project.command("sh");
    shell.args(["-ec", &script]).env("PATH", path);
    let run = Run::of(shell.env("GIT_CONFIG_GLOBAL", identity)).exits(0);

    assert!(!shown.is_empty());
    for (shown, printed) in shown.iter().zip(run.stdout.split(END_OF_OUTPUT)) {
        let whole = without_layout(printed);
        let mut rest = whole.as_str();
        for part in shown.split("\n…\n") {
            let found = rest.split_once(&without_layout(part));
            rest = found
                .unwrap_or_else(|| panic!("the page shows\n{part}\nbut fang prints\n{printed}"))
                .1;
        }
    }
}
