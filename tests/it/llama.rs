//! A real `llama-server`. A small model reviews badly, so this is about the protocol and about never shipping unread.

use crate::support::*;

#[test]
#[ignore = "needs a llama-server on loopback, whose port is in QUORATE_TEST_LLAMA_PORT"]
fn a_real_server_takes_the_request_and_its_reply_is_understood() {
    let port: u16 = std::env::var("QUORATE_TEST_LLAMA_PORT").unwrap().parse().unwrap();
    let world = World::cart();
    world.configure(&format!(
        "level = 'light'\n[budget]\ntokens = 12000\n[models.engineer]\nprovider = 'openai-compatible'\nmodel = 'local'\n\
         base_url = 'http://127.0.0.1:{port}/v1'\ncontext_tokens = 8192\nmax_output_tokens = 200\n"
    ));
    let review = world.review(CHANGE);
    let seat = find(&review["reviewers"], "name", "engineer");
    println!("{seat}");
    assert!(seat["usage"]["input_tokens"].as_u64() > Some(1000), "{seat}");
    assert!(
        seat["state"] == "done" || (seat["state"] == "incomplete" && review["verdict"]["outcome"] == "hold"),
        "{seat}"
    );
}
