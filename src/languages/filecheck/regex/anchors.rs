//! Two ways in which LLVM's engine treats anchors unlike POSIX. Verdicts have to follow LLVM.
//!
//! A back-reference stands for a copy of its group as well, so the group's anchors have to hold
//! again. And at one place, no line anchor is passed after a word anchor. A small regex passes no
//! second word anchor either, and no more line anchors than were written, however many copies a
//! count or a back-reference makes.

use super::syntax::{Anchor, RegexNode, Syntax};

/// LLVM keeps the states of a regex up to this size in one word, and advances them differently.
const SMALL: usize = 64;

/// The nodes at every depth.
fn all(nodes: &[RegexNode]) -> Vec<&RegexNode> {
    let with_children = nodes.iter().flat_map(|node| {
        let children = match node {
            RegexNode::Group(_, body) => all(body),
            RegexNode::Alternatives(branches) => {
                branches.iter().flat_map(|branch| all(branch)).collect()
            }
            RegexNode::Repeat { node, .. } => all(std::slice::from_ref(node)),
            _ => Vec::new(),
        };
        std::iter::once(node).chain(children)
    });
    with_children.collect()
}

fn group(syntax: &Syntax, number: usize) -> Option<&[RegexNode]> {
    all(&syntax.nodes).into_iter().find_map(|node| match node {
        RegexNode::Group(own, body) if *own == number => Some(&body[..]),
        _ => None,
    })
}

pub(super) fn anchored_group(syntax: &Syntax, number: usize) -> Option<&[RegexNode]> {
    group(syntax, number)
        .filter(|body| all(body).iter().any(|node| matches!(node, RegexNode::Anchor(_))))
}

/// How many anchors can be passed at one place.
#[derive(Clone, Copy)]
pub(super) enum Limits {
    /// With the number of `^` and of `$` that were written.
    Small([usize; 2]),
    Large,
}

/// `None` if they can make no difference to this regex, whose NFA has `copies` anchors.
pub(super) fn limits(syntax: &Syntax, copies: usize) -> Option<Limits> {
    if copies < 2 {
        return None;
    }
    let nodes = all(&syntax.nodes);
    let written = [Anchor::LineStart, Anchor::LineEnd].map(|wanted| {
        nodes
            .iter()
            .filter(|node| matches!(node, RegexNode::Anchor(anchor) if *anchor == wanted))
            .count()
    });
    let line_anchors = written[0] + written[1];
    if copies == line_anchors {
        return None;
    }
    if 2 + states(syntax, &syntax.nodes) <= SMALL {
        return Some(Limits::Small(written));
    }
    let has_word_anchor = nodes
        .iter()
        .any(|node| matches!(node, RegexNode::Anchor(Anchor::WordStart | Anchor::WordEnd)));
    (has_word_anchor && line_anchors > 0).then_some(Limits::Large)
}

/// As LLVM counts them, but only until it is clear that there are more than `SMALL`.
fn states(syntax: &Syntax, nodes: &[RegexNode]) -> usize {
    let mut total = 0;
    for node in nodes {
        total += match node {
            _ if total > SMALL => break,
            RegexNode::Literal(run) => run.len(),
            RegexNode::Set(_) | RegexNode::Anchor(_) => 1,
            RegexNode::BackReference(number) => {
                2 + states(syntax, group(syntax, *number).unwrap_or_default())
            }
            RegexNode::Group(_, body) => 2 + states(syntax, body),
            RegexNode::Alternatives(branches) => {
                branches.iter().map(|branch| 2 + states(syntax, branch)).sum()
            }
            RegexNode::Repeat { node, min, max } => {
                let (one, least) =
                    (states(syntax, std::slice::from_ref(node)), (*min).max(1) as usize);
                let further = max.map_or(2, |max| (max as usize - least) * (one + 4));
                least * one
                    + further
                    + if *min > 0 {
                        0
                    } else if max.is_some() {
                        4
                    } else {
                        2
                    }
            }
        };
    }
    total.min(SMALL + 1)
}
