//! `quorate setup`: asks for what the options leave out, and saves the choice.

use super::args::Setup;
use super::console;
use crate::config::Provider;
use crate::engine::setup::{self, Choice};
use crate::environment::Environment;
use crate::error::Result;

pub fn run(environment: &Environment, arguments: &Setup) -> Result<()> {
    let provider = arguments.provider.map_or_else(|| ask_provider(environment), Ok)?;
    let is_own_server = provider == Provider::OpenAiCompatible;
    let given_or_asked = |given: &Option<String>, is_asked: bool, question: &str| match given {
        None if is_asked => console::ask(question).map(|answer| Some(answer).filter(|answer| !answer.is_empty())),
        given => Ok(given.clone()),
    };
    let base_url =
        given_or_asked(&arguments.base_url, is_own_server, "The server's address, such as http://127.0.0.1:8080/v1:")?;
    let model =
        given_or_asked(&arguments.model, !provider.is_a_program(), "The model's name (it must support tool calls):")?
            .unwrap_or_default();
    let asks_for_key = is_own_server && arguments.provider.is_none();
    let api_key_env =
        given_or_asked(&arguments.api_key_env, asks_for_key, "The variable that holds its key (blank for none):")?;
    let saved = setup::save(&environment.home, &Choice { provider, model, base_url, api_key_env })?;

    let mut lines = vec![
        format!("Saved to {}.", environment.home.config_file().display()),
        format!("Reviews will now send code to {}.", saved.destination()),
    ];
    lines.extend(
        saved
            .api_key_env
            .filter(|name| environment.variable(name).is_none())
            .map(|name| format!("{name} is not set: export your key under that name.")),
    );
    if provider == Provider::Ollama {
        lines.push(
            "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more: its default is too small for a review.".to_owned(),
        );
    }
    lines.push("`quorate demo --live` tries it on a sample change.".to_owned());
    console::print(&lines.join("\n"))
}

fn ask_provider(environment: &Environment) -> Result<Provider> {
    console::note("Which provider should the panel run on? It will be sent the code that you review.");
    for (index, provider) in Provider::ALL.iter().enumerate() {
        let key = provider.default_key_env().filter(|name| environment.variable(name).is_some());
        console::note(&format!(
            "  {}  {provider}{}",
            index + 1,
            key.map(|name| format!("  ({name} is set)")).unwrap_or_default()
        ));
    }
    loop {
        let answer = console::ask("Number or name:")?;
        let numbered = answer.parse::<usize>().ok().and_then(|number| Provider::ALL.get(number.wrapping_sub(1)));
        match numbered.copied().map_or_else(|| answer.parse(), Ok) {
            Ok(provider) => return Ok(provider),
            Err(problem) => console::note(&problem),
        }
    }
}
