//! Cohorts from file names alone, quick enough for the first frame.

use std::collections::BTreeMap;

use crate::paths;
use crate::review::{Cohort, Grouping, Step};
use crate::text::digest;

/// What a file is for. Also the order of reading, within a cohort and between cohorts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Code,
    Settings,
    Documentation,
    Test,
    Folded,
}

impl Purpose {
    fn of(path: &str, is_folded: bool) -> Self {
        let name = paths::split(path).1;
        let is_settings =
            [".toml", ".json", ".yaml", ".yml", ".ini", ".cfg", ".mod"].iter().any(|end| name.ends_with(end));
        match () {
            () if is_folded => Self::Folded,
            () if paths::is_test(path) => Self::Test,
            () if paths::is_documentation(path) => Self::Documentation,
            () if is_settings || name.starts_with('.') => Self::Settings,
            () => Self::Code,
        }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Settings => "settings",
            Self::Documentation => "docs",
            Self::Test => "tests",
            Self::Folded => "not sent to models",
        }
    }
}

/// Files by folder; the folded ones are under `None`.
type Folders<'a> = BTreeMap<Option<&'a str>, Vec<(Purpose, &'a str)>>;

/// When there are many folders, those with few files join their parent.
fn roll_up(folders: &mut Folders) {
    const MOST_FOLDERS: usize = 8;
    const FEW_FILES: usize = 4;
    if folders.len() <= MOST_FOLDERS {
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

/// One cohort per folder, and a last one for the files that are folded away.
pub fn cohorts_by_path<'a>(files: impl Iterator<Item = (&'a str, bool)>) -> Vec<Cohort> {
    let mut folders = Folders::new();
    for (path, is_folded) in files {
        folders
            .entry((!is_folded).then(|| paths::split(path).0))
            .or_default()
            .push((Purpose::of(path, is_folded), path));
    }
    roll_up(&mut folders);
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.iter_mut().for_each(|(_, files)| files.sort_unstable());
    folders.sort_by_key(|(_, files)| files[0].0);
    let cohort = |(folder, files): (Option<&str>, Vec<(Purpose, &str)>)| Cohort {
        key: digest(12, folder),
        title: match folder {
            None => "Lock, generated and vendored files",
            Some("") if files.iter().any(|(_, path)| path.contains('/')) => "Other files",
            Some("") => "Top level",
            Some(folder) => folder,
        }
        .to_owned(),
        grouping: Grouping::Paths,
        blast_radius: 0,
        insights: Vec::new(),
        folded: folder.is_none(),
        steps: files
            .iter()
            .map(|(purpose, path)| Step {
                path: (*path).to_owned(),
                reason: purpose.reason().to_owned(),
                uses: Vec::new(),
            })
            .collect(),
    };
    folders.into_iter().map(cohort).collect()
}
