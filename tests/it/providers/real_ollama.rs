//! A real Ollama with a small model, whose window is 8192 tokens. It reviews badly, so this is about the protocol.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::*;

/// Ollama offers tools only to a model whose template prints them.
const TEMPLATE: &str = r#"{{- if .Tools }}<|im_start|>system
Tools:{{ range .Tools }} {{ .Function.Name }}{{ end }}<|im_end|>
{{ end }}{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"#;

struct Ollama {
    server: Child,
    address: String,
}

impl Ollama {
    fn start(world: &mut World) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        world.set("OLLAMA_HOST", &address);
        world.set("OLLAMA_NO_CLOUD", "1");
        let mut serve = world.program("ollama", &world.repo, &["serve"]);
        let ollama = Self { server: serve.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), address };
        eventually(|| "Ollama listens".to_owned(), || TcpStream::connect(&ollama.address).is_ok());
        let weights = std::env::var("QUORATE_TEST_GGUF").unwrap();
        let file = world.path("Modelfile");
        write(&file, format!("FROM {weights}\nPARAMETER num_thread 1\nTEMPLATE \"\"\"{TEMPLATE}\"\"\"\n"));
        let mut create = world.program("ollama", &world.repo, &["create", "small", "--file", file.to_str().unwrap()]);
        Run::of(create.output().unwrap()).ok();
        ollama
    }
}

impl Drop for Ollama {
    fn drop(&mut self) {
        // It stops its runners only if it is asked to end.
        _ = std::process::Command::new("kill").arg(self.server.id().to_string()).status();
        _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs `ollama` on PATH, and SmolLM2-135M-Instruct as a GGUF file in QUORATE_TEST_GGUF"]
fn a_prompt_too_long_for_a_real_ollama_never_ends_as_done() {
    let mut world = World::cart();
    let ollama = Ollama::start(&mut world);
    let url = format!("http://{}", ollama.address);
    let review = |settings: &str| -> Value {
        world.configure(&format!(
            "level = 'light'\n[budget]\ntokens = 1\n[models.engineer]\nprovider = 'ollama'\nmodel = 'small'\n\
             base_url = '{url}'\nmax_output_tokens = 8\n{settings}"
        ));
        world.review(CHANGE)
    };

    // A prompt that fits is read whole and answered.
    let seat = review("context_tokens = 8000")["reviewers"][0].take();
    assert!(seat["usage"]["input_tokens"].as_u64() > Some(500) && seat["usage"]["output_tokens"] != 0, "{seat}");

    // Each digit is a token, so this fits the window that we ask for, and not the model's own.
    let numbers: String = (0..300).map(|line| format!("n = {line:048}\n")).collect();
    world.commit("Add numbers", &[("numbers.py", &numbers)]);
    let review = review("context_tokens = 32000");
    let seat = &review["reviewers"][0];
    assert!(seat["state"] == "incomplete" && review["verdict"]["outcome"] == "hold", "{seat}");
    assert!(seat["detail"].as_str().unwrap().contains("exceeds the context length"), "{seat}");
}
