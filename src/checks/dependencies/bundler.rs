//! `Gemfile.lock`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lock::{Lock, PROJECT, Package, Release};
use super::source::Source;
use crate::text::pattern;
use crate::text::tree::Tree;

const SOURCE_SECTIONS: [&str; 3] = ["GEM", "GIT", "PATH"];
const SETTING_SECTIONS: [&str; 3] = ["PLATFORMS", "RUBY VERSION", "BUNDLED WITH"];
const OPTIONS: [&str; 7] = ["remote", "revision", "branch", "tag", "ref", "glob", "submodules"];

/// A name, perhaps a version or some constraints, and perhaps checksums.
static GEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([\w.-]+)(?: \(([\w.,<>=~! -]+)\))?!?(?: (\w+=[\w+/=,]+))?$"));

#[derive(Default)]
struct Reader<'a> {
    lock: Lock,
    section: &'a str,
    /// Those of the current section, each with its value and line.
    options: Vec<(&'a str, &'a str, u32)>,
    positions: HashMap<(String, String), usize>,
}

pub fn parse(text: &str) -> Result<Lock, String> {
    let mut reader = Reader::default();
    for (number, line) in (1..).zip(text.lines().map(str::trim_end)).filter(|(_, line)| !line.is_empty()) {
        reader.read(number, line).ok_or_else(|| format!("line {number} is not in Bundler's format"))?;
    }
    Ok(reader.lock)
}

impl<'a> Reader<'a> {
    fn read(&mut self, number: u32, line: &'a str) -> Option<()> {
        let content = line.trim_start();
        let lists_gems = SOURCE_SECTIONS.contains(&self.section);
        match line.len() - content.len() {
            0 => {
                let mut known = SOURCE_SECTIONS.iter().chain(&SETTING_SECTIONS).chain(&["DEPENDENCIES", "CHECKSUMS"]);
                self.section = known.find(|section| **section == line)?;
                self.options.clear();
                if line == "DEPENDENCIES" {
                    self.lock.packages.push(Package::local(PROJECT, number));
                }
            }
            2 if lists_gems && content == "specs:" => {}
            2 if lists_gems => {
                let (option, value) = content.split_once(": ").filter(|(option, _)| OPTIONS.contains(option))?;
                self.options.push((option, value, number));
            }
            4 if lists_gems => {
                let groups = GEM.captures(content)?;
                self.add_gem(Package::new(&groups[1], groups.get(2)?.as_str(), number))?;
            }
            6 if lists_gems => self.add_dependency(content)?,
            2 if self.section == "DEPENDENCIES" => self.add_dependency(content)?,
            2 if self.section == "CHECKSUMS" => self.add_checksums(number, content)?,
            _ if SETTING_SECTIONS.contains(&self.section) => {
                self.lock.add_setting(self.section, &Tree::scalar(number, format!("{content} ")));
            }
            _ => return None,
        }
        Some(())
    }

    fn add_gem(&mut self, mut gem: Package) -> Option<()> {
        let option = |wanted: &str| self.options.iter().find(|(option, ..)| *option == wanted);
        let remotes: Vec<_> = self.options.iter().filter(|(option, ..)| *option == "remote").collect();
        let (_, remote, line) = remotes.last()?;
        gem.source_line = *line;
        gem.source = match self.section {
            "GEM" if remotes.len() == 1 => Source::url(remote).or_public(&["rubygems.org"]),
            _ if remotes.len() > 1 => {
                let addresses: Vec<String> = remotes.iter().map(|(_, remote, _)| Source::url(remote).address).collect();
                Source::exact(addresses.join(" or "))
            }
            "GIT" => Source::git(remote),
            _ => Source::local(remote),
        };
        if let Some((_, commit, line)) = option("revision")
            && self.section == "GIT"
        {
            gem.pin(commit, option("tag").map(|(_, tag, _)| *tag), *line);
        }
        for (option, value, _) in &self.options {
            self.lock.add_detail(&gem.release, option, (*value).to_owned());
        }
        self.positions.insert((gem.release.name.clone(), gem.release.version.clone()), self.lock.packages.len());
        self.lock.packages.push(gem);
        Some(())
    }

    fn add_dependency(&mut self, content: &str) -> Option<()> {
        if !GEM.is_match(content) {
            return None;
        }
        let owner: Release = self.lock.packages.last()?.release.clone();
        self.lock.add_detail(&owner, "dependencies", content.to_owned());
        Some(())
    }

    fn add_checksums(&mut self, number: u32, content: &str) -> Option<()> {
        let groups = GEM.captures(content)?;
        let checksums = groups.get(3).map_or("", |checksums| checksums.as_str());
        let name = &groups[1];
        let version = groups.get(2)?.as_str();
        // Bundler lists its own checksum, although it is in no source section.
        let position = *self.positions.entry((name.to_owned(), version.to_owned())).or_insert_with(|| {
            self.lock.packages.push(Package::new(name, version, number));
            self.lock.packages.len() - 1
        });
        let gem = &mut self.lock.packages[position];
        for (algorithm, value) in checksums.split(',').filter_map(|checksum| checksum.split_once('=')) {
            gem.add_hash("", algorithm, value, number);
        }
        let release = gem.release.clone();
        self.lock.add_detail(&release, "checksum", checksums.to_owned());
        Some(())
    }
}
