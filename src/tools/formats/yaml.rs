//! YAML as a tree that keeps its tags, which loaders drop or refuse.

use std::collections::HashMap;
use std::rc::Rc;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::Reading;

const DEEPEST: usize = 16;

/// An alias shares its node, so no file grows by being read.
#[derive(Default)]
pub struct Node {
    pub tag: Option<String>,
    /// `None` for a null and for a collection.
    pub text: Option<String>,
    /// Of a mapping, each key and then its value.
    pub items: Vec<Rc<Node>>,
    depth: usize,
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        let mut pairs = self.items.chunks_exact(2);
        let pair = pairs.find(|pair| pair[0].text.as_deref() == Some(key))?;
        Some(&pair[1])
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text.as_deref()
    }
}

pub fn parse(text: &str) -> Reading<Rc<Node>> {
    let mut parser = Parser::new_from_str(text);
    let (mut open, mut anchors) = (Vec::<(usize, Node)>::new(), HashMap::new());
    let mut root = None;
    loop {
        let (event, _) = parser.next_token().map_err(|error| error.to_string())?;
        let (anchor, node) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, Node::default()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (anchor, node) = open.pop().unwrap_or_default();
                (anchor, Rc::new(node))
            }
            Event::Scalar(text, style, anchor, tag) => {
                let is_null = style == TScalarStyle::Plain && matches!(&*text, "" | "~" | "null");
                let node = Node {
                    tag: tag.map(|tag| tag.suffix),
                    text: (!is_null).then_some(text),
                    ..Node::default()
                };
                (anchor, Rc::new(node))
            }
            Event::Alias(anchor) => (0, anchors.get(&anchor).cloned().unwrap_or_default()),
            Event::StreamEnd => return root.ok_or_else(|| "it holds no document".to_owned()),
            _ => continue,
        };
        if node.depth > DEEPEST {
            return Err("it nests too deeply".to_owned());
        }
        anchors.insert(anchor, Rc::clone(&node));
        match open.last_mut() {
            Some((_, parent)) => {
                parent.depth = parent.depth.max(node.depth + 1);
                parent.items.push(node);
            }
            None if root.is_none() => root = Some(node),
            None if node.items.is_empty() => {}
            None => return Err("it holds more than one document".to_owned()),
        }
    }
}
