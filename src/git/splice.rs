//! Replaces reviewed lines in a file of the working tree, and leaves every other byte as it is.

use super::anchors::edits;
use super::{Text, follow};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error("are no longer what was reviewed")]
    Changed,
    #[error("already have this fix")]
    AlreadyApplied,
    #[error("are not in UTF-8, and this fix would damage their text")]
    Encoding,
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

/// A line, and its ending.
fn split_ending(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line).len())
}

/// Git may have converted line endings on checkout, so they take no part in a comparison.
fn with_plain_endings(bytes: &[u8]) -> Text {
    Text::new(String::from_utf8_lossy(bytes).lines().flat_map(|line| [line, "\n"]).collect())
}

/// The bytes to write for each wanted line in a file that is not UTF-8. Its encoding is unknown, so a line can only be
/// one that is there already, or plain ASCII. Text that was shown as U+FFFD was never read, so it must stay.
fn in_unknown_encoding<'a>(wanted: &[&'a str], target: &[&'a [u8]]) -> Result<Vec<&'a [u8]>, Mismatch> {
    let mut to_keep = target.iter().map(|line| split_ending(line).0).filter(|line| !line.is_ascii()).peekable();
    let mut written = Vec::new();
    for line in wanted {
        match to_keep.next_if(|kept| String::from_utf8_lossy(kept) == *line) {
            Some(kept) => written.push(kept),
            None if line.is_ascii() => written.push(line.as_bytes()),
            None => return Err(Mismatch::Encoding),
        }
    }
    let is_deletion = wanted.is_empty();
    if to_keep.peek().is_some() && !is_deletion { Err(Mismatch::Encoding) } else { Ok(written) }
}

/// Where line `number` of `reviewed` is in `working`, or what has taken its place.
pub fn line_in(reviewed: &[u8], working: &[u8], number: u32) -> u32 {
    follow(&with_plain_endings(reviewed), &with_plain_endings(working), number, number).start
}

/// `working` with `replacement` in place of what were lines `start` to `end` of `reviewed`.
pub fn splice(
    reviewed: &[u8],
    working: &[u8],
    (start, end): (u32, u32),
    replacement: &str,
) -> Result<Vec<u8>, Mismatch> {
    let old = with_plain_endings(reviewed);
    let new = with_plain_endings(working);
    let edits = edits(&old, &new);
    let before = edits.iter().take_while(|(removed, _)| removed.end <= start).last();
    let at = before.map_or(start, |(removed, added)| added.end + (start - removed.end)) as usize - 1;

    let wanted: Vec<&str> = replacement.lines().map(|line| line.trim_start_matches('\u{feff}')).collect();
    // A fix that only adds lines leaves the reviewed ones in place, and would otherwise apply twice.
    let stands_at = |first: usize| (first..).zip(&wanted).all(|(index, line)| new.line(index as u32 + 1) == *line);
    let extra = wanted.len().saturating_sub((end - start) as usize + 1);
    if extra > 0 && old != new && (at.saturating_sub(extra)..=at).any(stands_at) {
        return Err(Mismatch::AlreadyApplied);
    }
    let was = lines(reviewed);
    let is = lines(working);
    let was = was.get(start as usize - 1..end as usize).ok_or(Mismatch::Changed)?;
    let target = is.get(at..at + was.len()).ok_or(Mismatch::Changed)?;
    let is_edited = edits.iter().any(|(removed, _)| removed.start <= end && start < removed.end);
    if is_edited || was.iter().zip(target).any(|(was, is)| split_ending(was).0 != split_ending(is).0) {
        return Err(if !wanted.is_empty() && stands_at(at) { Mismatch::AlreadyApplied } else { Mismatch::Changed });
    }

    let wanted = match str::from_utf8(working) {
        Ok(_) => wanted.iter().map(|line| line.as_bytes()).collect(),
        Err(_) => in_unknown_encoding(&wanted, target)?,
    };
    let endings = || target.iter().chain(&is).map(|line| split_ending(line).1);
    let usual = endings().find(|ending| !ending.is_empty()).unwrap_or(b"\n");
    let mut out = is[..at].concat();
    if at == 0 && working.starts_with(BYTE_ORDER_MARK) {
        out.extend(BYTE_ORDER_MARK);
    }
    for (index, line) in wanted.iter().enumerate() {
        let own = if index + 1 == wanted.len() { target.last() } else { target[..target.len() - 1].get(index) };
        out.extend(line.iter().chain(own.map_or(usual, |line| split_ending(line).1)));
    }
    out.extend(is[at + was.len()..].concat());
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_other_byte_is_kept() {
        let check = |reviewed: &[u8], working: &[u8], lines, replacement, expected: &[u8]| {
            assert_eq!(splice(reviewed, working, lines, replacement).as_deref(), Ok(expected));
        };
        check(b"a\nb\nc\n", b"new\na\nb\nc\n", (2, 2), "x\ny", b"new\na\nx\ny\nc\n");
        check(b"a\nb\nc\n", b"a\r\nb\r\nc\r\n", (2, 2), "x\ny\n", b"a\r\nx\r\ny\r\nc\r\n");
        check(b"a\r\nb", b"a\r\nb", (2, 2), "x\ny\n", b"a\r\nx\r\ny");
        check(b"\xe9\nb\n\xff", b"\xe9\nb\n\xff", (2, 2), "x", b"\xe9\nx\n\xff");
        check(b"\xef\xbb\xbfa\nb\n", b"\xef\xbb\xbfa\nb\n", (1, 1), "x", b"\xef\xbb\xbfx\nb\n");
        check(b"a\nb\nc\n", b"a\nb\nc\n", (1, 2), "", b"c\n");
    }

    #[test]
    fn lines_that_differ_in_any_way_are_refused() {
        for working in [&b"a\n b\nc\n"[..], b"a\nc\nd\ne\nb\n", b"a\nb\nnew\nc\n", b"a\n", b""] {
            assert_eq!(splice(b"a\nb\nc\n", working, (2, 3), "x"), Err(Mismatch::Changed));
        }
        assert_eq!(splice(b"\xe9\n", b"\xe8\n", (1, 1), "x"), Err(Mismatch::Changed));
    }

    #[test]
    fn a_fix_applies_once() {
        for replacement in ["x", "b\nx", "x\nb", "x\nb\ny"] {
            let once = splice(b"a\nb\nc\n", b"a\nb\nc\n", (2, 2), replacement).unwrap();
            assert_eq!(splice(b"a\nb\nc\n", &once, (2, 2), replacement), Err(Mismatch::AlreadyApplied));
        }
    }
}
