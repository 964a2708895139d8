//! A conversation, in the form that every protocol is written from and read into.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

/// Everything said so far. What several conversations share comes first, so that providers can cache it.
#[derive(Debug, Serialize)]
pub struct Transcript<'a> {
    /// What the conversation is for. It is sent as the header `x-quorate-role`, and no model reads it.
    pub label: &'a str,
    pub system: &'a str,
    pub tools: Vec<Tool>,
    /// The start of the first message, which other conversations also start with.
    pub shared: &'a str,
    /// The rest of the first message.
    pub own: &'a str,
    pub turns: Vec<Turn>,
}

impl Transcript<'_> {
    /// The first message as one text, since some chat templates refuse two user messages in a row.
    pub(super) fn opening(&self) -> String {
        format!("{}\n\n{}", self.shared, self.own)
    }

    /// The size of what a server has to read. Thinking is left out, because servers may drop it.
    pub(super) fn bytes(&self) -> usize {
        let tools: usize = self.tools.iter().map(|tool| tool.description.len() + tool.schema.to_string().len()).sum();
        let turns: usize = self.turns.iter().map(Turn::bytes).sum();
        self.system.len() + tools + self.shared.len() + self.own.len() + turns
    }
}

#[derive(Debug, Serialize)]
pub enum Turn {
    /// A whole reply, which is sent back as it came.
    Reply(Reply),
    /// Plain words in place of a reply that the provider would refuse to take back.
    Assistant(String),
    User(String),
    /// One result for each call of the reply before it.
    Results(Vec<ToolResult>),
}

impl Turn {
    fn bytes(&self) -> usize {
        match self {
            Self::Reply(reply) => reply.bytes(),
            Self::Assistant(text) | Self::User(text) => text.len(),
            Self::Results(results) => results.iter().map(|result| result.text.len()).sum(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub end: End,
    pub tokens: Tokens,
    /// The reply in the provider's own form. It holds signed thinking, which must go back unchanged and in order.
    pub native: Value,
}

impl Reply {
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + self.calls.iter().map(|call| call.arguments.len()).sum::<usize>()
    }

    /// The turn that stands for this reply from now on. Providers refuse an unfinished or empty message.
    pub fn into_turn(self) -> Turn {
        let has_text = !self.text.trim().is_empty();
        if self.end == End::Complete && (has_text || !self.calls.is_empty()) {
            Turn::Reply(self)
        } else {
            Turn::Assistant(if has_text { self.text } else { "…".to_owned() })
        }
    }

    /// Marks the calls that cannot be trusted to be whole, even if their arguments happen to parse.
    pub(super) fn mark_unfinished_calls(&mut self) {
        let whole = match self.end {
            End::Complete => self.calls.len(),
            End::CutOff => self.calls.len().saturating_sub(1),
            End::Malformed | End::Stopped(_) => 0,
        };
        for call in &mut self.calls[whole..] {
            call.is_unfinished = true;
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    #[default]
    Complete,
    /// It reached the limit on output tokens.
    CutOff,
    /// The provider could not read the model's tool calls.
    Malformed,
    /// It was ended for a reason that asking again would not remove. Completes "its reply …".
    Stopped(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// The whole prompt, with the parts that were read from and written to the cache.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Thinking included.
    pub output: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolCall {
    /// Empty where the protocol has none.
    pub id: String,
    pub name: String,
    /// As the model wrote them, which need not be JSON.
    pub arguments: String,
    is_unfinished: bool,
}

impl ToolCall {
    /// Protocols give `arguments` as an object or as text that holds one.
    pub fn new(id: &str, name: &str, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        Self { id: id.to_owned(), name: name.to_owned(), arguments, is_unfinished: false }
    }

    /// The arguments and any words after them, or what to tell the model so that it tries again.
    pub fn parse_arguments(&self) -> Result<(Value, &str), String> {
        if self.is_unfinished {
            return Err("The call did not arrive whole. Make it again.".to_owned());
        }
        let mut values = serde_json::Deserializer::from_str(&self.arguments).into_iter::<Value>();
        let arguments = match values.next() {
            None | Some(Ok(Value::Null)) => json!({}),
            Some(Ok(arguments)) if arguments.is_object() => arguments,
            Some(Ok(_)) => return Err("The arguments are malformed: they must be a JSON object.".to_owned()),
            Some(Err(error)) => return Err(format!("The arguments are malformed: {error}.")),
        };
        // More JSON is a second call, or the rest of this one after a brace that closed too early.
        let rest = self.arguments[values.byte_offset()..].trim();
        if rest.contains('{') || rest.contains("\":") {
            return Err("The arguments are malformed: give one JSON object in each call.".to_owned());
        }
        Ok((arguments, rest))
    }

    /// What stands for the arguments when the call is sent back. Servers refuse anything but an object.
    pub(super) fn valid_arguments(&self) -> Value {
        self.parse_arguments().map_or_else(|_| json!({}), |(arguments, _)| arguments)
    }

    /// The same as text, and byte for byte if the model's own is valid.
    pub(super) fn valid_arguments_text(&self) -> String {
        match serde_json::from_str(&self.arguments) {
            Ok(Value::Object(_)) => self.arguments.clone(),
            _ => self.valid_arguments().to_string(),
        }
    }

    /// Gives the call an id if it has none of its own. Mistral takes only nine letters and digits.
    pub(super) fn with_unique_id(mut self, taken: &mut std::collections::HashSet<String>) -> Self {
        while self.id.is_empty() || !taken.insert(self.id.clone()) {
            self.id = uuid::Uuid::new_v4().simple().to_string()[..9].to_owned();
        }
        self
    }
}

#[derive(Debug, Serialize)]
pub struct ToolResult {
    pub call_id: String,
    pub name: String,
    pub text: String,
}
