//! Choosing a model, and writing that choice into the user's configuration.

use toml_edit::{DocumentMut, Item, Table, value};

use crate::config::{Config, ModelConfig, ModelSlot, Provider, parse_toml, read_if_present};
use crate::error::{Context, Error, Result};
use crate::home::{Home, create_private_folder, replace_file};

#[derive(Debug, Clone)]
pub struct Choice {
    pub provider: Provider,
    pub model: String,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
}

/// Makes `choice` the default model. Everything else in the file stays as it was written, comments included.
pub fn save(home: &Home, choice: &Choice) -> Result<ModelConfig> {
    let file = home.config_file();
    let (written, name) = (read_if_present(&file)?, file.display().to_string());
    parse_toml::<toml::Table>(&written, &name)?;
    let mut document: DocumentMut =
        written.parse().context(format_args!("cannot edit {name}"), "Correct it by hand.")?;

    let mut model = Table::new();
    let settings = [
        ("provider", Some(choice.provider.as_str())),
        ("model", Some(choice.model.as_str()).filter(|model| !model.is_empty())),
        ("base_url", choice.base_url.as_deref()),
        ("api_key_env", choice.api_key_env.as_deref()),
    ];
    model.extend(settings.into_iter().filter_map(|(key, text)| Some((key, value(text?)))));
    let checked: ModelConfig = toml::from_str(&model.to_string())
        .map_err(|error| Error::new(error.message(), "Run `quorate setup` again; nothing was changed."))?;

    let mut models = Table::new();
    models.set_implicit(true);
    let models = document.entry("models").or_insert(Item::Table(models)).as_table_like_mut();
    let models = models.ok_or_else(|| Error::new(format!("`models` in {name} is not a table"), "Remove that line."))?;
    models.insert(ModelSlot::Default.as_str(), Item::Table(model));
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
