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
use crate::startup::{Project, Requirements, node, path_in};
use crate::text::{last_lines, pattern};

const OUTPUT_FOLDERS: [&str; 8] = ["dist", "build", "_site", "out", "site", "www", "docs", "public"];
const SHOWN_LINES: usize = 20;
const BRIEF_LINES: usize = 6;

static NO_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\bENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|ENOTCACHED|connection refused|can't connect to|",
        r"name resolution|name or service not known|network is unreachable|fetch failed|failed to fetch",
    ))
});
static NO_TOOL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?im): (command )?not found$|No module named '?(flask|django|fastapi|uvicorn)'?$|",
        r"requires Node|Node\.js version|EADDRINUSE|address already in use|Could not locate the bindings",
    ))
});
static NO_MODULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)No module named '?(\w+|(flask|django|werkzeug)\.[\w.]+)'?$"));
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

/// Why a step failed.
struct Failure {
    why: String,
    /// Absent if the project may not be at fault.
    diagnostic: Option<Diagnostic>,
}

impl Run<'_> {
    pub(super) fn start(&self, mut files: Files, place: Place) -> Result<Started> {
        let plan = &self.plan;
        if plan.shown().is_empty() {
            return Ok(Started::with(Site::serve(files).map_err(|error| error.to_string())));
        }
        let head = files.snapshot.clone();
        let mut prepared = self.prepare(&self.workflows.for_plan(plan), &head, place, true)?;
        prepared.sandbox = prepared.sandbox.for_web_apps();
        let outputs = output_folders(&head, &prepared.checkout.folder)?;
        let failed_build = self.build_site(&head, &prepared)?;
        let site = match (&failed_build, plan.serve_command()) {
            // A development server needs no build. Anything else would show what an earlier one left.
            (Some(build), _) if !plan.has_development_server => {
                Err(Failure { why: build.why.clone(), diagnostic: None })
            }
            (_, Some(command)) => self.start_servers(&head, &prepared, &command)?,
            (_, None) => {
                files.built_in = Some(new_output(&outputs, &prepared.checkout.folder));
                Site::serve(files).map_err(|error| Failure { why: error.to_string(), diagnostic: None })
            }
        };
        let mut gap = None;
        let mut diagnostic = site.as_ref().err().and_then(|failure| failure.diagnostic.clone());
        // What breaks the build is likely to be what keeps the app from starting, and is one fault.
        match failed_build {
            Some(Failure { diagnostic: Some(of_build), .. }) => diagnostic = Some(of_build),
            Some(Failure { why, diagnostic: None }) => gap = Some(why),
            None => {}
        }
        let diagnostics = Vec::from_iter(diagnostic);
        Ok(Started { site: site.map_err(|failure| failure.why), diagnostics, gap, withheld: prepared.withheld })
    }

    fn build_site(&self, head: &Snapshot, prepared: &Prepared) -> Result<Option<Failure>> {
        for command in &self.plan.addons {
            self.say(format!("compiling: {command}"));
            // If it fails, the app says so when it loads the package.
            prepared.sandbox.run(command, &self.options.cancel)?;
        }
        let Some(command) = &self.plan.build else { return Ok(None) };
        self.say(format!("building: {command}"));
        let (ran, _) = prepared.sandbox.run(command, &self.options.cancel)?;
        if ran.passed() {
            return Ok(None);
        }
        let unfinished = ran.status.is_none().then(|| "it did not run to its end".to_owned());
        if let Some(excuse) = excuse(head, prepared, Step::Build, &ran.output)?.or(unfinished) {
            let why = format!("`{command}` could not be tried here: {excuse}{}", in_brief(prepared, &ran.output));
            return Ok(Some(Failure { why, diagnostic: None }));
        }
        let why = format!("`{command}` fails");
        let body = format!("{why}: {}", complaint(&ran.output, SHOWN_LINES));
        let place = place_of(head, command, &ran.output)?;
        Ok(Some(Failure { why, diagnostic: Some(finding("build", "The build fails", body, place)) }))
    }

    fn start_servers(&self, head: &Snapshot, prepared: &Prepared, command: &str) -> Result<Result<Site, Failure>> {
        let failure = |command: &str, output: &str| {
            let Some(excuse) = excuse(head, prepared, Step::Start, output)? else {
                let why = format!("`{command}` does not bring the site up");
                return Ok(Err(Failure { why, diagnostic: Some(did_not_start(head, command, output)?) }));
            };
            let why = format!("the app could not be started here: {excuse}{}", in_brief(prepared, output));
            Ok(Err(Failure { why, diagnostic: None }))
        };
        for step in &self.plan.database {
            self.say(format!("making tables: {step}"));
            let (ran, _) = prepared.sandbox.run(step, &self.options.cancel)?;
            if !ran.passed() {
                return failure(step, &ran.output);
            }
        }
        let shown = self.plan.servers.join(" & ");
        self.say(format!("starting: {shown}"));
        match Site::start(prepared.sandbox.clone(), command, self.plan.ports, &self.options.cancel)? {
            Ok(site) if site.has_no_first_page() => {
                let why = "the app is up, but has no page at `/`. Start it yourself, and give a page as --url";
                Ok(Err(Failure { why: why.to_owned(), diagnostic: None }))
            }
            Ok(site) => Ok(Ok(site)),
            Err(output) => failure(&shown, &output),
        }
    }
}

impl Started {
    pub fn with(site: Result<Site, String>) -> Self {
        Self { site, diagnostics: Vec::new(), gap: None, withheld: Vec::new() }
    }

    /// Adds its findings, and says in the browser's layer what the app had to do without.
    pub fn add_to(&self, examination: &mut Examination) {
        for own in &self.diagnostics {
            // A development server cannot give a file that does not compile either.
            let file = format!("/{} ", paths::split(own.finding.path.as_deref().unwrap_or_default()).1);
            examination.diagnostics.retain(|other| !other.finding.title.contains(&file));
            examination.diagnostics.push(own.clone());
        }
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
        if let Some(excuse) = outside_cause(head, &self.withheld, Step::Start, &output)? {
            return Ok((format!("{why}: {excuse}"), None));
        } else if !self.diagnostics.is_empty() {
            return Ok((why.to_owned(), None));
        }
        let said = format!("{why}. {}", last_lines(&output, 60));
        Ok((why.to_owned(), Some(did_not_start(head, command, &said)?)))
    }
}

/// What the sandbox or this machine lacks, if that may be why a command failed.
fn excuse(head: &Snapshot, prepared: &Prepared, step: Step, output: &str) -> Result<Option<String>> {
    let missing_packages = prepared.sandbox.notes();
    if missing_packages.is_empty() {
        return outside_cause(head, &prepared.withheld, step, output);
    }
    let notes = missing_packages.trim().trim_matches(['[', ']']).replace("]\n[", "; ").replace('\n', " ");
    Ok(Some(format!("{notes}. If you install the packages in your own folder, they are used")))
}

/// What a command said, to follow its excuse. Without its packages, it only says that they are missing.
fn in_brief(prepared: &Prepared, output: &str) -> String {
    if !prepared.sandbox.notes().is_empty() {
        return String::new();
    }
    format!(". It says: {}", complaint(output, BRIEF_LINES).replace('\n', " "))
}

fn outside_cause(head: &Snapshot, withheld: &[Withheld], step: Step, output: &str) -> Result<Option<String>> {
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
    // The guess may have left a package out, or taken a version in which a module has moved.
    if NO_MODULE.is_match(output) && Requirements::of(&Project::of(head)?).is_inferred {
        causes.push("its Python packages had to be guessed from its imports; list them in requirements.txt".to_owned());
    }
    Ok((!causes.is_empty()).then(|| causes.join("; ")))
}

/// The end of a command's output, without the stack frames that would push the message out of it.
fn complaint(output: &str, lines: usize) -> String {
    let messages: Vec<&str> = output.lines().filter(|line| !line.trim_start().starts_with("at ")).collect();
    last_lines(&messages.join("\n"), lines)
}

fn did_not_start(head: &Snapshot, command: &str, output: &str) -> Result<Diagnostic> {
    let body = format!("`{command}` does not bring the site up: {}", complaint(output, SHOWN_LINES));
    Ok(finding("start", "The app does not start", body, place_of(head, command, output)?))
}

fn finding(rule: &str, title: &str, body: String, (path, line): (String, u32)) -> Diagnostic {
    let finding =
        Finding { body, category: Some(Category::Correctness), ..Finding::new(Kind::Bug, Priority::P1, title, 0.9) };
    Diagnostic::new(&Layer::Browser.rule(rule), title, finding.at(&path, line, line))
}

fn place_of(head: &Snapshot, command: &str, output: &str) -> Result<(String, u32)> {
    let project = Project::of(head)?;
    Ok(blamed_line(&project, output).unwrap_or_else(|| (file_of_command(&project, command), 1)))
}

/// The project's own line that the output blames: the last of a Python traceback, and otherwise the first.
fn blamed_line(project: &Project, output: &str) -> Option<(String, u32)> {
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
    blamed
}

/// The script that the command names, or else the file that says what it is.
fn file_of_command(project: &Project, command: &str) -> String {
    let words = || command.split([' ', '(', ')']).rev().map(|word| word.trim_start_matches("./"));
    let manifests = words().map(|folder| path_in(folder, node::MANIFEST));
    let usual = [RepositoryConfig::FILE, node::MANIFEST].into_iter().chain(project.paths());
    let mut candidates = words().map(str::to_owned).chain(manifests).chain(usual.map(str::to_owned));
    let is_shown = |path: &String| {
        project.has("", path) && paths::role(path) != FileRole::Credentials && !project.text("", path).is_empty()
    };
    candidates.find(is_shown).unwrap_or_default()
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

/// The folder in which the build has just put a site, or else the whole checkout.
fn new_output(outputs: &[(PathBuf, Option<SystemTime>)], checkout: &Path) -> PathBuf {
    let checkout = checkout.canonicalize().unwrap_or_else(|_| checkout.to_owned());
    let mut new = outputs.iter().filter(|(folder, before)| written(folder) > *before);
    let output = new.find_map(|(folder, _)| folder.canonicalize().ok());
    // The build could have made it a link to the user's files.
    output.filter(|output| output.starts_with(&checkout)).unwrap_or(checkout)
}

fn written(site: &Path) -> Option<SystemTime> {
    site.join("index.html").metadata().ok()?.modified().ok()
}
