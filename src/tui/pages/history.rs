//! Who last changed a line, and why.

use super::writer::Writer;
use crate::analysis::LineHistory;
use crate::text::short_sha;

pub fn history(writer: &mut Writer, history: &LineHistory) {
    let Some(commit) = &history.authorship else {
        return writer.heading(&format!("{} is not committed yet", history.place));
    };
    let date = jiff::Timestamp::from_second(commit.time).map(|time| time.strftime(" on %Y-%m-%d").to_string());
    writer.heading(&format!("{} by {}{}", short_sha(&commit.commit), commit.author, date.unwrap_or_default()));
    writer.prose(&commit.message);
    if commit.is_at_cut {
        writer.heading("This clone's history ends here, so the line may be older: `git fetch --unshallow`");
    }
}
