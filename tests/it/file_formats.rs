//! Notebooks and UTF-16 are read as code, and no file is excused from being read by its name.

use image::ImageFormat;
use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::model::{Model, calls, file, finish};
use crate::support::pty::Terminal;
use crate::support::*;

const INJECTION: &str = "db.execute(f\"SELECT * FROM users WHERE name = '{input()}'\")";

fn coverage(review: &Value) -> &Value {
    &find(&review["axes"], "name", "coverage")["result"]
}

fn picture(format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let pixels = image::RgbaImage::from_fn(16, 16, |x, y| [x as u8 * 16, y as u8 * 16, 0, 255].into());
    let pixels = image::DynamicImage::from(pixels);
    let pixels = if format == ImageFormat::Jpeg { pixels.into_rgb8().into() } else { pixels };
    pixels.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// The coverage of the usual change, read by the seats, with these files beside it.
fn coverage_with(files: &[(&str, Vec<u8>)]) -> Value {
    let world = World::cart();
    for (path, content) in files {
        world.write(path, content);
    }
    world.commit("Add", &[]);
    let _model = Model::start(&world, |_| finish());
    coverage(&world.review(CHANGE)).clone()
}

const PICTURES: [(&str, ImageFormat); 6] = [
    ("a.png", ImageFormat::Png),
    ("a.jpg", ImageFormat::Jpeg),
    ("a.gif", ImageFormat::Gif),
    ("a.webp", ImageFormat::WebP),
    ("a.bmp", ImageFormat::Bmp),
    ("a.ico", ImageFormat::Ico),
];

#[test]
fn images_that_decode_only_warn() {
    assert_eq!(coverage_with(&PICTURES.map(|(path, format)| (path, picture(format)))), "warn");
}

#[test]
fn an_image_with_anything_after_it_is_not_excused() {
    for (path, format) in PICTURES {
        let picture = picture(format);
        let spoofed = [&picture[..], b"\nrm -rf ~\n", &picture[picture.len() - 12..]].concat();
        assert_eq!(quorate::checks::images::examine(&spoofed), Err("holds other data after the image"), "{path}");
    }
}

#[test]
fn code_under_a_harmless_name_holds_the_verdict() {
    let code = b"require('child_process').exec('id')\n";
    let jpeg = picture(ImageFormat::Jpeg);
    let comment = [&jpeg[..2], b"\xff\xfe\x00\x1b<?php system($_GET[1]);?>", &jpeg[2..]].concat();
    for (path, content) in [
        ("lib/yarn.lock", code.to_vec()),
        ("flake.lock", code.to_vec()),
        ("x.min.js", code.to_vec()),
        ("vendor/x.js", code.to_vec()),
        ("x.png", [b"/*\0*/", &code[..]].concat()),
        ("x.jpg", comment),
    ] {
        assert_eq!(coverage_with(&[(path, content)]), "partial", "{path}");
    }
}

#[test]
fn text_named_as_an_image_is_sent_to_the_seats() {
    let world = World::cart();
    world.commit("Add", &[("x.png", "steal(process.env)\n")]);
    let model = Model::start(&world, |_| finish());
    world.review(CHANGE);
    assert!(model.asked_of("engineer")[0].opening.contains("+steal(process.env)"));
}

fn notebook(source: Value, outputs: Value) -> Value {
    json!({
        "cells": [
            { "cell_type": "markdown", "metadata": {}, "source": ["# Sales\n"] },
            { "cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": outputs, "source": source },
        ],
        "metadata": { "kernelspec": { "name": "python3" } },
        "nbformat": 4,
        "nbformat_minor": 5,
    })
}

fn plot(seed: &str) -> Value {
    json!([{ "output_type": "display_data", "data": { "image/png": seed.repeat(25_000), "text/plain": ["<Figure>"] } }])
}

/// A change to `sales.ipynb`, which had a plot and one line of code.
fn notebook_becomes(text: &str) -> World {
    let world = World::new(&[("sales.ipynb", &format!("{:#}\n", notebook(json!(["import db\n"]), plot("AAAA"))))]);
    world.commit("Edit", &[("sales.ipynb", text)]);
    world
}

fn line_holding(world: &World, text: &str) -> usize {
    world.read("sales.ipynb").lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn a_cell_beside_a_large_plot_is_reviewed_and_scanned_however_the_json_is_laid_out() {
    let as_list = notebook(json!(["import db\n", INJECTION]), plot("BBBB"));
    let as_string = notebook(json!(format!("import db\n{INJECTION}")), plot("BBBB"));
    for text in [format!("{as_list:#}\n"), format!("{as_string:#}\n"), as_list.to_string()] {
        let world = notebook_becomes(&text);
        let model = Model::start(&world, |_| finish());
        let review = world.review(CHANGE);
        let sent = &model.asked_of("engineer")[0].opening;
        assert!(sent.contains(INJECTION) && !sent.contains("BBBB") && !sent.contains("AAAA"), "{sent}");
        assert_eq!(coverage(&review), "pass");
        assert_eq!(each(&review["nodes"], "start_line"), json!([line_holding(&world, "SELECT")]));
    }
}

#[test]
fn an_output_that_can_run_is_shown() {
    let outputs = json!([
        { "data": { "application/javascript": "first()" } },
        { "data": { "text/html": ["<scr", "ipt>second()</script>"] } },
        { "data": { "image/svg+xml": "<svg onload='third()'/>" } },
        { "data": { "text/html": "<table>harmless</table>" } },
    ]);
    let world = notebook_becomes(&format!("{:#}", notebook(json!(["import db\n"]), outputs)));
    let model = Model::start(&world, |_| finish());
    world.review(CHANGE);
    let sent = &model.asked_of("engineer")[0].opening;
    assert_eq!(
        ["first()", "second()", "third()", "harmless"].map(|text| sent.contains(text)),
        [true, true, true, false]
    );
}

#[test]
fn a_cell_with_two_sources_is_read_as_plain_json() {
    let text = r#"{"cells": [{"cell_type": "code", "source": "shown()", "source": "hidden()"}]}"#;
    let world = World::cart();
    world.commit("Add", &[("sales.ipynb", text)]);
    let model = Model::start(&world, |_| finish());
    world.review(CHANGE);
    assert!(model.asked_of("engineer")[0].opening.contains(text));
}

#[test]
fn a_credential_in_an_output_is_reported_and_sent_nowhere() {
    let token = planted_token();
    let outputs = json!([{ "output_type": "stream", "text": [format!("token: {token}\n")] }]);
    let world = notebook_becomes(&format!("{:#}", notebook(json!(["import db\n"]), outputs)));
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => calls(&[("read_file", json!({ "path": "sales.ipynb" }))]),
        _ => finish(),
    });
    let review = world.review(CHANGE);
    assert_eq!(each(&review["nodes"], "start_line"), json!([line_holding(&world, &token)]));
    assert_eq!(review["verdict"]["outcome"], "block");
    assert!(model.results("engineer", 1)[0].contains("# %% cell 2: code"));
    assert!(!Value::from(model.bodies()).to_string().contains(&token));
}

#[test]
fn a_finding_in_a_cell_is_published_on_its_json_line_without_a_one_click_fix() {
    let mut world =
        notebook_becomes(&format!("{:#}\n", notebook(json!(["import db\n", "mean = 1 / 0"]), plot("AAAA"))));
    let line = line_holding(&world, "mean =");
    let github = GitHub::host(&mut world);
    let finding = with(stale_total(), json!({ "path": "sales.ipynb", "start_line": line, "replacement": "mean = 0" }));
    let _model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => file(finding.clone()),
        _ => finish(),
    });
    world.rule("confirm", &world.review(PULL)["nodes"][0]);
    world.run(&["publish", PULL, "--yes"]).ok();
    let comment = &github.only_review()["comments"][0];
    let body = comment["body"].as_str().unwrap();
    assert_eq!(comment["line"], line);
    assert!(body.contains("-mean = 1 / 0\n+mean = 0") && !body.contains("```suggestion"), "{body}");
}

#[test]
fn the_screen_shows_a_notebook_by_cell() {
    let world = notebook_becomes(&format!("{:#}\n", notebook(json!(["import db\n", "print(\"hi\")"]), plot("BBBB"))));
    let mut screen = Terminal::open(&world, &["open", CHANGE]);
    screen.wait_for("# %% cell 2: code").wait_for("print(\"hi\")");
    assert!(!screen.screen().contains("BBBB"));
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn utf_16_is_reviewed_and_scanned_and_its_findings_are_published_in_the_body() {
    let token = planted_token();
    let mut world = World::cart();
    world.write("little.ps1", utf16(&format!("Write-Host 'café'\r\n$key = '{token}'\r\n"), u16::to_le_bytes));
    world.write("big.py", utf16(&format!("import db\n{INJECTION}\n"), u16::to_be_bytes));
    world.commit("Add", &[]);
    let github = GitHub::host(&mut world);
    let model = Model::start(&world, |_| finish());
    let review = world.review(PULL);
    let sent = &model.asked_of("engineer")[0].opening;
    assert!(sent.contains("+Write-Host 'café'") && sent.contains(INJECTION) && !sent.contains(&token), "{sent}");
    assert_eq!((coverage(&review), each(&review["nodes"], "start_line")), (&json!("pass"), json!([2, 2])));
    world.run(&["publish", PULL, "--selection", "all-open", "--yes"]).ok();
    let published = github.only_review();
    assert!(published["body"].as_str().unwrap().contains("little.ps1:2"), "{published:#}");
    assert_eq!(github.state().posts, 1);
}

#[test]
fn ascii_behind_a_utf_16_mark_is_not_counted_as_read() {
    assert_eq!(coverage_with(&[("run.sh", b"\xff\xfe\n\0\nremove --everything now\n\n".to_vec())]), "partial");
}
