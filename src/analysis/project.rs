//! A repository's own settings and rules, as the base commit has them. The change itself has no say.

use serde::Deserialize;

use crate::checks::Rules;
use crate::config::RepositoryConfig;
use crate::error::{Context, Error, Result};
use crate::git::{Content, Snapshot};
use crate::review::Side;
use crate::text::digest;

const AST_GREP_CONFIG: &str = "sgconfig.yml";
const OWN_RULES: &str = ".quorate/rules";

pub fn repository_config(snapshot: &Snapshot) -> Result<RepositoryConfig> {
    match snapshot.read(Side::Left, RepositoryConfig::FILE)? {
        None => Ok(RepositoryConfig::default()),
        Some(Content::Text(bytes)) => RepositoryConfig::parse(
            &String::from_utf8_lossy(&bytes),
            if snapshot.base == snapshot.head { "" } else { " in the base commit" },
        ),
        Some(_) => Err(Error::new(format!("{} is not UTF-8 text", RepositoryConfig::FILE), "Save it again as UTF-8.")),
    }
}

#[derive(Default)]
pub struct ProjectRules {
    pub rules: Rules,
    /// Of their files, for the keys of cached results.
    pub digest: String,
    /// The first file that could not be used. The others still are.
    pub problem: Option<Error>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AstGrepConfig {
    rule_dirs: Vec<String>,
    util_dirs: Vec<String>,
}

pub fn rules(snapshot: &Snapshot) -> ProjectRules {
    read_rules(snapshot).unwrap_or_else(|error| ProjectRules { problem: Some(error), ..ProjectRules::default() })
}

fn read_rules(snapshot: &Snapshot) -> Result<ProjectRules> {
    let config: AstGrepConfig = match snapshot.text(Side::Left, AST_GREP_CONFIG)? {
        Some(text) => ast_grep_config::from_str(text.as_str())
            .context(format_args!("cannot read {AST_GREP_CONFIG}"), "Correct it.")?,
        None => AstGrepConfig::default(),
    };
    let files_in = |folders: &[String]| -> Result<Vec<(String, String)>> {
        let folders: Vec<String> = folders.iter().filter_map(|folder| crate::paths::join("", folder)).collect();
        let listed = if folders.is_empty() { Vec::new() } else { snapshot.files(Side::Left, &folders)? };
        let yaml = listed.into_iter().filter(|(path, _)| crate::paths::has_extension(path, crate::paths::YAML));
        let not_text = |path: &str| Error::new(format!("{path} is not UTF-8 text"), "Save it again as UTF-8.");
        yaml.map(|(path, blob)| {
            Ok((path.clone(), snapshot.blob_text(&blob)?.ok_or_else(|| not_text(&path))?.as_str().to_owned()))
        })
        .collect()
    };
    let utilities = files_in(&config.util_dirs)?;
    let files = files_in(&[config.rule_dirs, vec![OWN_RULES.to_owned()]].concat())?;
    let mut rules = Rules::default();
    rules.set_utilities(&utilities)?;
    let problems: Vec<Error> = files.iter().filter_map(|(path, text)| rules.add_file(path, text).err()).collect();
    let digest = digest(16, utilities.iter().chain(&files).flat_map(|(path, text)| [path, text]));
    Ok(ProjectRules { rules, digest, problem: problems.into_iter().next() })
}
