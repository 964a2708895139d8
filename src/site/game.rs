//! What blind play proves. Not scoring proves nothing, so a fault also needs the evidence of which code ran.

use std::sync::LazyLock;

use regex::{Match, Regex};
use url::Url;

use super::faults::Fault;
use super::sources::Clue;
use crate::browser::{Play, Script};
use crate::review::Layer::Browser;
use crate::text::{pattern, words};

static SCORING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(score|points)\w*\s*(\+\+|\+=|=\s*[\w.]*(score|points)\w*\s*\+)|\+\+[\w.]*\b(score|points)\b")
});
/// Anything that could raise a score: a step, an assignment of more than a number, or a call such as `setScore(`.
static CHANGING_SCORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(score|point)\w*(\.\w+|\[[^\]]*\])?["'\]]*\s*(\+\+|[-+*]=|:\s*[a-z(]|=\s*[a-z_$(])|\+\+[\w.]*(score|point)|(set|add|inc)\w*(score|point)\w*\("#,
    )
});
static MAKING_SOUND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"createOscillator|createBufferSource|new (OscillatorNode|AudioBufferSourceNode)"));
static PLAYING_MEDIA: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.play\(\s*\)"));
static SILENCING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)\b\w*(mute|silent)\w*["']?\s*[:=]\s*(true|!0|1)\b|\b\w*(sound|audio|sfx)\w*["']?\s*[:=]\s*(false|!1)\b|\b\w*volume["']?\s*[:=]\s*0(\.0+)?\s*[,;}\n]"#,
    )
});

fn places<'a>(play: &'a Play, pattern: &'a Regex) -> impl Iterator<Item = (&'a Script, Match<'a>)> {
    play.scripts.iter().flat_map(|script| pattern.find_iter(&script.source).take(50).map(move |found| (script, found)))
}

fn has_run((script, found): &(&Script, Match)) -> bool {
    script.has_run(found.start())
}

fn clue((script, found): &(&Script, Match)) -> Clue {
    Clue::on(&script.url, vec![found.as_str().to_owned()])
}

/// The faults, and what could not be told.
pub fn judge(url: &Url, play: &Play) -> (Vec<Fault>, Vec<String>) {
    let verdicts = [("score", score(url, play)), ("make a sound", sound(url, play))];
    let gap =
        |what| format!("blind play did not get the game on {} to {what}; with --plan, a model plays it", url.path());
    let gaps = verdicts.iter().filter(|(_, verdict)| verdict.is_none()).map(|(what, _)| gap(what)).collect();
    (verdicts.into_iter().filter_map(|(_, verdict)| verdict?.err()).collect(), gaps)
}

/// `None` if play could not tell.
fn score(url: &Url, play: &Play) -> Option<Result<(), Fault>> {
    if play.has_scored {
        return Some(Ok(()));
    }
    let Some(shown) = &play.first_score else { return Some(Ok(())) };
    let on_the_page = Clue::on(url, vec!["id=\"score".to_owned(), "core".to_owned()]);
    let mentions = |script: &&Script| {
        script.source.to_lowercase().contains("score") || script.source.to_lowercase().contains("points")
    };
    let (why, clue) = match places(play, &SCORING).find(has_run) {
        Some(place) => (format!("`{}` ran, so the new score is never shown", place.1.as_str()), clue(&place)),
        None if !play.end.takes_input => ("nothing listens to keys or the mouse".to_owned(), on_the_page),
        None if !play.scripts.iter().any(|script| mentions(&script)) => {
            ("no script touches it".to_owned(), on_the_page)
        }
        None if !play.end.score_names.is_empty() && !is_named_by_a_script(play) => {
            ("no script names the element that shows it".to_owned(), on_the_page)
        }
        None if places(play, &CHANGING_SCORE).next().is_none() => ("no code adds to it".to_owned(), on_the_page),
        None => return None,
    };
    let body = format!("On {}, it stayed at {shown} through keys and clicks: {why}.", url.path());
    Some(Err(Fault::new(Browser, "score", "The score does not follow input", body, clue).severe()))
}

/// By its id or a class: in a selector, in markup that a script makes, or as the global that an id gives.
fn is_named_by_a_script(play: &Play) -> bool {
    let names: Vec<String> = play.end.score_names.iter().map(|name| regex::escape(name)).collect();
    let naming = pattern(&format!(r#"["'`][^"'`\n]*\b({0})\b[^"'`\n]*["'`]|\b({0})\.(text|inner)"#, names.join("|")));
    places(play, &naming).next().is_some()
}

fn sound(url: &Url, play: &Play) -> Option<Result<(), Fault>> {
    let has_media =
        play.end.has_audio_elements || play.scripts.iter().any(|script| script.source.contains("new Audio("));
    let mut makers: Vec<_> = places(play, &MAKING_SOUND).collect();
    if has_media {
        makers.extend(places(play, &PLAYING_MEDIA));
    }
    if play.was_heard() || makers.is_empty() {
        return Some(Ok(()));
    }
    // A flag that code turns the other way later is only a starting state.
    let stays = |(_, flag): &(&Script, Match)| {
        let name = words(flag.as_str()).next().unwrap_or_default();
        let assigned = pattern(&format!(r"\b{}\s*=[^=]", regex::escape(name)));
        places(play, &assigned).filter(has_run).count() <= usize::from(!flag.as_str().contains(':'))
    };
    let flag = places(play, &SILENCING).filter(has_run).find(stays);
    let turns_back = |(script, found): &&(&Script, Match)| {
        script.way_to(found.start()).is_some_and(|way| way.len() < 300 && way.contains("return"))
    };
    let (why, place) = match (flag, makers.iter().find(|maker| has_run(maker)), makers.iter().find(turns_back)) {
        (Some(flag), ran, turned) if play.has_scored || ran.or(turned).is_some() => (
            format!(
                "`{}` mutes it, and no control turns that off",
                flag.1.as_str().trim_end_matches([',', ';', '}', '\n'])
            ),
            flag,
        ),
        (_, Some(ran), _) => ("this code ran, but its sound never reaches the output".to_owned(), *ran),
        (_, _, Some(turned)) if play.has_scored => {
            ("this function is called, but returns before it plays".to_owned(), *turned)
        }
        _ => return None,
    };
    let body = format!("On {}, the audio output stayed silent while it was played: {why}.", url.path());
    Some(Err(Fault::new(Browser, "sound", "No sound comes out of the game", body, clue(&place)).severe()))
}
