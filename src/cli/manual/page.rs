//! Reads the Markdown pages of the manual.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub headings: Vec<String>,
    pub links: Vec<String>,
    pub inline_code: Vec<String>,
    pub blocks: Vec<CodeBlock>,
}

pub struct CodeBlock {
    /// Empty for an indented block.
    pub language: String,
    pub text: String,
}

impl Page {
    /// Those at the top of the repository, and those under `docs/`.
    pub fn all() -> Vec<Self> {
        let top = fs::read_dir(repository()).unwrap();
        let docs = ignore::Walk::new(repository().join("docs"));
        (top.map(|entry| entry.unwrap().path()))
            .chain(docs.map(|entry| entry.unwrap().into_path()))
            .filter(|path| path.extension().is_some_and(|it| it == "md"))
            .map(Self::read)
            .collect()
    }

    fn read(path: PathBuf) -> Self {
        let markdown = fs::read_to_string(&path).unwrap();
        let mut page = Self {
            path: path.canonicalize().unwrap(),
            ..Self::default()
        };
        let (mut text, mut language) = (String::new(), String::new());
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    if let CodeBlockKind::Fenced(name) = kind {
                        language = name.into_string();
                    }
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push(CodeBlock {
                    language: std::mem::take(&mut language),
                    text: text.clone(),
                }),
                Event::Text(part) => text.push_str(&part),
                Event::Code(code) => {
                    text.push_str(&code);
                    page.inline_code.push(code.into_string());
                }
                _ => {}
            }
        }
        page
    }
}
