//! What is drawn in the wrong place, each beside a twin that is right.

use super::results::assert_told_apart;

#[test]
#[ignore = "needs Chromium"]
fn a_fixed_bar_must_leave_room_for_the_top_of_the_page() {
    let body = r#"<style>nav { position: fixed; inset: 0 0 auto; height: 70px; background: silver }
body { padding-top: 70px }</style><nav>Shop</nav><h1>Green tea</h1>"#;
    assert_told_apart(body, "padding-top: 70px", "", "The <nav> hides the top of the page");
}

#[test]
#[ignore = "needs Chromium"]
fn text_must_not_be_printed_over_text_unless_it_has_a_background() {
    let body = r#"<div style="position: relative"><p>Green tea from the hills</p>
<span style="position: absolute; top: 0; left: 0; background: gold">Sold out</span></div>"#;
    let expected = "The <span> “Sold out” is printed over the <p> “Green tea from the hills”";
    assert_told_apart(body, "background: gold", "", expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_square_board_must_be_laid_out_as_a_square() {
    let squares = "<div></div>".repeat(16);
    let body = format!(
        r#"<style>#board {{ display: grid; grid: auto-flow 40px / repeat(4, 40px) }}</style><h1>Tiles</h1><div id="board">{squares}</div>"#
    );
    assert_told_apart(&body, "repeat(4", "repeat(5", "The board #board is not square");
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_must_fit_the_window_also_when_its_body_scrolls() {
    let body = r#"<style>html, body { overflow: auto } .hero { width: 90% } .toast { position: fixed; top: 0; left: 3000px }</style>
<p class="toast">Saved</p><h1 class="hero">Green tea</h1>"#;
    assert_told_apart(body, "90%", "1500px", "The <h1> .hero is too wide for the window");
}
