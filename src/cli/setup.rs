//! `quorate setup`: asks for what the options leave out, saves the choice and tries it.

use super::args::Setup;
use super::console;
use crate::app::setup::{self, Choice};
use crate::config::Provider;
use crate::environment::Environment;
use crate::error::Result;
use crate::review::Word;
use crate::text::name_some;

const MAX_LISTED_MODELS: usize = 200;

pub fn run(environment: &Environment, arguments: &Setup) -> Result<()> {
    let connects_an_agent = arguments.agent || arguments.mcp || arguments.skill || arguments.hook;
    let model_options = [&arguments.model, &arguments.base_url, &arguments.api_key_env];
    if !connects_an_agent || arguments.provider.is_some() || model_options.iter().any(|option| option.is_some()) {
        choose_model(environment, arguments)?;
    }
    if connects_an_agent {
        return super::agents::install(environment, arguments);
    }
    console::note("In a clone, `quorate setup --agent` connects your coding agent.");
    Ok(())
}

fn choose_model(environment: &Environment, arguments: &Setup) -> Result<()> {
    let provider = arguments.provider.map_or_else(|| ask_provider(environment), Ok)?;
    let is_own_server = provider == Provider::OpenAiCompatible;
    let given_or_asked = |given: &Option<String>, is_asked: bool, question: &str| match given {
        None if is_asked => console::ask(question).map(|answer| Some(answer).filter(|answer| !answer.is_empty())),
        given => Ok(given.clone()),
    };
    let base_url =
        given_or_asked(&arguments.base_url, is_own_server, "The server's address, such as http://127.0.0.1:8080/v1:")?;
    let asks_for_key = is_own_server && arguments.provider.is_none();
    let api_key_env =
        given_or_asked(&arguments.api_key_env, asks_for_key, "The variable that holds its key (blank for none):")?;
    let mut choice = Choice { provider, model: arguments.model.clone().unwrap_or_default(), base_url, api_key_env };
    if arguments.model.is_none() && !provider.is_a_program() {
        choice.model = ask_model(&choice, environment)?;
    }
    let saved = setup::save(&environment.home, &choice)?;
    console::print(&format!("Saved to {}.", environment.home.config_file().display()))?;
    console::print(&format!("Reviews will now send code to {}.", saved.destination()))?;

    if let Some(name) = saved.api_key_env.as_ref().filter(|name| environment.variable(name).is_none()) {
        console::print(&format!("{name} is not set: export your key under that name."))?;
    } else if !provider.is_a_program() {
        console::note("Trying one tool call…");
        if let Err(error) = setup::try_tool_call(&saved, environment) {
            console::print(&format!("It does not work yet: {error}"))?;
            let offered = setup::list_models(&choice, environment).unwrap_or_default();
            if !offered.is_empty() && !offered.contains(&saved.model) {
                console::print(&format!("The server offers {}.", name_some(&offered, 20)))?;
            }
            return Ok(());
        }
        console::print("The model answered with a tool call.")?;
    }
    console::print("`quorate demo --live` tries it on a sample change.")
}

fn ask_model(choice: &Choice, environment: &Environment) -> Result<String> {
    let offered = setup::list_models(choice, environment).unwrap_or_else(|error| {
        console::note(&format!("The models cannot be listed: {}.", error.cause));
        Vec::new()
    });
    for (index, name) in offered.iter().take(MAX_LISTED_MODELS).enumerate() {
        console::note(&format!("{:>3}  {name}", index + 1));
    }
    if offered.len() > MAX_LISTED_MODELS {
        console::note(&format!("     and {} more", offered.len() - MAX_LISTED_MODELS));
    }
    let or_number = if offered.is_empty() { "" } else { " or number" };
    let answer = console::ask(&format!("The model's name{or_number} (it must support tool calls):"))?;
    let numbered = answer.parse::<usize>().ok().and_then(|number| offered.get(number.wrapping_sub(1)));
    Ok(numbered.cloned().unwrap_or(answer))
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
