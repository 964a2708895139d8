//! Notices when a model speaks of a severe defect and does not file it.
//!
//! Only filed findings count towards the verdict. A sentence that sounds like a P0 or P1 must therefore be matched by
//! a finding, or be withdrawn, before the seat may finish. A false alarm costs one turn.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::review::Priority;
use crate::text::{pattern, prefix, words};

/// Says outright that something is severe, or is a finding written as JSON.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i)(?:^|[^a-z0-9_])(?:p[01]s?(?:[^a-z0-9_]|$)|(?:critical|severe|serious|major|blocking|high.severity)\b"#,
        r#"|blockers?\b|showstopper|catastroph|(?:must|should|do) not (?:be )?(?:merge|ship)|don.t merge)"#,
        r#"|"(?:priority|title)" ?:"#,
    ))
});

/// Names a kind of harm that is usually a P0 or P1.
static HARM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:injections?|injectable|vulnerab\w+|exploit\w*|backdoor|xss|csrf|ssrf|rce|remote code|traversal",
        r"|attackers?|bypass\w*|security (?:hole|flaw|bug)|privilege escalation|data loss|corrupt\w*|deadlocks?",
        r"|crash\w*|segfault\w*|use.after.free|race condition|wipes?|destroys?|leaks?",
        r"|(?:los(?:e|es|t)|drops?|deletes?|erases?) (?:all|every|the whole|the entire|data|user))\b",
    ))
});

/// Shortly before a label or a harm, these mean that the model does not claim it.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:no|not|none|non|nothing|never|neither|nor|zero|cannot|\w+n.t|fix(?:es|ed)|prevent\w*|avoid\w*",
        r"|whether|let me|against|(?:check|look|search|test)\w* for|(?:safe|free) (?:from|of)|ruled out)\b",
    ))
});

/// A denial does not reach past these.
static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)[:;(—]| - |\b(?:so|but|because|except|however|which|although|apart|besides)\b"));

static NONE_AT_THE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:none|nothing|not)(?: (?:was|were))?(?: (?:found|seen|filed))?\W*$"));

const WORDS_IN_A_DENIAL: usize = 8;

/// Words with which a model talks about its review, rather than about the code.
const ABOUT_THE_REVIEW: &str = "above about also already been before blocker bugs change confirmed critical defect filed \
    filing finding found from have issue line major minor only other problem reported review serious severe that them \
    then there these this three four five were which with";

/// Words cut short, so that "cached" and "caches" are one.
fn stems(text: &str) -> HashSet<String> {
    let long_words = words(text).filter(|word| word.chars().count() > 3);
    long_words.map(|word| word.to_lowercase().chars().take(5).collect()).collect()
}

fn claims(marker: &Regex, sentence: &str) -> bool {
    marker.find_iter(sentence).any(|found| {
        let before = &sentence[sentence.floor_char_boundary(found.start().saturating_sub(200))..found.start()];
        let clause = CLAUSE_END.split(before).last().unwrap_or_default();
        !DENIAL.is_match(&last_words(clause))
    })
}

fn last_words(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words[words.len().saturating_sub(WORDS_IN_A_DENIAL)..].join(" ")
}

struct Claim {
    sentence: String,
    /// The sentence and the one after it, since "This is a P0." says little by itself.
    stems: HashSet<String>,
    is_labelled: bool,
    turn: usize,
}

struct Known {
    stems: HashSet<String>,
    is_severe: bool,
    /// Absent if somebody else filed it.
    turn: Option<usize>,
}

impl Known {
    fn accounts_for(&self, claim: &Claim, asked_in: Option<usize>) -> bool {
        let shared = claim.stems.intersection(&self.stems).count();
        // A finding that was filed on request may be worded quite differently, and have the priority that it deserves.
        let is_an_answer = asked_in.is_some_and(|asked| claim.turn <= asked && self.turn > Some(asked));
        if is_an_answer {
            return shared > 0 || (self.is_severe && claim.stems.len() < 2);
        }
        (self.is_severe || !claim.is_labelled) && (shared * 3 >= claim.stems.len() || claim.stems.len() < 2)
    }
}

/// What one conversation has said, and what it has filed or been shown.
#[derive(Default)]
pub struct Unfiled {
    claims: Vec<Claim>,
    known: Vec<Known>,
    /// The turn in which the model was told to file or withdraw its claims.
    asked_in: Option<usize>,
}

impl Unfiled {
    /// Notes a finding of another reviewer that the model was asked about.
    pub fn note_shown(&mut self, priority: Priority, text: &str) {
        self.known.push(Known { stems: stems(text), is_severe: priority.is_severe(), turn: None });
    }

    /// Notes the arguments of a finding that was accepted.
    pub fn note_filed(&mut self, arguments: &Value, turn: usize) {
        let priority = arguments["priority"].as_str().and_then(|word| word.parse::<Priority>().ok());
        let fields = ["title", "body", "path", "reasoning", "evidence"];
        let text = fields.map(|field| arguments[field].as_str().unwrap_or_default()).join(" ");
        let is_severe = priority.is_some_and(Priority::is_severe);
        self.known.push(Known { stems: stems(&text), is_severe, turn: Some(turn) });
    }

    /// Notes words that record no finding: prose, a summary, a comment, or arguments that no tool takes.
    pub fn note_said(&mut self, text: &str, turn: usize) {
        static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?;]\s|[\n。]"));
        static ABOUT: LazyLock<HashSet<String>> = LazyLock::new(|| stems(ABOUT_THE_REVIEW));
        let sentences: Vec<&str> = SENTENCE_END.split(text).map(str::trim).filter(|text| !text.is_empty()).collect();
        for (index, sentence) in sentences.iter().enumerate() {
            let is_labelled = claims(&LABEL, sentence);
            if !(is_labelled || claims(&HARM, sentence)) || NONE_AT_THE_END.is_match(sentence) {
                continue;
            }
            let mut subject = &stems(sentence) - &ABOUT;
            if subject.len() < 2 && !sentence.to_lowercase().contains("filed") {
                let next = sentences.get(index + 1).or(sentences.get(index.wrapping_sub(1)));
                subject.extend(&stems(next.unwrap_or(&"")) - &ABOUT);
            }
            self.claims.push(Claim { sentence: prefix(sentence, 200).to_owned(), stems: subject, is_labelled, turn });
        }
    }

    pub fn note_asked(&mut self, turn: usize) {
        self.asked_in = Some(turn);
    }

    pub fn was_asked(&self) -> bool {
        self.asked_in.is_some()
    }

    /// Forgets the claims, if the model has been asked about them and so knows what it withdraws.
    pub fn withdraw(&mut self) {
        if self.was_asked() {
            self.claims.clear();
        }
    }

    /// The sentences that no finding accounts for.
    pub fn remaining(&self) -> Option<String> {
        let is_filed = |claim: &Claim| self.known.iter().any(|known| known.accounts_for(claim, self.asked_in));
        let mut sentences: Vec<&str> = Vec::new();
        for claim in &self.claims {
            if sentences.len() < 5 && !sentences.contains(&claim.sentence.as_str()) && !is_filed(claim) {
                sentences.push(&claim.sentence);
            }
        }
        (!sentences.is_empty()).then(|| format!("“{}”", sentences.join("”; “")))
    }
}
