//! Offers tools over MCP. Each call is handed to whoever holds the other end of a channel.

use std::convert::Infallible;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot, watch};

use crate::error::{Context, Result};
use crate::redact::mask_known;

/// Many clients give a call up after a minute without progress.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

pub struct Request {
    pub name: String,
    pub arguments: Value,
    /// An `Err` is a refusal that the caller can act on.
    pub answer: oneshot::Sender<Result<String, String>>,
    /// What the call is doing, for a client that has asked for progress.
    pub progress: watch::Sender<String>,
}

#[derive(Clone)]
pub struct ToolServer {
    tools: Vec<Tool>,
    instructions: &'static str,
    requests: mpsc::UnboundedSender<Request>,
}

impl ToolServer {
    /// `acts_outside` picks the tools that do more than read code and record findings.
    pub fn new(
        definitions: Vec<super::Tool>,
        acts_outside: impl Fn(&str) -> bool,
        instructions: &'static str,
    ) -> (Self, mpsc::UnboundedReceiver<Request>) {
        let tool = |definition: super::Tool| {
            // Codex cancels any call that is not marked read-only.
            let is_outside = acts_outside(definition.name);
            let hints = ToolAnnotations::new().read_only(!is_outside).destructive(false).open_world(is_outside);
            Tool::new(
                definition.name,
                definition.description,
                definition.schema.as_object().cloned().unwrap_or_default(),
            )
            .with_annotations(hints)
        };
        let (requests, inbox) = mpsc::unbounded_channel();
        (Self { tools: definitions.into_iter().map(tool).collect(), instructions, requests }, inbox)
    }

    /// Serves one client until it goes away.
    pub async fn run(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<()> {
        const NEXT_STEP: &str = "Start it from an MCP client, which speaks on standard input and output.";
        // Boxed, so that the whole protocol is not compiled again for each kind of stream.
        let input: Box<dyn AsyncRead + Send + Unpin> = Box::new(input);
        let output: Box<dyn AsyncWrite + Send + Unpin> = Box::new(output);
        let running = self.serve((input, output)).await.context("the MCP session did not start", NEXT_STEP)?;
        running.waiting().await.map(drop).context("the MCP session broke", NEXT_STEP)
    }
}

impl ServerHandler for ToolServer {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.with_server_info(Implementation::new("quorate", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (answer, answered) = oneshot::channel();
        let (progress, status) = watch::channel("working".to_owned());
        _ = self.requests.send(Request {
            name: call.name.into_owned(),
            arguments: call.arguments.unwrap_or_default().into(),
            answer,
            progress,
        });
        let answer = tokio::select! {
            answer = answered => answer,
            never = report_progress(&context, &status) => match never {},
        };
        let result = match answer.unwrap_or_else(|_| Err("The conversation is over.".to_owned())) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(mask_known(&text).into_owned())]),
            Err(refusal) => CallToolResult::error(vec![ContentBlock::text(mask_known(&refusal).into_owned())]),
        };
        Ok(result.into())
    }
}

async fn report_progress(context: &RequestContext<RoleServer>, status: &watch::Receiver<String>) -> Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        let mut step = 0.0;
        while tokio::time::timeout(PROGRESS_INTERVAL, context.ct.cancelled()).await.is_err() {
            step += 1.0;
            let message = mask_known(&status.borrow()).into_owned();
            let progress = ProgressNotificationParam::new(token.clone(), step).with_message(message);
            // If the client has gone, the session ends by itself.
            _ = context.peer.notify_progress(progress).await;
        }
    }
    std::future::pending().await
}
