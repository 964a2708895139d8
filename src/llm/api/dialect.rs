//! Which optional parts of a protocol a server takes. A model's name does not say, so it is learnt from refusals.

/// No model that can review writes less than this at once.
const MIN_OUTPUT_TOKENS: u32 = 4000;

/// A part of a request that only makes it cheaper or better, and that some models or servers refuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    StreamOptions,
    Streaming,
    CacheBreakpoint,
    CacheKey,
    CacheControl,
    EncryptedReasoning,
    AdaptiveThinking,
    /// The older name of `max_completion_tokens`, which more servers know.
    MaxTokens,
    /// The plain turn that stands for a reply which was cut off. DeepSeek wants reasoning in each turn.
    TurnWithoutReasoning,
}

/// The words by which a refusal names each, in lower case.
const NAMES: [(&str, Extra); 11] = [
    ("must be passed back", Extra::TurnWithoutReasoning),
    ("stream_options", Extra::StreamOptions),
    ("to stream", Extra::Streaming),
    ("streaming", Extra::Streaming),
    ("prompt_cache_breakpoint", Extra::CacheBreakpoint),
    ("prompt_cache_key", Extra::CacheKey),
    ("cache_control", Extra::CacheControl),
    ("encrypted content is not supported", Extra::EncryptedReasoning),
    ("reasoning.encrypted_content", Extra::EncryptedReasoning),
    ("adaptive", Extra::AdaptiveThinking),
    ("max_completion_tokens' instead", Extra::MaxTokens),
];
const OUTPUT_LIMIT_NAMES: [&str; 4] = ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"];

#[derive(Debug, Clone)]
pub struct Dialect {
    pub max_output_tokens: u32,
    refused: Vec<Extra>,
}

impl Dialect {
    pub fn new(max_output_tokens: u32) -> Self {
        Self { max_output_tokens, refused: Vec::new() }
    }

    pub fn takes(&self, extra: Extra) -> bool {
        !self.refused.contains(&extra)
    }

    /// Gives up what the server's `complaint` names. Returns whether anything changed.
    pub fn adapt_to(&mut self, complaint: &str) -> bool {
        let complaint = complaint.to_lowercase();
        if let Some((_, extra)) = NAMES.iter().find(|(name, extra)| complaint.contains(name) && self.takes(*extra)) {
            self.refused.push(*extra);
            return true;
        }
        let is_about_the_limit = OUTPUT_LIMIT_NAMES.iter().any(|name| complaint.contains(name));
        if is_about_the_limit && self.max_output_tokens > MIN_OUTPUT_TOKENS {
            self.max_output_tokens = (self.max_output_tokens / 2).max(MIN_OUTPUT_TOKENS);
            return true;
        }
        false
    }
}
