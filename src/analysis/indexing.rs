//! Builds the code graph of a commit, parsing only the blobs that have not been seen before.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::AnalysisContext;
use crate::error::Result;
use crate::git::{Blob, Content, Mode};
use crate::graph::{self, Family, Graph, Language, Manifest, Parsed, PassedOver, SourceFile};
use crate::paths;
use crate::review::Side;

fn cache_name(language: &Language, blob: &Blob) -> String {
    format!("symbols {} {}", language.id(), blob.id())
}

impl AnalysisContext<'_> {
    /// Saves the index from parsing again what the checks have just parsed.
    pub(super) fn keep_symbols(&self, language: &Language, blob: &Blob, parsed: &Result<Parsed, PassedOver>) {
        self.cache.put(&[&cache_name(language, blob)], &parsed.as_ref().map(Parsed::symbols));
    }

    /// `None` if it is not a file in a language that the graph knows.
    pub(super) fn source_file(&self, path: &str, blob: &Blob) -> Result<Option<Result<SourceFile, PassedOver>>> {
        self.check_cancelled()?;
        if !matches!(blob.mode, Mode::File | Mode::Executable) {
            return Ok(None);
        }
        let Some(language) = Language::of_path(path) else {
            return Ok(None);
        };
        let symbols = self.cache.get_or(&[&cache_name(language, blob)], || {
            Ok(match self.snapshot.decoded(blob)? {
                Content::Text(bytes) => graph::symbols_only(language, &String::from_utf8_lossy(&bytes)),
                Content::TooLarge { .. } => Err(PassedOver::TooLarge),
                Content::Binary { .. } => Err(PassedOver::Unparsable),
            })
        });
        Ok(Some(symbols.unwrap_or(Err(PassedOver::Unreadable)).map(|symbols| SourceFile::new(path, language, symbols))))
    }

    fn remembered_source_file(&self, path: &str, blob: &Blob) -> Result<Option<Result<SourceFile, PassedOver>>> {
        let Some(memory) = self.memory else { return self.source_file(path, blob) };
        let content_id = format!("{} {:?}", blob.id(), blob.mode);
        if let Some(file) = memory.source(path, &content_id) {
            return Ok(Some(Ok(file)));
        }
        let read = self.source_file(path, blob)?;
        if let Some(Ok(file)) = &read {
            memory.keep_source(content_id, file);
        }
        Ok(read)
    }

    /// The graph of `tree`, and the files left out of it. No link crosses languages, so only those of the changed
    /// files are indexed.
    pub(super) fn index<'p>(
        &self,
        tree: &[(String, Blob)],
        changed: impl Iterator<Item = &'p str>,
    ) -> Result<(Graph, HashMap<String, PassedOver>)> {
        let families: BTreeSet<Family> = changed
            .filter(|path| !paths::is_vendored(path))
            .filter_map(Language::of_path)
            .map(|language| language.family)
            .collect();
        let is_source =
            |path: &str| Language::of_path(path).is_some_and(|language| families.contains(&language.family));
        let is_manifest = |path: &str| graph::is_manifest(path, |family| families.contains(&family));
        self.snapshot.prefetch_where(|path| !paths::is_vendored(path) && (is_source(path) || is_manifest(path)));
        let own = || tree.par_iter().filter(|(path, _)| !paths::is_vendored(path));
        let sources = own().filter(|(path, _)| is_source(path));
        let read: Vec<_> =
            sources.map(|(path, blob)| Ok((path, self.remembered_source_file(path, blob)?))).collect::<Result<_>>()?;
        let manifests = own().filter(|(path, _)| is_manifest(path));
        let read_text = |path: &str| Some(self.snapshot.text(Side::Right, path).ok()??.as_str().to_owned());
        let manifests = manifests.filter_map(|(path, _)| Manifest::read(path, &read_text)).collect();

        let mut files = Vec::new();
        let mut passed_over = HashMap::new();
        for (path, file) in read {
            match file {
                Some(Ok(file)) => files.push(file),
                Some(Err(why)) => _ = passed_over.insert(path.clone(), why),
                None => {}
            }
        }
        Ok((Graph::remembering(files, manifests, self.memory), passed_over))
    }
}
