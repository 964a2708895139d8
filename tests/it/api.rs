//! The `apiContract` axis on OpenAPI descriptions.

use serde_json::Value;

use crate::support::*;

const V3: &str = "openapi: 3.0.3
paths:
  /pets/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer } }
    get:
      parameters:
        - { name: country, in: query, schema: { type: string, enum: [NO, SE] } }
      responses:
        200:
          content:
            application/json:
              schema: { $ref: 'schemas/pet.yaml#/Pet' }
    put:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                nick: { type: string, maxLength: 20 }
                weight: { oneOf: [{ type: string }, { type: number }] }
      responses:
        204: { description: Saved }
";
const PET: &str = "Pet:
  allOf:
    - $ref: '#/Named'
    - properties:
        age: { type: integer }
        state: { enum: [sold] }
        parent: { $ref: '#/Pet' }
Named: { type: object, required: [name], properties: { name: { type: string } } }
";
const V2: &str = r##"{"swagger": "2.0", "basePath": "/v1", "paths": {"/pets": {"post": {
  "parameters": [{"in": "body", "name": "pet", "schema": {"$ref": "#/definitions/Pet"}}, {"in": "query", "name": "dry", "type": "boolean"}],
  "responses": {"201": {"schema": {"type": "array", "items": {"type": "string"}}}}}}},
  "definitions": {"Pet": {"type": "object", "properties": {"id": {"type": "integer", "readOnly": true}, "kind": {"enum": ["cat", "dog"]}}}}}"##;

fn contract(review: &Value) -> &Value {
    find(&review["axes"], "name", "apiContract")
}

/// Makes each edit on a commit of its own, and checks the axis and the words of its findings.
fn check(files: &[(&str, &str)], cases: &[(&str, &str, &str, &str)]) {
    let world = World::new(files);
    for (old, new, result, words) in cases {
        let (path, text) = files.iter().find(|(_, text)| text.contains(old)).unwrap();
        world.git(&["reset", "--quiet", "--hard", "main"]);
        world.commit("Edit", &[(path, &text.replace(old, new))]);
        let review = world.review("HEAD");
        let (axis, said) = (contract(&review), each(&review["nodes"], "body").to_string());
        assert!(axis["result"] == *result && axis["gated"] == true, "{new}: {axis} {said}");
        assert!(said.contains(words) || axis["detail"].as_str().unwrap().contains(words), "{new}: {axis} {said}");
        assert_eq!(review["verdict"]["outcome"] == "block", *result == "fail");
    }
}

#[test]
fn openapi_3_in_yaml_through_references_and_inline_bodies() {
    check(
        &[("api/spec.yaml", V3), ("api/schemas/pet.yaml", PET)],
        &[
            ("    put:", "    patch:", "fail", "The operation was removed"),
            ("[NO, SE]", "[SE]", "fail", r#"The query parameter `country` no longer takes `\"NO\"`"#),
            ("in: query,", "in: query, required: true,", "fail", "`country` is now required"),
            ("type: object\n  ", "required: [nick]\n  ", "fail", "The request body: `nick` is now required"),
            ("maxLength: 20", "maxLength: 10", "fail", "`nick` now has maxLength 10"),
            (", { type: number }", "", "fail", "`weight` changed from number to string"),
            ("        age: { type: integer }\n", "", "fail", "Response 200: `age` was removed"),
            ("required: [name], ", "", "fail", "`name` may now be missing"),
            (
                "age: { type: integer }",
                "age: { type: integer, nullable: true }",
                "fail",
                "from integer to integer or null",
            ),
            ("204:", "200:", "fail", "Response 204 was removed"),
            ("[sold]", "[sold, lost]", "warn", "may now be"),
            ("[NO, SE]", "[NO, SE, DK]", "pass", ""),
            ("maxLength: 20", "maxLength: 30", "pass", ""),
            ("        age:", "        colour: { type: string }\n        age:", "pass", ""),
            (
                "{id}:\n    parameters:\n      - { name: id",
                "{petId}:\n    parameters:\n      - { name: petId",
                "pass",
                "",
            ),
            ("openapi: 3.0.3", "\u{feff}openapi: 3.1.0\r", "pass", ""),
            ("paths:", "paths: [", "partial", "api/spec.yaml does not parse"),
            ("#/Named", "#/Missing", "partial", "has nothing at `#/Missing`"),
        ],
    );
}

#[test]
fn openapi_3_1_type_lists_and_const() {
    let spec = V3.replace("3.0.3", "3.1.0").replace("type: string, maxLength: 20", "type: [string, 'null']");
    check(
        &[("spec.yml", &spec), ("schemas/pet.yaml", PET)],
        &[
            ("[string, 'null']", "string", "fail", "`nick` changed from null or string to string"),
            ("enum: [NO, SE]", "const: SE", "fail", "no longer takes"),
            ("type: [string, 'null']", "anyOf: [{ type: string }, { type: 'null' }]", "pass", ""),
        ],
    );
}

#[test]
fn openapi_2_in_json() {
    check(
        &[("pets.json", V2)],
        &[
            (r#""cat", "#, "", "fail", "The request body: `kind` no longer takes"),
            (r#""boolean""#, r#""integer""#, "fail", "`dry` changed from boolean to integer"),
            (
                r#"{"type": "string"}"#,
                r#"{"type": "object"}"#,
                "fail",
                "Response 201: `[]` changed from string to object",
            ),
            ("/v1", "/v2", "fail", "base path"),
            (r#""type": "object","#, r#""type": "object", "required": ["id"],"#, "pass", ""),
            (r#""paths":"#, r#""paths""#, "partial", "does not parse"),
        ],
    );
}

#[test]
fn other_data_files_do_not_gate_and_a_deleted_description_breaks() {
    let world = World::new(&[("pets.json", V2)]);
    world.commit(
        "Add",
        &[("package.json", r#"{"dependencies": {"swagger": "2.0.1"}}"#), ("form.yaml", "type: object\n")],
    );
    assert_eq!(contract(&world.review("HEAD"))["gated"], false);
    world.git(&["rm", "--quiet", "pets.json"]);
    world.commit("Remove", &[]);
    assert_eq!(contract(&world.review("HEAD"))["result"], "fail");
}

#[test]
fn a_description_counts_whatever_the_case_of_its_extension() {
    let world = World::new(&[("PETS.JSON", V2)]);
    world.git(&["rm", "--quiet", "PETS.JSON"]);
    world.commit("Remove", &[]);
    assert_eq!(contract(&world.review("HEAD"))["result"], "fail");
}

#[test]
fn an_accepted_break_stays_accepted_until_it_grows() {
    let world = World::new(&[("pets.json", V2)]);
    let broken = V2.replace(r#""cat", "#, "");
    world.commit("Break", &[("pets.json", &broken)]);
    let mut terminal = pty::Terminal::open(&world, &["open"]);
    terminal
        .wait_for("BLOCK")
        .press(" ")
        .wait_for("Viewed")
        .press("]")
        .wait_for("a accept the break")
        .press("a")
        .wait_for("SHIP")
        .wait_for("apiContract !");
    world.commit("Shift", &[("pets.json", &format!("\n\n{broken}"))]);
    assert_eq!(contract(&world.review(CHANGE))["result"], "warn");
    world.commit("Break more", &[("pets.json", &broken.replace("boolean", "integer"))]);
    assert_eq!(contract(&world.review(CHANGE))["result"], "fail");
}
