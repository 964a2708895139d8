//! Plays a game blindly, and notes the score, the sound, and which of its code ran.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::Tab;
use super::devtools::DevToolsError;
use super::tab::LOOK;
use crate::error::{Context, Result};

const KEYS: [&str; 11] = ["Space", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown", "Enter", "a", "w", "d", "s", "1"];
const MAX_GAME: Duration = Duration::from_secs(4);
/// A game is started again this often, in case it is over.
const MOVES_PER_START: usize = 8;

#[derive(Debug, Default, Deserialize)]
pub struct Reading {
    pub score: Option<String>,
    /// The loudest sample that reached the output, from 0 to 1.
    pub peak: f64,
    pub takes_input: bool,
    /// The id and the classes of the element that shows the score.
    pub score_names: Vec<String>,
    pub has_audio_elements: bool,
}

pub struct Play {
    pub first_score: Option<String>,
    pub has_scored: bool,
    pub end: Reading,
    /// As they stood before any sound switch was pressed.
    pub scripts: Vec<Script>,
}

impl Play {
    pub fn was_heard(&self) -> bool {
        self.end.peak > 0.001
    }
}

#[derive(Deserialize)]
struct Coverage {
    result: Vec<ScriptCoverage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScriptCoverage {
    script_id: String,
    url: String,
    functions: Vec<FunctionCoverage>,
}

/// The first range is the whole function.
#[derive(Deserialize)]
struct FunctionCoverage {
    ranges: Vec<CoverageRange>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CoverageRange {
    start_offset: i64,
    end_offset: i64,
    count: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScriptSource {
    script_source: String,
}

pub struct Script {
    pub url: Url,
    pub source: String,
    functions: Vec<FunctionCoverage>,
}

impl Script {
    /// The innermost of `ranges` around a byte. V8 counts in UTF-16.
    fn around<'a>(&self, byte: usize, ranges: impl Iterator<Item = &'a CoverageRange>) -> Option<&'a CoverageRange> {
        let offset = self.source[..byte].encode_utf16().count() as i64;
        let holding = ranges.filter(|range| (range.start_offset..range.end_offset).contains(&offset));
        holding.min_by_key(|range| range.end_offset - range.start_offset)
    }

    pub fn has_run(&self, byte: usize) -> bool {
        self.around(byte, self.functions.iter().flat_map(|function| &function.ranges))
            .is_some_and(|range| range.count > 0)
    }

    /// The text from the start of the function around a byte up to it, if that function was called.
    pub fn way_to(&self, byte: usize) -> Option<String> {
        let function = self.around(byte, self.functions.iter().filter_map(|function| function.ranges.first()))?;
        let before: Vec<u16> = self.source[..byte].encode_utf16().skip(function.start_offset as usize).collect();
        (function.count > 0).then(|| String::from_utf16_lossy(&before))
    }
}

impl Tab<'_> {
    pub async fn is_a_game(&self) -> Result<bool> {
        self.call("isGame", ()).await
    }

    /// Loads the page anew and plays. If it stays silent, its sound switches are tried too.
    pub async fn play(&self, url: &Url) -> Result<Play> {
        let devtools = &self.page.devtools;
        let watch = async {
            devtools.run("Debugger.enable", json!({})).await?;
            devtools.run("Debugger.setSkipAllPauses", json!({ "skip": true })).await?;
            devtools.run("Profiler.enable", json!({})).await?;
            devtools.run("Profiler.startPreciseCoverage", json!({ "callCount": true, "detailed": true })).await
        };
        watch.await.context("cannot watch the game's code", LOOK)?;
        self.open(url).await?;
        let first: Reading = self.call("reading", ()).await?;
        let mut play =
            Play { first_score: first.score, has_scored: false, end: Reading::default(), scripts: Vec::new() };
        self.make_moves(&mut play).await?;
        play.scripts = self.scripts(url).await.context("cannot read the game's code", LOOK)?;
        if !play.was_heard() && self.call("chooseSoundSwitch", ()).await? {
            self.click_chosen().await?;
            self.make_moves(&mut play).await?;
        }
        Ok(play)
    }

    /// Plays fast with the arrow keys, if they do anything, and then starts a new game.
    pub async fn play_to_the_end(&self) -> Result<()> {
        self.call("playToTheEnd", ()).await
    }

    async fn make_moves(&self, play: &mut Play) -> Result<()> {
        let started = Instant::now();
        for (index, key) in KEYS.iter().cycle().enumerate() {
            let next = if index % MOVES_PER_START == 0 { "chooseStart" } else { "chooseTarget" };
            if self.call(next, index).await? {
                self.click_chosen().await?;
            }
            self.press_key(key).await?;
            play.end = self.call("reading", ()).await?;
            play.first_score = play.first_score.take().or(play.end.score.clone());
            play.has_scored |= play.end.score.is_some() && play.end.score != play.first_score;
            if (play.has_scored && play.was_heard()) || started.elapsed() > MAX_GAME {
                break;
            }
        }
        Ok(())
    }

    async fn scripts(&self, page: &Url) -> Result<Vec<Script>, DevToolsError> {
        let devtools = &self.page.devtools;
        let coverage: Coverage = devtools.ask("Profiler.takePreciseCoverage", json!({})).await?;
        let mut scripts = Vec::new();
        for script in coverage.result {
            if let Some(url) = script.url.parse::<Url>().ok().filter(|url| url.origin() == page.origin())
                && let Ok(ScriptSource { script_source: source }) =
                    devtools.ask("Debugger.getScriptSource", json!({ "scriptId": script.script_id })).await
            {
                scripts.push(Script { url, source, functions: script.functions });
            }
        }
        Ok(scripts)
    }
}
