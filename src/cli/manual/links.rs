//! Checks the links between the pages.

use std::collections::BTreeSet;

use super::page::{Page, repository};

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || "-_ ".contains(*it);
    String::from_iter(heading.to_lowercase().chars().filter(is_kept)).replace(' ', "-")
}

fn leads_somewhere(link: &str, from: &Page, pages: &[Page]) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => Ok(from.path.clone()),
        _ => from.path.with_file_name(file).canonicalize(),
    };
    let has_heading = |page: &Page| page.headings.iter().any(|it| anchor(it) == fragment);
    target.is_ok_and(|target| {
        fragment.is_empty() || pages.iter().any(|it| it.path == target && has_heading(it))
    })
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = Page::all();
    let mut broken = Vec::new();
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            if !leads_somewhere(link, page, &pages) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let root = repository().canonicalize().unwrap();
    let pages = Page::all();
    let readme = pages.iter().find(|it| it.path == root.join("README.md"));
    let linked = BTreeSet::from_iter(readme.unwrap().links.iter().map(|it| root.join(it)));
    let mut unlisted = Vec::from_iter(pages.iter().map(|page| &page.path));
    unlisted.retain(|path| path.starts_with(root.join("docs")) && !linked.contains(*path));
    assert!(unlisted.is_empty(), "{unlisted:#?}");
}
