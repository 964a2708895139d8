//! Builds an app and brings it up. What stops that is a finding, unless the sandbox or this machine may be why.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;

use super::Run;
use super::commands::{Place, Prepared};
use super::withheld::Withheld;
use crate::checks::Diagnostic;
use crate::config::RepositoryConfig;
use crate::error::Result;
use crate::git::Snapshot;
use crate::paths;
use crate::review::{Category, Extent, FileRole, Finding, Kind, Layer, Priority};
use crate::site::{Examination, Files, Site};
use crate::startup::{Project, node, path_in};
use crate::text::{last_lines, pattern};

const OUTPUT_FOLDERS: [&str; 8] = ["dist", "build", "_site", "out", "site", "www", "docs", "public"];
const SHOWN_LINES: usize = 20;

static NO_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|ENOTCACHED|connection refused|can't connect to|",
        r"name resolution|name or service not known|network is unreachable|fetch failed|failed to fetch",
    ))
});
static NO_TOOL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?im): (command )?not found$|No module named '?(flask|django|fastapi|uvicorn)'?$|",
        r"requires Node|Node\.js version|EADDRINUSE|address already in use|Could not locate the bindings",
    ))
});
/// No setting can cause these.
static FAULT_IN_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"SyntaxError|ReferenceError|NameError|IndentationError|ImportError|ModuleNotFoundError|Cannot find module")
});
/// As Python, and as most other tools, name a line.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"File "([^"\n]+)", line (\d+)|([\w@./\[\]+-]+\.\w+)(?::|\(| \()(\d+)"#));

/// What came of starting the project.
pub struct Started {
    /// Or why there is none.
    pub site: Result<Site, String>,
    pub diagnostics: Vec<Diagnostic>,
    /// Why the build shows nothing, if it could not be tried.
    pub gap: Option<String>,
    pub withheld: Vec<Withheld>,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Build,
    Start,
}

impl Run<'_> {
    pub(super) fn start(&self, mut files: Files, place: Place) -> Result<Started> {
        let plan = &self.plan;
        if plan.shown().is_empty() {
            return Ok(Started::with(Site::serve(files).map_err(|error| error.to_string())));
        }
        let mut started = Started::with(Err(String::new()));
        let head = files.snapshot.clone();
        let cancel = &self.options.cancel;
        let prepared = self.prepare(&self.workflows.to_start(plan), &head, place, true)?;
        let sandbox = prepared.sandbox.clone().for_web_apps();
        for command in &plan.addons {
            self.say(format!("compiling: {command}"));
            // If it fails, the app says so when it loads the package.
            sandbox.run(command, cancel)?;
        }
        let outputs = output_folders(&head, &prepared.checkout.folder)?;
        let mut has_failed_to_build = false;
        if let Some(command) = &plan.build {
            self.say(format!("building: {command}"));
            let (ran, _) = sandbox.run(command, cancel)?;
            has_failed_to_build = !ran.passed();
            if has_failed_to_build {
                let said = last_lines(&ran.output, SHOWN_LINES);
                let unfinished = ran.status.is_none().then(|| "it did not run to its end".to_owned());
                let mut why = format!("`{command}` fails");
                match excuse(&prepared, Step::Build, &ran.output).or(unfinished) {
                    Some(excuse) => {
                        why = format!("`{command}` could not be tried: {excuse}. {}", last_lines(&ran.output, 3));
                        started.gap = Some(why.clone());
                    }
                    None => {
                        let place = place_in(&head, &ran.output)?;
                        let place = place.map_or_else(|| place_of_command(&head, command), Ok)?;
                        started.diagnostics.push(finding("build", "The build fails", format!("{why}: {said}"), place));
                    }
                }
                started.site = Err(why);
            }
        }
        match plan.serve_command() {
            // A development server needs no build. Anything else would show what an earlier one left.
            _ if has_failed_to_build && !plan.has_development_server => {}
            None => {
                let is_new = |(folder, before): &&(PathBuf, Option<SystemTime>)| written(folder) > *before;
                let output = outputs.iter().find(is_new).map_or(&prepared.checkout.folder, |(folder, _)| folder);
                let checkout = prepared.checkout.folder.canonicalize().unwrap_or_default();
                let inside = output.canonicalize().ok().filter(|output| output.starts_with(&checkout));
                files.built_in = inside.or(Some(checkout));
                started.site = Site::serve(files).map_err(|error| error.to_string());
            }
            Some(command) => {
                let mut failure = None;
                for step in &plan.database {
                    self.say(format!("making tables: {step}"));
                    let (ran, _) = sandbox.run(step, cancel)?;
                    if !ran.passed() {
                        failure = Some((step.clone(), format!("it failed. {}", last_lines(&ran.output, SHOWN_LINES))));
                        break;
                    }
                }
                if failure.is_none() {
                    self.say(format!("starting: {}", plan.servers.join(" & ")));
                    match Site::start(sandbox, &command, plan.ports, cancel)? {
                        Ok(site) if site.has_no_first_page() => {
                            let why =
                                "the app is up, but has no page at `/`. Start it yourself, and give a page as --url";
                            started.site = Err(why.to_owned());
                        }
                        Ok(site) => started.site = Ok(site),
                        Err(why) => failure = Some((plan.servers.join(" & "), why)),
                    }
                }
                if let Some((command, why)) = failure
                    && !has_failed_to_build
                {
                    if let Some(excuse) = excuse(&prepared, Step::Start, &why) {
                        let said = last_lines(&why, 8).replace('\n', " ");
                        started.site = Err(format!("the app could not be started here: {excuse}. `{command}`: {said}"));
                    } else {
                        started.diagnostics.push(did_not_start(&head, &command, &why)?);
                        started.site = Err(format!("`{command}` does not bring the site up"));
                    }
                }
            }
        }
        started.withheld = prepared.withheld;
        Ok(started)
    }
}

impl Started {
    pub fn with(site: Result<Site, String>) -> Self {
        Self { site, diagnostics: Vec::new(), gap: None, withheld: Vec::new() }
    }

    /// Adds its findings, and says in the browser's layer what the app had to do without.
    pub fn add_to(&self, examination: &mut Examination) {
        examination.diagnostics.extend(self.diagnostics.iter().cloned());
        let Some(extent) = examination.extents.get_mut(&Layer::Browser) else { return };
        let notes = self.gap.iter().cloned().chain(self.withheld.iter().map(Withheld::note));
        let (Extent::Whole(detail) | Extent::Partial(detail) | Extent::Unavailable(detail)) = extent;
        for note in notes {
            if !detail.contains(&note) {
                *detail += &format!("; {note}");
            }
        }
        if let (Extent::Whole(detail), Some(_)) = (&extent, &self.gap) {
            *extent = Extent::Partial(detail.clone());
        }
    }

    /// For an app that is up and whose first page fails. Returns why nothing could be tried.
    pub fn gave_no_page(&self, head: &Snapshot, command: &str, why: &str) -> Result<(String, Option<Diagnostic>)> {
        let output = self.site.as_ref().map(Site::output).unwrap_or_default();
        if let Some(excuse) = outside_cause(&self.withheld, Step::Start, &output) {
            return Ok((format!("{why}: {excuse}"), None));
        } else if !self.diagnostics.is_empty() {
            return Ok((why.to_owned(), None));
        }
        let said = format!("{why}. {}", last_lines(&output, 60));
        Ok((why.to_owned(), Some(did_not_start(head, command, &said)?)))
    }
}

/// What the sandbox or this machine lacks, if that may be why a command failed.
fn excuse(prepared: &Prepared, step: Step, output: &str) -> Option<String> {
    let missing_packages = prepared.sandbox.notes();
    if missing_packages.is_empty() {
        return outside_cause(&prepared.withheld, step, output);
    }
    let notes = missing_packages.trim().replace('\n', " ");
    Some(format!("{notes} Agree to the fetch, or install the packages in your own folder"))
}

fn outside_cause(withheld: &[Withheld], step: Step, output: &str) -> Option<String> {
    let may_be_why = |file: &&Withheld| {
        let is_named = output.contains(".env") || file.names.iter().any(|name| output.contains(name));
        !FAULT_IN_CODE.is_match(output) && (is_named || (step == Step::Start && file.exists))
    };
    let mut causes: Vec<String> = withheld.iter().filter(may_be_why).map(Withheld::note).collect();
    if NO_NETWORK.is_match(output) {
        causes.push("it needs the network or another server; `sandbox.network = true` lets it reach them".to_owned());
    }
    if NO_TOOL.is_match(output) {
        causes.push(
            "a program, package or port that it needs is not available; supply it, or set `[commands]`".to_owned(),
        );
    }
    if causes.is_empty() { None } else { Some(causes.join("; ")) }
}

fn did_not_start(head: &Snapshot, command: &str, why: &str) -> Result<Diagnostic> {
    let place = place_in(head, why)?.map_or_else(|| place_of_command(head, command), Ok)?;
    let body = format!("`{command}` does not bring the site up: {}", last_lines(why, SHOWN_LINES + 1));
    Ok(finding("start", "The app does not start", body, place))
}

fn finding(rule: &str, title: &str, body: String, (path, line): (String, u32)) -> Diagnostic {
    let finding =
        Finding { body, category: Some(Category::Correctness), ..Finding::new(Kind::Bug, Priority::P1, title, 0.9) };
    Diagnostic::new(&Layer::Browser.rule(rule), title, finding.at(&path, line, line))
}

/// The project's own line that the output blames: the last of a Python traceback, and otherwise the first.
fn place_in(head: &Snapshot, output: &str) -> Result<Option<(String, u32)>> {
    let project = Project::of(head)?;
    let mut blamed = None;
    for found in PLACE.captures_iter(output) {
        let (_, [name, line]) = found.extract();
        let name = name.trim_start_matches("./");
        let Ok(line) = line.parse::<u32>() else { continue };
        // A command in a subfolder names files from there.
        let ending = format!("/{name}");
        let alike = project.paths().filter(|path| *path == name || path.ends_with(&ending));
        let has_the_line = |path: &&str| {
            paths::role(path) != FileRole::Credentials
                && (1..=project.text("", path).lines().count()).contains(&(line as usize))
        };
        let Some(path) = alike.filter(has_the_line).min_by_key(|path| path.len()) else { continue };
        blamed = Some((path.to_owned(), line));
        if found.get(1).is_none() {
            break;
        }
    }
    Ok(blamed)
}

/// The script that the command names, or else the file that says what it is.
fn place_of_command(head: &Snapshot, command: &str) -> Result<(String, u32)> {
    let project = Project::of(head)?;
    let words = || command.split([' ', '(', ')']).rev().map(|word| word.trim_start_matches("./"));
    let manifests = words().map(|folder| path_in(folder, node::MANIFEST));
    let usual = [RepositoryConfig::FILE, node::MANIFEST].into_iter().chain(project.paths());
    let mut candidates = words().map(str::to_owned).chain(manifests).chain(usual.map(str::to_owned));
    let is_shown = |path: &String| {
        project.has("", path) && paths::role(path) != FileRole::Credentials && !project.text("", path).is_empty()
    };
    Ok((candidates.find(is_shown).unwrap_or_default(), 1))
}

/// Where a build may put a site, each with when its first page was last written.
fn output_folders(head: &Snapshot, checkout: &Path) -> Result<Vec<(PathBuf, Option<SystemTime>)>> {
    let project = Project::of(head)?;
    let mut outputs = Vec::new();
    for folder in [""].into_iter().chain(project.folders_with(|name| name == node::MANIFEST)) {
        for output in OUTPUT_FOLDERS.map(|name| checkout.join(path_in(folder, name))) {
            outputs.push((output.clone(), written(&output)));
        }
    }
    Ok(outputs)
}

fn written(site: &Path) -> Option<SystemTime> {
    site.join("index.html").metadata().ok()?.modified().ok()
}
