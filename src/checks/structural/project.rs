//! A project's own rules, read from its files.

use ast_grep_config::{GlobalRules, RuleConfig, SerializableGlobalRule, SerializableRuleConfig, Severity};
use ast_grep_language::SupportLang;
use globset::{Glob, GlobSet};
use serde_json::Value;

use super::rule::{Config, grammar_of};
use crate::error::{Context, Result};
use crate::paths;

struct ProjectRule {
    config: Config,
    files: Option<GlobSet>,
    ignores: Option<GlobSet>,
}

/// A project's own rules. The built-in ones always run beside them.
#[derive(Default)]
pub struct Rules {
    project: Vec<ProjectRule>,
    utilities: GlobalRules,
    /// Rules for a language that Quorate cannot parse.
    pub unsupported: Vec<String>,
}

const FIX_RULE: &str = "Correct it; `ast-grep scan` checks rules.";

fn documents(path: &str, text: &str) -> Result<Vec<Value>> {
    let read = ast_grep_config::from_multiple::<Value>(text)
        .map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned());
    Ok(read
        .context(format_args!("cannot read {path}"), FIX_RULE)?
        .into_iter()
        .filter(|document| !document.is_null())
        .collect())
}

impl Rules {
    /// Takes the files of ast-grep's `utilDirs`, by path and content. Call it before adding rules that use them.
    pub fn set_utilities(&mut self, files: &[(String, String)]) -> Result<()> {
        let mut utilities: Vec<SerializableGlobalRule<SupportLang>> = Vec::new();
        for (path, text) in files {
            for utility in documents(path, text)?.into_iter().filter(|utility| grammar_of(utility).is_some()) {
                utilities.push(serde_json::from_value(utility).context(format_args!("cannot use {path}"), FIX_RULE)?);
            }
        }
        self.utilities = ast_grep_config::DeserializeEnv::parse_global_utils(utilities)
            .context("cannot use the utility rules", FIX_RULE)?;
        Ok(())
    }

    pub fn add_file(&mut self, path: &str, text: &str) -> Result<()> {
        for rule in documents(path, text)? {
            if rule["language"].as_str().is_some_and(|name| name.parse::<SupportLang>().is_ok())
                && grammar_of(&rule).is_none()
            {
                self.unsupported.push(rule["id"].as_str().unwrap_or(path).to_owned());
                continue;
            }
            let compile = || -> Result<ProjectRule, Box<dyn std::error::Error>> {
                let globs = |key: &str| {
                    let pattern = |glob: &Value| {
                        Glob::new(glob.as_str().or(glob["glob"].as_str()).unwrap_or_default().trim_start_matches("./"))
                    };
                    rule[key]
                        .as_array()
                        .map(|globs| GlobSet::new(globs.iter().map(pattern).collect::<Result<Vec<_>, _>>()?))
                        .transpose()
                };
                let mut written: SerializableRuleConfig<SupportLang> = serde_json::from_value(rule.clone())?;
                if written.id.is_empty() {
                    written.id = paths::without_extension(paths::split(path).1).to_owned();
                }
                Ok(ProjectRule {
                    files: globs("files")?,
                    ignores: globs("ignores")?,
                    config: RuleConfig::try_from(written, &self.utilities)?,
                })
            };
            let compiled = compile().map_err(|error| crate::error::root_cause(error.as_ref()));
            self.project.push(compiled.context(format_args!("cannot use a rule in {path}"), FIX_RULE)?);
        }
        Ok(())
    }

    /// The project's rules for this file.
    pub(super) fn for_file(&self, path: &str, grammar: SupportLang) -> impl Iterator<Item = &Config> {
        let applies = move |rule: &&ProjectRule| {
            let is_included = rule.files.as_ref().is_none_or(|globs| globs.is_match(path))
                && !rule.ignores.as_ref().is_some_and(|globs| globs.is_match(path));
            rule.config.language == grammar && rule.config.severity != Severity::Off && is_included
        };
        self.project.iter().filter(applies).map(|rule| &rule.config)
    }
}
