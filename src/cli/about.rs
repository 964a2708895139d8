//! The commands about Quorate itself: `doctor`, `completions` and `man`.

use clap::CommandFactory;

use super::args::Arguments;
use super::exit_codes::FAILED;
use super::{console, record};
use crate::app::doctor::{self, Diagnosis};
use crate::environment::Environment;
use crate::error::{Context, Result};
use crate::render::record::Block;
use crate::review::AxisResult;
use crate::text::terminal;

pub fn doctor(environment: Environment, is_json: bool) -> Result<u8> {
    let found = doctor::examine(environment, |app| crate::tui::Look::of(app).map(drop));
    let status = if found.iter().any(|each| each.result == AxisResult::Fail) { FAILED } else { 0 };
    let row = |Diagnosis { name, result, detail }| Block::Row(result, name, detail);
    let text = if is_json {
        terminal::json(&crate::render::json::diagnoses(&found))
    } else {
        record::text(&found.into_iter().map(row).collect::<Vec<_>>())
    };
    console::print(&text).map(|()| status)
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "quorate", &mut script);
    console::print(&String::from_utf8_lossy(&script))
}

/// One page, with a part for each command.
pub fn manual() -> Result<()> {
    let mut program = Arguments::command().disable_help_subcommand(true);
    let mut page = Vec::new();
    program.build();
    let write = |page: &mut Vec<u8>| {
        let whole = clap_mangen::Man::new(program.clone());
        whole.render_title(page)?;
        whole.render_name_section(page)?;
        whole.render_synopsis_section(page)?;
        whole.render_options_section(page)?;
        whole.render_extra_section(page)?;
        for command in program.get_subcommands().filter(|command| !command.is_hide_set()) {
            let part = clap_mangen::Man::new(command.clone());
            let mut text = Vec::new();
            part.render_synopsis_section(&mut text)?;
            part.render_description_section(&mut text)?;
            part.render_options_section(&mut text)?;
            let text = String::from_utf8_lossy(&text)
                .replace(".SH SYNOPSIS", &format!(".SH QUORATE {}", command.get_name().to_uppercase()));
            page.extend(text.replace(".SH DESCRIPTION", ".PP").replace(".SH OPTIONS\n", "").bytes());
        }
        Ok::<_, std::io::Error>(())
    };
    write(&mut page).context("cannot write the manual", "Please report this.")?;
    console::print(&String::from_utf8_lossy(&page))
}
