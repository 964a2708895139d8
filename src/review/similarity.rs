//! How alike two texts are: the cosine of their TF-IDF vectors, in any script.

use std::collections::{BTreeMap, HashMap};

use heck::ToSnakeCase;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_width::UnicodeWidthChar;

use crate::text::prefix;

/// The opening of a text says what it is about; reading on would let one huge body dominate the cost.
const MAX_BYTES: usize = 2000;

const FUNCTION_WORDS: &[&str] = &[
    "a", "about", "after", "also", "an", "and", "any", "are", "as", "at", "be", "because", "been", "being", "but",
    "by", "can", "could", "did", "do", "does", "for", "from", "had", "has", "have", "if", "in", "instead", "into",
    "is", "it", "its", "may", "might", "no", "not", "of", "on", "or", "rather", "s", "should", "since", "so", "such",
    "t", "than", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was", "were", "when",
    "where", "which", "while", "will", "with", "without", "would",
];

/// Weights by term number.
#[derive(Debug, Clone, Default)]
pub struct Vector(pub BTreeMap<usize, f64>);

impl Vector {
    pub fn dot(&self, other: &Self) -> f64 {
        let (short, long) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        short.0.iter().filter_map(|(term, weight)| Some(weight * long.0.get(term)?)).sum()
    }

    pub fn add(&mut self, other: &Self) {
        for (term, weight) in other.0.iter() {
            *self.0.entry(*term).or_default() += weight;
        }
    }
}

/// One unit vector per finding, given as its title and body and whether it has an anchor. Rare terms weigh most.
pub fn vectors<'a>(findings: impl Iterator<Item = ([&'a str; 2], bool)>) -> Vec<Vector> {
    let mut vocabulary = Vocabulary::new();
    let mut vectors: Vec<Vector> = Vec::new();
    for (texts, is_anchored) in findings {
        let mut counts = Vector::default();
        for token in texts.into_iter().flat_map(|text| tokens(prefix(text, MAX_BYTES))) {
            for terms in vocabulary.words_in(token) {
                // Without an anchor, identifiers are the only sign of where a finding is, and count in full. With one,
                // they only repeat it, and all the terms of an identifier share the weight of one word.
                let weight = if is_anchored { (terms.len() as f64).sqrt().recip() } else { 1.0 };
                for term in terms {
                    *counts.0.entry(*term).or_default() += weight;
                }
            }
        }
        vectors.push(counts);
    }
    let mut texts_with = vec![0.0; vocabulary.numbers.len()];
    for term in vectors.iter().flat_map(|vector| vector.0.keys()) {
        texts_with[*term] += 1.0;
    }
    let total = vectors.len() as f64;
    for vector in &mut vectors {
        for (term, weight) in &mut vector.0 {
            let frequency = if *weight > 1.0 { 1.0 + weight.ln() } else { *weight };
            *weight = frequency * (1.0 + ((1.0 + total) / (1.0 + texts_with[*term])).ln());
        }
        let length = vector.dot(vector).sqrt();
        for weight in vector.0.values_mut() {
            *weight /= length;
        }
    }
    vectors
}

/// Numbers the terms, and takes each distinct token apart once.
struct Vocabulary<'a> {
    stemmer: Stemmer,
    numbers: HashMap<String, usize>,
    words_by_token: HashMap<&'a str, Vec<Vec<usize>>>,
}

impl<'a> Vocabulary<'a> {
    fn new() -> Self {
        Self { stemmer: Stemmer::create(Algorithm::English), numbers: HashMap::new(), words_by_token: HashMap::new() }
    }

    fn words_in(&mut self, token: &'a str) -> &[Vec<usize>] {
        let mut number = |term: String| {
            let next = self.numbers.len();
            *self.numbers.entry(term).or_insert(next)
        };
        self.words_by_token.entry(token).or_insert_with(|| {
            words(token, &self.stemmer).into_iter().map(|terms| terms.into_iter().map(&mut number).collect()).collect()
        })
    }
}

/// What stands between spaces and punctuation. In an unspaced script that is many words.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_' || character.width() == Some(0);
    text.split(move |character: char| !is_word(character) || character.is_control()).filter(|token| !token.is_empty())
}

/// The terms of each word: a whole identifier and its stemmed parts, or a pair of characters in an unspaced script.
fn words(token: &str, stemmer: &Stemmer) -> Vec<Vec<String>> {
    let mut words = Vec::new();
    let characters: Vec<char> = token.chars().collect();
    for run in characters.chunk_by(|one, next| is_unspaced(*one) == is_unspaced(*next)) {
        if is_unspaced(run[0]) {
            words.extend(run.windows(run.len().min(2)).map(|pair| vec![String::from_iter(pair)]));
            continue;
        }
        let identifier = String::from_iter(run).to_snake_case();
        let parts = identifier.split('_').filter(|part| !part.is_empty() && !FUNCTION_WORDS.contains(part));
        let mut terms: Vec<String> = parts.map(|part| stemmer.stem(part).into_owned()).collect();
        if identifier.contains('_') {
            terms.push(identifier);
        }
        words.push(terms);
    }
    words
}

/// Chinese, Japanese and Korean characters are wide; the ranges are Thai, Lao, Myanmar and Khmer.
fn is_unspaced(character: char) -> bool {
    character.width() == Some(2)
        || matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}
