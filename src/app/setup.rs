//! Choosing a model, trying it, and writing that choice into the user's configuration.

use serde_json::json;
use toml_edit::{DocumentMut, Item, Table, value};

use crate::config::{Config, ModelConfig, ModelSlot, Provider, parse_toml, read_if_present};
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::home::{Home, create_private_folder, replace_file};
use crate::llm::{Api, End, Tool, Transcript};
use crate::review::Word;

/// Enough for a local server to load the model.
const TRIAL_TIMEOUT_SECONDS: u64 = 120;

#[derive(Debug, Clone)]
pub struct Choice {
    pub provider: Provider,
    pub model: String,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
}

impl Choice {
    fn table(&self) -> Table {
        let settings = [
            ("provider", Some(self.provider.as_str())),
            ("model", Some(self.model.as_str()).filter(|model| !model.is_empty())),
            ("base_url", self.base_url.as_deref()),
            ("api_key_env", self.api_key_env.as_deref()),
        ];
        settings.into_iter().filter_map(|(key, text)| Some((key, value(text?)))).collect()
    }

    fn config(&self) -> Result<ModelConfig> {
        toml::from_str(&self.table().to_string())
            .map_err(|error| Error::new(error.message(), "Run `quorate setup` again; nothing was changed."))
    }
}

/// The models that the server of `choice` offers. Its own model is not used, and may still be blank.
pub fn list_models(choice: &Choice, environment: &Environment) -> Result<Vec<String>> {
    let config = Choice { model: "any".to_owned(), ..choice.clone() }.config()?;
    let api = Api::new(&config, environment)?;
    block_on(api.list_models())?
}

/// Asks the model for one tool call, as a review would. No code is sent.
pub fn try_tool_call(config: &ModelConfig, environment: &Environment) -> Result<()> {
    let api = Api::new(&ModelConfig { timeout_seconds: TRIAL_TIMEOUT_SECONDS, ..config.clone() }, environment)?;
    let schema = json!({ "type": "object", "properties": { "word": { "type": "string" } }, "required": ["word"] });
    let transcript = Transcript {
        label: "setup",
        system: "You answer only by calling a tool.",
        tools: vec![Tool { name: "echo", description: "Repeat one word.", schema }],
        shared: "This is a test of the connection.",
        own: "Call `echo` with the word `ready`.",
        turns: Vec::new(),
    };
    let reply = block_on(api.reply_without_retries(&transcript))??;
    if reply.calls.iter().any(|call| call.name == "echo" && call.parse_arguments().is_ok()) {
        return Ok(());
    }
    let cause = match reply.end {
        End::Stopped(why) => format!("the model's reply {why}"),
        _ => "the model answered without calling the tool".to_owned(),
    };
    Err(Error::new(cause, "Choose a model that supports tool calls, or turn them on in the server."))
}

fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    Ok(runtime.context("cannot start the network client", "Try again.")?.block_on(work))
}

/// Makes `choice` the default model. Everything else in the file stays as it was written, comments included.
pub fn save(home: &Home, choice: &Choice) -> Result<ModelConfig> {
    let file = home.config_file();
    let written = read_if_present(&file)?;
    let name = file.display().to_string();
    parse_toml::<toml::Table>(&written, &name)?;
    let mut document: DocumentMut =
        written.parse().context(format_args!("cannot edit {name}"), "Correct it by hand.")?;

    let checked = choice.config()?;
    let mut models = Table::new();
    models.set_implicit(true);
    let models = document.entry("models").or_insert(Item::Table(models)).as_table_like_mut();
    let models = models.ok_or_else(|| Error::new(format!("`models` in {name} is not a table"), "Remove that line."))?;
    models.insert(ModelSlot::Default.as_str(), Item::Table(choice.table()));
    let edited = document.to_string();
    parse_toml::<Config>(&edited, &name)?;

    create_private_folder(&home.config)?;
    // The file may be a link into a dotfiles repository.
    let file = file.canonicalize().unwrap_or(file);
    replace_file(&file, edited.as_bytes())?;
    #[cfg(unix)]
    std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o600)).at_path("protect", &file)?;
    Ok(checked)
}
