//! Format 1 kept comments and replies as findings. These tests add each kind to a copy of the fixture.

use std::io::Read;

use flate2::read::GzDecoder;
use quorate::review::{NodeId, ReplyState, Review, Space, SpaceId};
use quorate::store::Store;
use redb::{ConcurrencyMode, Database, ReadableTable, TableDefinition};
use serde_json::{Value, json};

use crate::support::*;

const RECORDS: TableDefinition<(&str, &str), (u64, &[u8])> = TableDefinition::new("records");
const NODE_SPACES: TableDefinition<&str, &str> = TableDefinition::new("node_spaces");
/// The one comment in the fixture.
const COMMENT: &str = "393156f9e1";

/// A world whose store of format 1 also has copies of that comment, each with some fields changed.
fn world_with(changes: &[Value]) -> (World, SpaceId) {
    let world = World::cart();
    let file = world.path("home/store.redb");
    let mut fixture = Vec::new();
    GzDecoder::new(&include_bytes!("stores/format-1.redb.gz")[..]).read_to_end(&mut fixture).unwrap();
    write(&file, fixture);
    let database = Database::builder().set_concurrency_mode(ConcurrencyMode::MultiWriter).create(file).unwrap();
    let txn = database.begin_write().unwrap();
    let mut index = txn.open_table(NODE_SPACES).unwrap();
    let mut records = txn.open_table(RECORDS).unwrap();
    let space = index.get(COMMENT).unwrap().unwrap().value().to_owned();
    let read = |name: &str| -> (u64, Value) {
        let row = records.get((space.as_str(), name)).unwrap().unwrap();
        (row.value().0, serde_json::from_slice(row.value().1).unwrap())
    };
    let (revision, comment) = read(&format!("node/{COMMENT}"));
    let (_, mut groups) = read("groups");
    for change in changes {
        let id = change["id"].as_str().unwrap();
        let mut node = with(comment.clone(), change.clone());
        node["finding"] = with(comment["finding"].clone(), change["finding"].clone());
        node["fingerprint"] = json!(id);
        let name = format!("node/{id}");
        records.insert((space.as_str(), name.as_str()), (revision, node.to_string().as_bytes())).unwrap();
        index.insert(id, space.as_str()).unwrap();
        groups.as_array_mut().unwrap().push(json!([id]));
    }
    records.insert((space.as_str(), "groups"), (revision, groups.to_string().as_bytes())).unwrap();
    drop((index, records));
    txn.commit().unwrap();
    (world, SpaceId(space))
}

fn open(world: &World, id: &SpaceId) -> Review {
    let mut space = Space { id: id.clone(), ..Space::default() };
    Store::open(&world.path("home")).unwrap().refresh(&mut space).unwrap();
    Review::of(space)
}

fn fields(review: &Review, id: &str, names: &[&str]) -> Value {
    let json = quorate::render::json::review(review);
    let node = find(&json["nodes"], "id", id);
    names.iter().map(|name| node[name].clone()).collect()
}

fn reply(id: &str, sent_at: Option<i64>, ruling: Value) -> Value {
    json!({
        "id": id, "reply_to": 41, "sent_at": sent_at, "ruling": ruling, "draft": format!(" Words of {id}\n"),
        "finding": { "title": format!("Words of {id}"), "body": "", "path": "cart.py" },
    })
}

#[test]
fn replies_of_format_1_keep_their_words_and_whether_they_were_sent() {
    let dismissed = |reason: Option<&str>| json!({ "decision": "dismiss", "reason": reason });
    let (world, space) = world_with(&[
        reply("unsent", None, Value::Null),
        reply("unanswered", Some(7), Value::Null),
        reply("sent", Some(8), dismissed(Some("sent"))),
        reply("deleted", None, dismissed(None)),
    ]);
    let review = open(&world, &space);
    for (id, state, sent_at, status) in [
        ("unsent", ReplyState::Draft, None, "open"),
        ("unanswered", ReplyState::Draft, Some(7), "open"),
        ("sent", ReplyState::Sent, Some(8), "dismissed"),
        ("deleted", ReplyState::Deleted, None, "dismissed"),
    ] {
        let reply = &review.space.replies[&NodeId(id.to_owned())];
        let text = format!(" Words of {id}\n");
        assert_eq!((json!(reply.thread), reply.state, reply.sent_at, &reply.text), (json!(41), state, sent_at, &text));
        assert_eq!(fields(&review, id, &["status", "draft", "path"]), json!([status, text, "cart.py"]));
        assert!(!review.space.nodes.contains_key(&reply.id));
    }
    assert!(world.run(&["node", "reopen", "deleted"]).ok().stdout.contains("deleted is open"));
    assert!(world.run(&["node", "reopen", "sent"]).ok().stdout.contains("sent is dismissed"));
}

#[test]
fn comments_of_format_1_keep_their_words_places_states_and_order() {
    let on_lines = json!({
        "title": "Lines", "body": "Lines\nand more", "priority": "P1", "path": "cart.py", "side": "RIGHT",
        "start_line": 4, "end_line": 5, "replacement": "new\n",
    });
    let excerpt = json!({ "before": ["above"], "lines": ["one", "two"], "after": [] });
    let (world, space) = world_with(&[
        json!({ "id": "lines", "finding": on_lines, "excerpt": excerpt }),
        json!({ "id": "unfinished", "finding": { "title": "Half", "body": "" }, "draft": "Half" }),
        json!({ "id": "edited", "finding": { "body": "First" }, "draft": "Second" }),
        json!({ "id": "deleted", "finding": { "body": "Gone" }, "ruling": { "decision": "dismiss" } }),
        json!({ "id": "resolved", "finding": { "body": "Done" }, "ruling": { "decision": "resolve" } }),
        json!({ "id": "adopted", "finding": { "body": "Its thread is gone" }, "reply_to": 41 }),
    ]);
    let review = open(&world, &space);
    assert_eq!(
        fields(
            &review,
            "lines",
            &["priority", "title", "body", "path", "side", "start_line", "end_line", "replacement"]
        ),
        json!(["P1", "Lines", "Lines\nand more", "cart.py", "RIGHT", 4, 5, "new\n"])
    );
    assert!(review.verdict.reasons.iter().any(|reason| reason.text == "P1 Lines (cart.py:4-5)"));
    let expected = [
        (COMMENT, json!(["open", "My own words", null, true])),
        ("unfinished", json!(["open", "", "Half", false])),
        ("edited", json!(["open", "First", "Second", false])),
        ("deleted", json!(["dismissed", "Gone", null, false])),
        ("resolved", json!(["resolved", "Done", null, false])),
        ("adopted", json!(["open", "Its thread is gone", null, false])),
    ];
    for (id, values) in &expected {
        assert_eq!(&fields(&review, id, &["status", "body", "draft", "published"]), values, "{id}");
    }
    let json = quorate::render::json::review(&review);
    let nodes = json["nodes"].as_array().unwrap();
    let own = nodes.iter().filter(|node| node["reviewer"] == "person" && node["priority"] == "P3");
    assert_eq!(own.map(|node| node["id"].as_str().unwrap()).collect::<Vec<_>>(), expected.map(|(id, _)| id));
    let names = |node: &Value| node.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert!(nodes.iter().all(|node| names(node) == names(&nodes[0])), "a comment has the fields of a finding");
    assert!(world.run(&["node", "reopen", "deleted"]).ok().stdout.contains("deleted is open"));
}
