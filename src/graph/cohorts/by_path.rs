//! Cohorts from file names alone, quick enough for the first frame.

use std::collections::BTreeMap;

use super::purpose::Purpose;
use crate::paths;
use crate::review::{Cohort, Grouping, Step};
use crate::text::digest;

/// More tests or documents than this are easier to find by folder.
const MAX_GATHERED: usize = 30;

type Files<'a> = Vec<(Purpose, &'a str)>;
/// Files by folder; the folded ones are under `None`.
type Folders<'a> = BTreeMap<Option<&'a str>, Files<'a>>;

/// When there are many folders, those with few files join their parent.
fn roll_up(folders: &mut Folders) {
    const MAX_FOLDERS: usize = 8;
    const FEW_FILES: usize = 4;
    if folders.len() <= MAX_FOLDERS {
        return;
    }
    // In reverse order a folder comes before its parent.
    let mut next = folders.last_key_value().and_then(|(folder, _)| *folder);
    while let Some(folder) = next {
        let parent = paths::split(folder).0;
        if !folder.is_empty() && folders[&next].len() < FEW_FILES {
            let files = folders.remove(&next).unwrap_or_default();
            folders.entry(Some(parent)).or_default().extend(files);
        }
        next = folders.range(..next).next_back().and_then(|(folder, _)| *folder);
    }
}

/// One cohort per folder of code, and a last one for the files that are folded away. The tests, documents, settings
/// and translations of the other folders are one cohort each.
pub fn cohorts_by_path<'a>(files: impl Iterator<Item = (&'a str, bool)>) -> Vec<Cohort> {
    let mut folders = Folders::new();
    for (path, is_folded) in files {
        folders
            .entry((!is_folded).then(|| paths::split(path).0))
            .or_default()
            .push((Purpose::of(path, is_folded), path));
    }
    let mut groups: Vec<(&str, Files)> = Vec::new();
    let has_code = |files: &Files| files.iter().any(|(purpose, _)| matches!(purpose, Purpose::Code | Purpose::Schema));
    for (purpose, title, most) in [
        (Purpose::Settings, "Settings", MAX_GATHERED),
        (Purpose::Translation, "Translations", usize::MAX),
        (Purpose::Documentation, "Documentation", MAX_GATHERED),
        (Purpose::Test, "Tests", MAX_GATHERED),
    ] {
        let count = |files: &Files| files.iter().filter(|(own, _)| *own == purpose).count();
        let holders: Vec<&mut Files> =
            folders.values_mut().filter(|files| !has_code(files) && count(files) > 0).collect();
        if holders.len() > 1 && holders.iter().map(|files| count(files)).sum::<usize>() <= most {
            let mut gathered = Files::new();
            for files in holders {
                gathered.extend(files.extract_if(.., |(own, _)| *own == purpose));
            }
            groups.push((title, gathered));
        }
    }
    folders.retain(|_, files| !files.is_empty());
    roll_up(&mut folders);
    groups.extend(folders.into_iter().map(|(folder, files)| match folder {
        None => ("Lock, generated and vendored files", files),
        Some("") if files.iter().any(|(_, path)| path.contains('/')) => ("Other files", files),
        Some("") => ("Top level", files),
        Some(folder) => (folder, files),
    }));
    for (_, files) in groups.iter_mut() {
        files.sort_unstable();
    }
    groups.sort_by_key(|(_, files)| files[0].0);
    let step = |(purpose, path): &(Purpose, &str)| Step {
        path: (*path).to_owned(),
        reason: purpose.reason().to_owned(),
        uses: Vec::new(),
        is_mechanical: false,
    };
    let cohort = |(title, files): (&str, Files)| Cohort {
        key: digest(12, [title, files[0].0.reason()]),
        title: title.to_owned(),
        grouping: Grouping::Paths,
        blast_radius: 0,
        insights: Vec::new(),
        folded: files[0].0 == Purpose::Folded,
        steps: files.iter().map(step).collect(),
    };
    groups.into_iter().map(cohort).collect()
}
