//! On GitLab a suggestion replaces only the comment's last line, unless its fence says how many lines above it go too.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

const PLAIN: &str = "suggestion";
const MAX_LINES_ABOVE: u32 = 100;
/// GitLab would cut a longer range short, and apply the text to the wrong lines. This is shown as plain code.
const TOO_LONG: &str = "text:suggestion";

pub fn with_range(text: &str, lines_above: u32) -> String {
    let label = match lines_above {
        0 => PLAIN.to_owned(),
        1..=MAX_LINES_ABOVE => format!("{PLAIN}:-{lines_above}+0"),
        _ => TOO_LONG.to_owned(),
    };
    relabel(text, |old| old == PLAIN, &label)
}

pub fn without_range(text: &str) -> String {
    relabel(text, |old| old.starts_with("suggestion:") || old == TOO_LONG, PLAIN)
}

fn relabel(text: &str, is_wanted: impl Fn(&str) -> bool, label: &str) -> String {
    let mut changed = String::new();
    let mut done = 0;
    for (event, range) in Parser::new(text).into_offset_iter() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(old))) = event
            && is_wanted(&old)
            && let Some(offset) = text[range.clone()].find(&*old)
        {
            changed.push_str(&text[done..range.start + offset]);
            changed.push_str(label);
            done = range.start + offset + old.len();
        }
    }
    changed + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_fence_gets_the_range_and_one_that_is_too_long_cannot_be_applied() {
        let text = "````suggestion\n```suggestion\n```\n````";
        assert_eq!(with_range(text, 2), "````suggestion:-2+0\n```suggestion\n```\n````");
        assert!(with_range(text, 101).starts_with("````text:"));
        for lines_above in [0, 2, 101] {
            assert_eq!(without_range(&with_range(text, lines_above)), text);
        }
    }
}
