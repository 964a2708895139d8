//! What a review spends, and on which model.

use serde_json::{Value, json};

use crate::support::model::*;
use crate::support::*;

fn module(name: usize, factor: usize) -> String {
    let line = |n| format!("SCALED_{name}_{n} = base_rate(region) * {factor} + offset - {n}\n");
    (0..80).map(line).collect()
}

fn ten_files() -> World {
    let world = World::new(&[("README.md", "# Shop\n")]);
    (0..10).for_each(|name| world.write(&format!("part{name}.py"), module(name, 2)));
    world.commit("Scale", &[]);
    world
}

fn bytes(bodies: &[Value]) -> usize {
    bodies.iter().map(|body| body.to_string().len()).sum()
}

#[test]
fn the_seats_first_requests_share_four_fifths_of_their_bytes_even_on_a_small_change() {
    let world = World::cart();
    let model = Model::start(&world, |_| finish());
    world.review(CHANGE);
    // The order in which providers cache: tools, then messages.
    let prompt = |body: &Value| format!("{}{}", body["tools"], body["messages"]);
    let prompts: Vec<String> = model.bodies()[..3].iter().map(prompt).collect();
    for other in &prompts[1..] {
        let shared = prompts[0].bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count();
        assert!(shared * 5 >= other.len() * 4 && shared < other.len(), "{shared} of {}", other.len());
    }
}

#[test]
fn a_push_to_one_file_of_ten_costs_at_most_a_quarter() {
    let world = ten_files();
    let model = Model::start(&world, |_| finish());
    world.review("topic");
    let first = model.bodies();
    world.commit("Rescale", &[("part3.py", &module(3, 5))]);
    assert_eq!(world.review("topic")["unread"], json!([]));
    let second = bytes(&model.bodies()[first.len()..]);
    assert!(second > 0 && second * 4 <= bytes(&first), "{second} after {}", bytes(&first));
}

#[test]
fn each_role_uses_its_own_model_and_prices_give_the_cost() {
    let world = World::cart();
    let model = Model::start(&world, |_| finish());
    let slot = |name: &str, price: u32| {
        let table = model.settings().replace("default", name).replace("scripted", name);
        format!("{table}prices = {{ input = {price}, output = 0 }}\n")
    };
    world.configure(&[slot("mid", 100), slot("qa", 1000), slot("cheap", 10)].concat());
    let review = world.review(CHANGE);
    let used = |(asked, body): (Asked, Value)| format!("{} {}", asked.role, body["model"].as_str().unwrap());
    let mut used: Vec<String> = model.asked().into_iter().zip(model.bodies()).map(used).collect();
    used.sort();
    assert_eq!(used, ["architect mid", "engineer mid", "lead cheap", "qa qa"]);
    assert_eq!(
        find(&review["reviewers"], "name", "qa")["usage"],
        json!({ "input_tokens": 100, "output_tokens": 10, "cost": 0.1 })
    );
    assert_eq!(review["usage"]["cost"], 0.121);
}

#[test]
fn a_check_that_fires_a_hundred_times_sends_peers_only_ten() {
    let world = World::new(&[("README.md", "# Shop\n")]);
    let unused: String = (0..100).map(|n| format!("def _unused_{n}():\n    return {n}\n\n\n")).collect();
    world.commit("Add", &[("spare.py", &unused)]);
    let model = Model::start(&world, |_| finish());
    assert_eq!(world.review(CHANGE)["nodes"].as_array().unwrap().len(), 100);
    assert_eq!(model.asked().iter().map(|asked| asked.ids().len()).sum::<usize>(), 10);
}

#[test]
fn a_price_that_is_no_amount_of_money_is_refused() {
    let world = World::cart();
    for price in ["-1", "nan", "inf"] {
        world.configure(&format!(
            "[models.default]\nprovider = 'codex'\ncommand = 'false'\nprices = {{ input = {price}, output = 1 }}"
        ));
        world.run(&["review"]).fails_with(&["prices", "config.toml"]);
    }
}
