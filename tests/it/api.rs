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
        let axis = contract(&review);
        let said = each(&review["nodes"], "body").to_string();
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

/// One operation whose request and response hold these schemas.
fn description(version: &str, request: &str, response: &str) -> String {
    format!(
        "openapi: {version}
paths:
  /pets:
    post:
      requestBody: {{ content: {{ application/json: {{ schema: {request} }} }} }}
      responses:
        200: {{ content: {{ application/json: {{ schema: {response} }} }} }}
components:
  schemas:
    Tag: {{ type: string, enum: [a, b] }}
"
    )
}

/// The axis and the findings' words for a change from one description to another.
fn compared(world: &World, old: &str, new: &str) -> (String, String) {
    world.commit("Before", &[("openapi.yaml", old)]);
    world.commit("After", &[("openapi.yaml", new)]);
    let review = world.review("HEAD");
    let axis = contract(&review);
    (axis["result"].as_str().unwrap().to_owned(), format!("{} {}", each(&review["nodes"], "body"), axis["detail"]))
}

#[test]
fn the_same_values_written_for_3_0_and_for_3_1_are_no_change_in_either_direction() {
    let pairs = [
        ("{ type: number, minimum: 0, exclusiveMinimum: true }", "{ type: number, exclusiveMinimum: 0 }"),
        ("{ type: number, maximum: 5, exclusiveMaximum: false }", "{ type: number, maximum: 5, exclusiveMaximum: 9 }"),
        ("{ type: integer, minimum: 1, maximum: 9 }", "{ type: integer, exclusiveMinimum: 0, exclusiveMaximum: 9.5 }"),
        ("{ type: integer, multipleOf: 5, maximum: 14 }", "{ type: number, multipleOf: 5, maximum: 10 }"),
        ("{ type: string, nullable: true, maxLength: 3 }", "{ type: [string, 'null'], maxLength: 3 }"),
        (
            "{ type: string, nullable: true, maxLength: 3 }",
            "{ oneOf: [{ type: 'null' }, { type: string, maxLength: 3 }] }",
        ),
        (
            "{ allOf: [{ $ref: '#/components/schemas/Tag' }], nullable: true }",
            "{ anyOf: [{ $ref: '#/components/schemas/Tag' }, { type: 'null' }] }",
        ),
        ("{ type: string, enum: [a] }", "{ const: a }"),
        ("{ type: string, enum: [a, b] }", "{ oneOf: [{ const: b }, { const: a }] }"),
        ("{ type: string, enum: [ab] }", "{ type: string, const: ab, maxLength: 2, pattern: '^a' }"),
        ("{ type: number, enum: [1.0, 2.5] }", "{ enum: [2.5, 1] }"),
        ("{ type: integer, minimum: 1, maximum: 3 }", "{ enum: [1, 2, 3] }"),
        ("{ type: boolean }", "{ enum: [true, false] }"),
        ("{ anyOf: [{ type: string }, { type: integer }] }", "{ type: [integer, string] }"),
        ("{ allOf: [{ type: number }, { type: integer }] }", "{ type: integer }"),
        ("{ type: string, minLength: 0 }", "{ type: string, minimum: 4 }"),
        ("{ type: object, additionalProperties: true }", "{ type: object, additionalProperties: {} }"),
        ("{ type: object, additionalProperties: false }", "{ type: object, unevaluatedProperties: false }"),
        ("{ not: { $ref: '#/components/schemas/Tag' } }", "{ not: { type: string, enum: [a, b], title: Tag } }"),
    ];
    let [old, new] = [("3.0.3", 0), ("3.1.0", 1)].map(|(version, side)| {
        let property = |(index, pair): (usize, &(&str, &str))| format!("p{index}: {}", [pair.0, pair.1][side]);
        let properties: Vec<String> = pairs.iter().enumerate().map(property).collect();
        let schema = format!("{{ properties: {{ {} }} }}", properties.join(", "));
        description(version, &schema, &schema)
    });
    let world = World::new(&[]);
    for (old, new) in [(&old, &new), (&new, &old)] {
        let (result, said) = compared(&world, old, new);
        assert_eq!(result, "pass", "{said}");
    }
}

#[test]
fn a_request_that_accepts_less_breaks_and_one_that_accepts_more_does_not() {
    let world = World::new(&[]);
    for (wide, narrow, words) in [
        ("{ type: number, minimum: 0 }", "{ type: number, minimum: 0, exclusiveMinimum: true }", "exclusiveMinimum 0"),
        ("{ type: integer, maximum: 9 }", "{ type: integer, exclusiveMaximum: 9 }", "exclusiveMaximum 9"),
        ("{ type: integer, multipleOf: 2 }", "{ type: integer, multipleOf: 4 }", "multipleOf 4"),
        ("{ type: array }", "{ type: array, uniqueItems: true }", "uniqueItems"),
        ("{ type: array }", "{ type: array, items: { type: string } }", "`[]` changed from anything to string"),
        ("{ type: object }", "{ type: object, maxProperties: 2 }", "maxProperties 2"),
        ("{ type: object }", "{ type: object, additionalProperties: { type: string } }", "from anything to string"),
        ("{ type: string }", "{ type: string, pattern: '^a' }", "the pattern"),
        ("{ type: boolean }", "{ const: true }", "no longer takes `false`"),
        ("{ enum: [a, abc] }", "{ enum: [a, abc], maxLength: 2 }", "abc"),
        ("{ properties: { a: true } }", "{ properties: { a: false } }", "`a` changed from anything to nothing"),
        (
            "{ required: [a], properties: { a: { readOnly: true } } }",
            "{ required: [a], properties: { a: {} } }",
            "required",
        ),
    ] {
        let [wide, narrow] = [wide, narrow].map(|schema| description("3.0.3", schema, "{}"));
        let (result, said) = compared(&world, &wide, &narrow);
        assert!(result == "fail" && said.contains(words), "{narrow}: {result} {said}");
        let (result, said) = compared(&world, &narrow, &wide);
        assert!(result == "pass" || result == "warn", "{wide}: {result} {said}");
    }
}

#[test]
fn a_nullable_that_is_left_behind_by_a_move_to_3_1_no_longer_takes_null() {
    let [old, new] = ["3.0.3", "3.1.0"].map(|version| description(version, "{ type: string, nullable: true }", "{}"));
    let (result, said) = compared(&World::new(&[]), &old, &new);
    assert!(result == "fail" && said.contains("from null or string to string"), "{said}");
}

#[test]
fn a_change_that_cannot_be_compared_is_named_and_holds() {
    let world = World::new(&[]);
    for (old, new, words) in [
        ("{ type: string }", "{ type: string, not: { enum: [root] } }", "`not`"),
        (
            "{ if: { required: [a] }, then: { required: [b] } }",
            "{ if: { required: [a] }, then: { required: [c] } }",
            "`then`",
        ),
        ("{ type: string, pattern: '^a' }", "{ type: string, pattern: '^b' }", "new pattern"),
        (
            "{ anyOf: [{ type: integer }, { type: number }] }",
            "{ oneOf: [{ type: integer }, { type: number }] }",
            "`oneOf`",
        ),
    ] {
        let (result, said) = compared(&world, &description("3.1.0", old, "{}"), &description("3.1.0", new, "{}"));
        assert!(result == "partial" && said.contains(words), "{new}: {result} {said}");
    }
    let refusing = description("3.1.0", "{ not: { $ref: '#/components/schemas/Tag' } }", "{}");
    assert_eq!(compared(&world, &refusing, &refusing.replace("[a, b]", "[a, b, c]")).0, "partial");
}

#[test]
fn servers_credentials_headers_styles_and_callbacks_are_compared() {
    let spec = "openapi: 3.0.3
servers: [{ url: 'https://api.shop.test/v1' }]
security: [{ key: [] }]
components: { securitySchemes: { key: { type: apiKey, in: header, name: X-Key } } }
paths:
  /orders:
    post:
      parameters: [{ name: ids, in: query, schema: { type: array } }]
      responses:
        201:
          headers: { Location: { required: true, schema: { type: string } } }
      callbacks:
        paid:
          '{$request.body#/url}':
            put:
              requestBody: { content: { application/json: { schema: { properties: { total: { type: integer } } } } } }
";
    check(
        &[("openapi.yaml", spec)],
        &[
            ("/v1", "/v2", "fail", "The base path is now `/v2`"),
            ("api.shop", "www.shop", "fail", "is now `https://www.shop.test/v1`"),
            ("/v1' }", "/{v}/', variables: { v: { default: v1 } } }, { url: /beta }", "pass", ""),
            ("X-Key", "X-Token", "fail", "now needs other credentials"),
            ("X-Key", "x-key", "pass", ""),
            ("in: query,", "in: query, explode: false,", "fail", "`ids` changed style"),
            ("Location:", "Link:", "fail", "The header `Location` of response 201 was removed"),
            ("required: true, ", "", "fail", "may now be missing"),
            ("total:", "sum:", "fail", "`total` was removed"),
            ("put:", "patch:", "fail", "In the callback `PUT"),
            ("paid:", "settled:", "pass", ""),
        ],
    );
}

#[test]
fn a_path_that_is_described_elsewhere_cannot_change_unnoticed() {
    let spec = "openapi: 3.0.3\ninfo: { title: Shop, version: '1' }\npaths:\n  /orders: { $ref: 'https://specs.test/v1.yaml' }\n";
    check(
        &[("openapi.yaml", spec)],
        &[
            ("v1.yaml", "v2.yaml", "partial", "`/orders` was described outside"),
            ("/orders", "/sales", "partial", "`/orders` was described outside"),
            ("Shop", "Store", "pass", ""),
        ],
    );
}
