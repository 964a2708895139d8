//! What Chromium reports of a tab: the requests under way, and what has gone wrong.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use tokio::sync::mpsc::UnboundedReceiver;
use url::Url;

use super::events::{
    ConsoleCall, ConsoleLevel, Event, ExceptionDetails, RemoteObject, RequestSent, ResourceType, ResponseReceived,
    StackTrace, Subtype,
};

/// A request for data that takes longer is taken for a long poll, and is not waited for again.
const MAX_REQUEST: Duration = Duration::from_secs(10);
/// For pages, scripts and what is sent. A development server compiles each when it is first asked for.
const MAX_ANSWER: Duration = Duration::from_secs(25);

static STACK_LINE: LazyLock<Regex> =
    LazyLock::new(|| crate::text::pattern(r"(?m)^\s+at (?:.*? \()?([\w-]+://\S+):(\d+):(\d+)\)?$"));

/// A place in a script as it is served. Lines and columns count from 0.
#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    pub url: Url,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Incident {
    /// With the innermost call first.
    Exception {
        message: String,
        stack: Vec<Frame>,
    },
    /// An error or a warning on the console.
    Logged {
        message: String,
        stack: Vec<Frame>,
        /// An `Error` was logged, and not only words.
        is_error_object: bool,
    },
    Failed {
        url: Url,
        status: u16,
        is_get: bool,
        /// It was for a page, a script or data, and not for something such as an image.
        is_essential: bool,
    },
    /// Something was sent there, and no answer came.
    Unanswered(Url),
    EndlessRedirect(Url),
    /// The server closed the connection without an answer.
    HungUp(Url),
    /// Another origin's, which was not loaded. Styles for fonts or icons alone do not count.
    BlockedScript(Url),
    BlockedStyle(Url),
    BlockedData(Url),
}

struct Request {
    /// Of the document that asked.
    loader: String,
    url: Url,
    is_answered: bool,
    is_get: bool,
    deadline: Instant,
}

pub struct Traffic {
    events: UnboundedReceiver<Event>,
    origins: Vec<url::Origin>,
    main_frame: String,
    open: HashMap<String, Request>,
    long_polls: HashSet<String>,
    incidents: Vec<Incident>,
    is_stuck: bool,
    /// How many requests were sent.
    pub sent: usize,
    /// How many of them may have changed something on the server.
    pub writes: usize,
    /// Whether the latest document can be had again by its address.
    pub is_document_by_get: bool,
}

/// The error's own stack comes first: a framework that throws it again has only itself in `trace`.
fn stack_of(thrown: Option<&RemoteObject>, trace: Option<&StackTrace>) -> Vec<Frame> {
    let description = thrown.and_then(|thrown| thrown.description.as_deref()).unwrap_or_default();
    let own = STACK_LINE.captures_iter(description).filter_map(|found| {
        let number = |index: usize| found[index].parse::<u32>().ok()?.checked_sub(1);
        Some(Frame { url: found[1].parse().ok()?, line: number(2)?, column: number(3)? })
    });
    let reported = trace.into_iter().flat_map(|trace| &trace.call_frames).filter_map(|frame| {
        Some(Frame { url: frame.url.parse().ok()?, line: frame.line_number as u32, column: frame.column_number as u32 })
    });
    own.chain(reported).collect()
}

fn first_line(object: &RemoteObject) -> Option<String> {
    let text = match &object.value {
        Some(serde_json::Value::String(text)) => text.clone(),
        value => object.description.clone().or(value.as_ref().map(ToString::to_string))?,
    };
    text.lines().next().map(str::to_owned)
}

fn exception(details: &ExceptionDetails) -> Incident {
    let mut stack = stack_of(details.exception.as_ref(), details.stack_trace.as_ref());
    if let Some(url) = details.url.as_ref().and_then(|url| url.parse().ok()) {
        stack.push(Frame { url, line: details.line_number as u32, column: details.column_number as u32 });
    }
    let message = details.exception.as_ref().and_then(first_line).unwrap_or_else(|| details.text.clone());
    Incident::Exception { message, stack }
}

fn logged(event: &ConsoleCall) -> Option<Incident> {
    let error = event.args.iter().find(|argument| argument.subtype == Some(Subtype::Error));
    let message = match error {
        Some(error) => first_line(error)?,
        None if matches!(event.level, ConsoleLevel::Error | ConsoleLevel::Warning) => {
            let words = event.args.iter().filter(|argument| argument.value.is_some());
            words.filter_map(first_line).collect::<Vec<_>>().join(" ")
        }
        None => return None,
    };
    let is_error_object = error.is_some() && event.level == ConsoleLevel::Error;
    Some(Incident::Logged { message, stack: stack_of(error, event.stack_trace.as_ref()), is_error_object })
}

impl Traffic {
    pub fn new(events: UnboundedReceiver<Event>, main_frame: String, origins: Vec<url::Origin>) -> Self {
        Self {
            events,
            origins,
            main_frame,
            open: HashMap::new(),
            long_polls: HashSet::new(),
            incidents: Vec::new(),
            is_stuck: false,
            sent: 0,
            writes: 0,
            is_document_by_get: true,
        }
    }

    /// Takes in the events that have arrived.
    pub fn update(&mut self) {
        while let Ok(event) = self.events.try_recv() {
            match event {
                Event::Thrown { exception_details } => self.incidents.push(exception(&exception_details)),
                Event::Logged(event) => self.incidents.extend(logged(&event)),
                Event::Sent(event) => self.note_request(&event),
                Event::Answered(event) => self.note_response(&event),
                Event::Ended { request_id } => _ = self.open.remove(&request_id),
                Event::Failed { request_id, error_text } => self.note_failure(&request_id, &error_text),
                Event::Lifecycle { .. } | Event::StoppedLoading { .. } => {}
            }
        }
    }

    fn note_failure(&mut self, request_id: &str, error_text: &str) {
        let Some(request) = self.open.remove(request_id) else { return };
        match error_text {
            "net::ERR_TOO_MANY_REDIRECTS" => self.incidents.push(Incident::EndlessRedirect(request.url)),
            "net::ERR_EMPTY_RESPONSE" | "net::ERR_CONNECTION_RESET" => {
                self.incidents.push(Incident::HungUp(request.url))
            }
            _ => {}
        }
    }

    fn note_request(&mut self, event: &RequestSent) {
        let Ok(url) = event.request.url.parse::<Url>() else { return };
        if !url.scheme().starts_with("http") {
            return;
        }
        if !self.origins.contains(&url.origin()) {
            self.incidents.extend(match event.kind {
                Some(ResourceType::Script) => Some(Incident::BlockedScript(url)),
                Some(ResourceType::Stylesheet) if !["font", "icon"].iter().any(|word| url.as_str().contains(word)) => {
                    Some(Incident::BlockedStyle(url))
                }
                Some(ResourceType::Fetch | ResourceType::Xhr) => Some(Incident::BlockedData(url)),
                _ => None,
            });
            return;
        }
        let is_get = event.request.method == "GET";
        let patience = match event.kind {
            Some(ResourceType::Document) => {
                if event.frame_id.as_ref() == Some(&self.main_frame) {
                    self.is_document_by_get = is_get;
                    // What the last document lacked says nothing about this one.
                    self.incidents.retain(|incident| !matches!(incident, Incident::BlockedScript(_)));
                    // Requests end with the document that made them, and Chromium does not always say so.
                    self.open.retain(|_, request| request.loader == event.loader_id);
                }
                MAX_ANSWER
            }
            // A worker's script is never reported to have ended.
            Some(ResourceType::Script | ResourceType::Stylesheet) if !event.loader_id.is_empty() => MAX_ANSWER,
            Some(ResourceType::Fetch | ResourceType::Xhr) if !is_get => MAX_ANSWER,
            Some(ResourceType::Fetch | ResourceType::Xhr | ResourceType::Image) => MAX_REQUEST,
            _ => return,
        };
        self.writes += usize::from(!is_get);
        if !(is_get && self.long_polls.contains(url.path())) {
            self.sent += 1;
            let request = Request {
                loader: event.loader_id.clone(),
                url,
                is_answered: false,
                is_get,
                deadline: Instant::now() + patience,
            };
            self.open.insert(event.request_id.clone(), request);
        }
    }

    fn note_response(&mut self, event: &ResponseReceived) {
        let is_data = matches!(event.kind, ResourceType::Fetch | ResourceType::Xhr);
        let is_get = self.open.get(&event.request_id).is_none_or(|request| request.is_get);
        if let Some(request) = self.open.get_mut(&event.request_id) {
            request.is_answered = true;
            // A body that the page does not read is never reported to have ended.
            if is_data {
                request.deadline = Instant::now() + Duration::from_millis(300);
            }
        }
        if let Ok(url) = event.response.url.parse()
            && let Ok(status @ 400..) = u16::try_from(event.response.status)
        {
            let is_essential = is_data || matches!(event.kind, ResourceType::Document | ResourceType::Script);
            self.incidents.push(Incident::Failed { url, status, is_get, is_essential });
        }
    }

    pub fn is_busy(&mut self) -> bool {
        self.update();
        let now = Instant::now();
        for (_, request) in self.open.extract_if(|_, request| request.deadline < now) {
            if request.is_answered {
                continue;
            }
            self.long_polls.insert(request.url.path().to_owned());
            if !request.is_get {
                self.is_stuck = true;
                self.incidents.push(Incident::Unanswered(request.url));
            }
        }
        !self.open.is_empty()
    }

    /// Whether something that was sent has gone unanswered since the last call.
    pub fn take_stuck(&mut self) -> bool {
        self.is_busy();
        std::mem::take(&mut self.is_stuck)
    }

    pub fn take_incidents(&mut self) -> Vec<Incident> {
        self.update();
        std::mem::take(&mut self.incidents)
    }
}
