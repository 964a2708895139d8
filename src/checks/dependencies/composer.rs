//! `composer.lock`.

use super::lock::{Lock, Package};
use super::source::Source;
use crate::text::tree::Tree;

/// Packagist holds no files: its packages come from their authors' repositories on these hosts.
const USUAL_HOSTS: [&str; 3] = ["github.com", "gitlab.com", "bitbucket.org"];
const SETTINGS: &str = "_readme hash content-hash aliases minimum-stability stability-flags prefer-stable prefer-lowest \
    platform platform-dev platform-overrides plugin-api-version";
const FIELDS: &str = "name version version_normalized source dist require require-dev conflict provide replace suggest \
    bin type extra autoload autoload-dev notification-url include-path target-dir license authors description homepage \
    keywords support funding time abandoned scripts archive default-branch transport-options php-ext";

pub fn parse(text: &str) -> Result<Lock, String> {
    let tree = Tree::from_json(text)?;
    let mut lock = Lock { records_scripts: true, ..Lock::default() };
    lock.read_top_level(&tree, "packages packages-dev", SETTINGS);
    for list in ["packages", "packages-dev"] {
        for fields in tree.items_of(list) {
            let mut package = Package::named_in(fields)?;
            locate(&mut lock, &mut package, fields);
            if matches!(fields.text_of("type"), Some("composer-plugin" | "composer-installer")) {
                package.script_line = Some(fields.line_of("type"));
            }
            lock.add_detail(&package.release, "list", list.to_owned());
            lock.add(package, fields, FIELDS);
        }
    }
    Ok(lock)
}

/// Composer installs from `dist` or from `source`, so each must be accounted for.
fn locate(lock: &mut Lock, package: &mut Package, fields: &Tree) {
    let version = package.release.version.clone();
    let is_branch = version.starts_with("dev-") || version.ends_with("-dev");
    let mut sources: Vec<Source> = Vec::new();
    for kind in ["source", "dist"] {
        let Some(tree) = fields.get(kind).filter(|tree| !tree.fields().is_empty()) else { continue };
        lock.expect_fields(&package.release.name, tree, "type url reference shasum");
        let address = tree.text_of("url").unwrap_or_default();
        let reference = tree.text_of("reference").unwrap_or_default();
        let mut commits = vec![(reference, tree.line_of("reference"))];
        let source = if tree.text_of("type") == Some("path") {
            Source::local(address)
        } else if kind == "source" {
            Source::git(address)
        } else if let Some((repository, commit)) = archived_repository(address) {
            if commit != reference {
                commits.push((commit, tree.line_of("url")));
            }
            repository
        } else if reference.len() >= 7 {
            Source::download(&address.replace(reference, "*"), &version)
        } else {
            Source::download(address, &version)
        };
        for (commit, line) in commits.into_iter().filter(|(commit, _)| !commit.is_empty()) {
            if is_branch && package.release.revision.is_empty() {
                package.pin(commit, None, line);
            }
            package.add_hash("", "commit", commit, line);
        }
        if let Some(shasum) = tree.text_of("shasum").filter(|shasum| !shasum.is_empty()) {
            package.add_hash("", "archive", shasum, tree.line_of("shasum"));
        }
        if !sources.contains(&source) {
            package.source_line = tree.line_of("url");
            sources.push(source);
        }
    }
    let is_from_packagist = fields.text_of("notification-url") == Some("https://packagist.org/downloads/");
    package.source = match &sources[..] {
        [] => Source::default(),
        [only]
            if is_from_packagist
                && only.origin.split_once('/').is_some_and(|(host, _)| USUAL_HOSTS.contains(&host)) =>
        {
            Source { origin: String::new(), ..only.clone() }
        }
        [only] => only.clone(),
        [source, dist, ..] => Source { address: format!("{dist} (for {source})"), ..dist.clone() },
    };
}

/// The repository and commit, if this is a forge's own archive of one.
fn archived_repository(address: &str) -> Option<(Source, &str)> {
    let forms = [
        ("https://api.github.com/repos/", "/zipball/", "github.com"),
        ("https://gitlab.com/api/v4/projects/", "/repository/archive.zip?sha=", "gitlab.com"),
        ("https://bitbucket.org/", "/get/", "bitbucket.org"),
    ];
    forms.into_iter().find_map(|(start, middle, host)| {
        let (repository, commit) = address.strip_prefix(start)?.split_once(middle)?;
        let repository = Source::git(&format!("https://{host}/{}", repository.replace("%2F", "/")));
        (!commit.contains('/')).then_some((repository, commit.trim_end_matches(".zip")))
    })
}
