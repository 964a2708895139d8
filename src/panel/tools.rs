//! The allow-list: every tool that a reviewer can call. Doc comments on arguments are what models read.

use std::sync::LazyLock;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Role, work};
use crate::llm::Tool;
use crate::review::{Finding, Kind, NodeId, Priority, Side, line_number};

pub const NOT_ALLOWED: &str =
    "Reviewers can only read the change and file findings. Finish your review and leave any action to the user.";

#[derive(Debug, Deserialize, JsonSchema)]
pub struct GetDiff {
    /// Without it, lists the changed files.
    pub path: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ReadFile {
    pub path: String,
    #[serde(default, deserialize_with = "line_number")]
    pub start_line: Option<u32>,
    #[serde(default, deserialize_with = "line_number")]
    pub end_line: Option<u32>,
    /// LEFT is before the change.
    pub side: Option<Side>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ListFiles {
    pub path: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Search {
    /// Literal, case-sensitive.
    pub query: String,
    /// A folder or a glob.
    pub path: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct FindSymbol {
    /// `name` or `Type.name`.
    pub name: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct History {
    pub path: String,
}

/// P3s in a list cost less than half of what a call for each does.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct MinorFindings {
    pub findings: Vec<MinorFinding>,
}

/// Other fields are refused, so that a finding with a `priority` of its own is never filed as a P3.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MinorFinding {
    pub path: String,
    #[serde(default, deserialize_with = "line_number")]
    pub line: Option<u32>,
    pub title: String,
}

impl From<MinorFinding> for Finding {
    fn from(minor: MinorFinding) -> Self {
        const CONFIDENCE: f64 = 0.5;
        let finding = Self::new(Kind::Suggestion, Priority::P3, minor.title, CONFIDENCE);
        Self { path: Some(minor.path), start_line: minor.line, ..finding }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct PeerReview {
    pub id: NodeId,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Confirm {
    pub id: NodeId,
    #[serde(default)]
    pub evidence: String,
    /// Another id with the same fault.
    pub duplicate_of: Option<NodeId>,
    /// More findings to confirm.
    pub also: Option<Vec<PeerReview>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Recheck {
    pub id: NodeId,
    pub evidence: String,
    /// True only if the failure can no longer happen.
    pub fixed: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Judge {
    pub id: NodeId,
    /// The fact that settles it, with files and lines.
    pub evidence: String,
    /// From 0 to 1: how likely it is that the defect is real.
    pub confidence: f64,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct AddComment {
    pub body: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct FinishReview {
    pub summary: Option<String>,
    /// If you filed nothing: true if you read the change and found no defect.
    pub nothing_to_file: Option<bool>,
    /// Only when asked: why something that you said is no defect.
    pub withdrawn: Option<String>,
}

macro_rules! tools {
    ($($variant:ident($arguments:ty) = $name:literal: $description:literal,)+) => {
        #[derive(Debug)]
        pub enum ToolCall { $($variant($arguments)),+ }

        impl ToolCall {
            /// The call, or the reason to give the model for refusing it.
            pub fn parse(name: &str, arguments: &Value) -> Result<Self, String> {
                let arguments = if arguments.is_null() { &json!({}) } else { arguments };
                let parsed = match name {
                    $($name => serde_path_to_error::deserialize(arguments).map(Self::$variant),)+
                    _ => return Err(format!("There is no tool `{name}`. {NOT_ALLOWED}")),
                };
                let mut call = parsed.map_err(|error| format!("The arguments are malformed: {error}."))?;
                if let Self::AddNode(finding) = &mut call {
                    take_evidence(finding, arguments);
                }
                Ok(call)
            }
        }

        pub fn definitions() -> Vec<Tool> {
            vec![$(Tool { name: $name, description: $description, schema: schema::<$arguments>() }),+]
        }
    };
}

tools! {
    GetDiff(GetDiff) = "get_diff": "Show one file's diff.",
    ReadFile(ReadFile) = "read_file": "Read a file, or some of its lines.",
    ListFiles(ListFiles) = "list_files": "List a folder.",
    Search(Search) = "search": "Find lines in the repository.",
    FindSymbol(FindSymbol) = "find_symbol": "Find a name's definition and uses.",
    History(History) = "get_history": "List a file's latest commits.",
    AddNode(Box<Finding>) = "add_review_node": "File one finding.",
    AddMinor(MinorFindings) = "add_minor_findings": "File all your P3s.",
    Confirm(Confirm) = "confirm_review_node": "Confirm another reviewer's finding.",
    Challenge(PeerReview) = "challenge_review_node": "Challenge another reviewer's finding, quoting the code.",
    Recheck(Recheck) = "recheck_review_node": "When asked, say whether a finding is fixed.",
    Judge(Judge) = "judge_review_node": "Give your confidence in a challenged finding.",
    AddComment(AddComment) = "add_comment": "Leave a private note. It is not a finding.",
    EditFile(work::EditFile) = "edit_file": "Replace one piece of text in your own copy of a file.",
    WriteFile(work::WriteFile) = "write_file": "Make, overwrite or remove a file in your own copy.",
    SubmitProof(work::SubmitProof) = "submit_proof": "Name the test that you wrote, and the command that runs it.",
    RuleOnPatch(work::RuleOnPatch) = "rule_on_patch": "Authorize the patch, reject it or send it back.",
    ReportPromise(work::ReportPromise) = "report_promise": "Say whether one promise of the plan is kept.",
    OpenPage(work::OpenPage) = "open_page": "Open a page of the site, and read it.",
    Click(work::Click) = "click": "Click something on the page, and read the page.",
    TypeText(work::TypeText) = "type_text": "Put text in a field, or choose an option, and read the page.",
    PressKey(work::PressKey) = "press_key": "Press keys, one after another, and read the page.",
    Wait(work::Wait) = "wait": "Wait, and read the page.",
    Finish(FinishReview) = "finish_review": "Always call this last.",
}

/// A finding's `reasoning` is offered as `evidence`, because Anthropic may refuse a request that asks for reasoning.
fn take_evidence(finding: &mut Finding, arguments: &Value) {
    if let Some(evidence) = arguments["evidence"].as_str() {
        finding.reasoning = Some(match finding.reasoning.take() {
            Some(reasoning) => format!("{evidence}\n\n{reasoning}"),
            None => evidence.to_owned(),
        });
    }
}

/// All on the panel but the judge get one list, whatever their task, so that their requests share a prefix.
pub fn offered_to(role: Role) -> Vec<Tool> {
    const READING: [&str; 6] = ["get_diff", "read_file", "list_files", "search", "find_symbol", "get_history"];
    let is_offered = |name: &str| match role {
        Role::Worker(worker) => worker.has_tool(name),
        _ if name == "add_minor_findings" => role != Role::Judge,
        _ if name.ends_with("_node") => (role == Role::Judge) == (name == "judge_review_node"),
        _ => READING.contains(&name) || matches!(name, "add_comment" | "finish_review"),
    };
    definitions().into_iter().filter(|tool| is_offered(tool.name)).collect()
}

/// The arguments of a call that its tool does not take, and that nothing would therefore record.
pub fn stray_arguments(name: &str, arguments: &Value) -> Vec<String> {
    static DEFINITIONS: LazyLock<Vec<Tool>> = LazyLock::new(definitions);
    let Some(given) = arguments.as_object() else { return vec![arguments.to_string()] };
    let tool = DEFINITIONS.iter().find(|tool| tool.name == name);
    let is_taken = |key: &str| {
        // A finding's evidence goes by two names.
        let is_evidence = name == "add_review_node" && matches!(key, "reasoning" | "evidence");
        is_evidence || tool.is_some_and(|tool| tool.schema["properties"].get(key).is_some())
    };
    let stray = given.iter().filter(|(key, _)| !is_taken(key));
    stray.map(|(_, value)| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect()
}

impl ToolCall {
    pub fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::GetDiff(_)
                | Self::ReadFile(_)
                | Self::ListFiles(_)
                | Self::Search(_)
                | Self::FindSymbol(_)
                | Self::History(_)
        )
    }

    /// A few words for the progress line.
    pub fn activity(&self) -> String {
        let name = |path: &str| crate::paths::split(path).1.to_owned();
        match self {
            Self::ReadFile(ReadFile { path, .. })
            | Self::GetDiff(GetDiff { path: Some(path) })
            | Self::History(History { path }) => {
                format!("reading {}", name(path))
            }
            Self::GetDiff(_) | Self::ListFiles(_) => "listing files".to_owned(),
            Self::Search(Search { query: text, .. }) | Self::FindSymbol(FindSymbol { name: text }) => {
                format!("searching {text}")
            }
            Self::AddNode(_) | Self::AddMinor(_) | Self::AddComment(_) => "writing".to_owned(),
            Self::Confirm(_) | Self::Challenge(_) | Self::Judge(_) => "checking peers".to_owned(),
            Self::Recheck(_) => "checking fixes".to_owned(),
            Self::Finish(_) => "finishing".to_owned(),
            _ => "working".to_owned(),
        }
    }
}

/// A flat schema with no references, unions or formats: the subset that every provider takes.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::openapi3().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    object_schema(&settings.into_generator().into_root_schema_for::<T>().to_value())
}

fn object_schema(full: &Value) -> Value {
    let mut properties = serde_json::Map::new();
    for (name, property) in full["properties"].as_object().into_iter().flatten() {
        let mut kept = json!({});
        for key in ["type", "enum", "description"] {
            if let Some(value) = property.get(key) {
                kept[key] = value.clone();
            }
        }
        if let Some(Value::Array(words)) = kept.get_mut("enum") {
            words.retain(|word| !word.is_null());
        }
        if let Some(items) = property.get("items") {
            kept["items"] = object_schema(items);
        }
        // Anthropic may refuse a request that asks for `reasoning`.
        properties.insert(if name == "reasoning" { "evidence".to_owned() } else { name.clone() }, kept);
    }
    json!({ "type": "object", "properties": properties, "required": full.get("required").unwrap_or(&json!([])) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_argument_has_one_plain_type_and_evidence_comes_first() {
        for tool in definitions() {
            let properties = tool.schema["properties"].as_object().unwrap();
            assert!(properties.values().all(|property| property["type"].is_string()), "{}", tool.schema);
        }
        let schema = schema::<Finding>();
        assert_eq!(schema["properties"].as_object().unwrap().keys().next().unwrap(), "evidence");
        assert_eq!(schema["required"], json!(["kind", "priority", "title", "confidence"]));
        assert_eq!(schema["properties"]["side"]["enum"], json!(["LEFT", "RIGHT"]));
    }
}
