//! The events of the DevTools protocol that are used, with the fields that are read.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Event {
    #[serde(rename = "Page.lifecycleEvent")]
    Lifecycle { frame_id: String, loader_id: String, name: String },
    #[serde(rename = "Page.frameStoppedLoading")]
    StoppedLoading { frame_id: String },
    #[serde(rename = "Runtime.exceptionThrown")]
    Thrown { exception_details: ExceptionDetails },
    #[serde(rename = "Runtime.consoleAPICalled")]
    Logged(ConsoleCall),
    #[serde(rename = "Network.requestWillBeSent")]
    Sent(RequestSent),
    #[serde(rename = "Network.responseReceived")]
    Answered(ResponseReceived),
    #[serde(rename = "Network.loadingFinished")]
    Ended { request_id: String },
    #[serde(rename = "Network.loadingFailed")]
    Failed { request_id: String, error_text: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionDetails {
    pub text: String,
    pub url: Option<String>,
    pub line_number: i64,
    pub column_number: i64,
    pub stack_trace: Option<StackTrace>,
    pub exception: Option<RemoteObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    pub call_frames: Vec<CallFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallFrame {
    pub url: String,
    pub line_number: i64,
    pub column_number: i64,
}

/// A value of the page's.
#[derive(Deserialize)]
pub struct RemoteObject {
    pub subtype: Option<Subtype>,
    pub value: Option<Value>,
    pub description: Option<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Subtype {
    Error,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConsoleCall {
    #[serde(rename = "type")]
    pub level: ConsoleLevel,
    pub args: Vec<RemoteObject>,
    pub stack_trace: Option<StackTrace>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum ConsoleLevel {
    Error,
    Warning,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestSent {
    pub request_id: String,
    /// Empty for a worker's request.
    pub loader_id: String,
    pub frame_id: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<ResourceType>,
    pub request: Request,
}

#[derive(Deserialize)]
pub struct Request {
    pub url: String,
    pub method: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResponseReceived {
    pub request_id: String,
    #[serde(rename = "type")]
    pub kind: ResourceType,
    pub response: Response,
}

#[derive(Deserialize)]
pub struct Response {
    pub url: String,
    pub status: i64,
}

#[derive(Deserialize)]
pub enum ResourceType {
    Document,
    Stylesheet,
    Image,
    Script,
    #[serde(rename = "XHR")]
    Xhr,
    Fetch,
    #[serde(other)]
    Other,
}
