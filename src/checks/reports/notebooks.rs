//! ruff reads a notebook as one script: its code cells, each followed by a newline. Its reports count lines in that.

use serde_json::Value;

use super::json::items;
use crate::git::Notebook;

/// IPython commands that work without their `%`. ruff leaves out a cell that starts with one.
const BARE_COMMANDS: &str = "alias alias_magic autoawait autocall automagic bookmark cd code_wrap colors conda config \
    debug dhist dirs doctest_mode edit env gui history killbgscripts load load_ext loadpy logoff logon logstart logstate \
    logstop lsmagic macro magic mamba matplotlib micromamba notebook page pastebin pdb pdef pdoc pfile pinfo pinfo2 pip \
    popd pprint precision prun psearch psource pushd pwd pycat pylab quickref recall rehashx reload_ext rerun reset \
    reset_selective run save sc set_env sx system tb time timeit unalias unload_ext who who_ls whos xdel xmode";

/// The file's line for each line of the script. It ends at the first cell that ruff may have left out.
pub fn script_lines(json: &[u8]) -> Option<Vec<Option<u32>>> {
    let json = str::from_utf8(json).ok()?.trim_start_matches('\u{feff}');
    let mut code_lines = Notebook::parse(json)?.code_lines().into_iter();
    let notebook: Value = serde_json::from_str(json).ok()?;
    let mut lines = Vec::new();
    for cell in items(&notebook["cells"]).filter(|cell| cell["cell_type"] == "code") {
        let source: String = items(&cell["source"]).chain([&cell["source"]]).filter_map(Value::as_str).collect();
        if may_be_left_out(cell, &source) {
            break;
        }
        lines.extend(code_lines.by_ref().take(source.lines().count()).map(Some));
        if source.is_empty() || source.ends_with('\n') {
            lines.push(None);
        }
    }
    Some(lines)
}

fn may_be_left_out(cell: &Value, source: &str) -> bool {
    let mut words = source.split_whitespace();
    let is_a_command = words.next().is_some_and(|first| BARE_COMMANDS.split_whitespace().any(|name| name == first))
        && !words.next().is_some_and(|second| second.ends_with('='));
    is_a_command
        || source.lines().any(|line| line.trim_start().starts_with("%%") || line.contains('\r'))
        || cell["metadata"]["vscode"]["languageId"].as_str().is_some_and(|language| language != "python")
}
