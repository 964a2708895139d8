//! A record as plain text and as Markdown.

use crate::render::record::Block;
use crate::text::{markdown, terminal};

const WIDTH: usize = 100;

pub fn text(blocks: &[Block]) -> String {
    let mut lines = Vec::new();
    for (block, width) in crate::render::record::with_label_widths(blocks) {
        match block {
            Block::Heading(text) => lines.extend([String::new(), terminal::line(text).into_owned()]),
            Block::Prose(text) => lines.extend(terminal::wrap(text, WIDTH)),
            Block::Code(_, code) => lines.extend(code.lines().map(|line| format!("    {line}"))),
            Block::Row(mark, label, text) => {
                let leads = [format!("{} {label:width$}", mark.mark())]
                    .into_iter()
                    .chain(std::iter::repeat(" ".repeat(width + 2)));
                lines.extend(
                    leads
                        .zip(terminal::wrap_item(text, WIDTH - width - 4))
                        .map(|(lead, line)| format!("{lead}  {line}")),
                );
            }
        }
    }
    lines.join("\n").trim_start().to_owned()
}

pub fn as_markdown(blocks: &[Block]) -> String {
    let block = |(index, block): (usize, &Block)| match block {
        Block::Heading(text) => format!("\n{} {}\n", if index == 0 { "#" } else { "##" }, markdown::line(text)),
        Block::Prose(text) => format!("\n{}\n", markdown::block(text)),
        Block::Code(language, code) => format!("\n{}\n", markdown::fence(language, code)),
        Block::Row(mark, label, text) => {
            let label = if label.is_empty() { String::new() } else { format!("**{label}** ") };
            format!("- {} {label}{}", mark.mark(), text.lines().map(markdown::line).collect::<Vec<_>>().join("  \n  "))
        }
    };
    blocks.iter().enumerate().map(block).collect::<Vec<_>>().join("\n").trim().to_owned()
}
