//! A graph that parses on demand finds the uses that a full one does, however a definition is reached.

use super::*;

/// Asserts the files that use the first definition of `name`, and that the files named `decoy…` stay unparsed.
#[track_caller]
fn check(repository: &str, name: &str, users: &[&str]) {
    fixture::assert_same_on_demand(repository);
    let graph = fixture::graph(repository);
    let home = graph.find_file(repository.lines().next().unwrap().trim_start_matches("--- ")).unwrap();
    let (id, _) = graph.definitions_in(home).find(|(_, definition)| definition.name == name).unwrap();
    let uses = graph.uses_of(id).iter().filter(|link| !link.is_import);
    assert_eq!(uses.map(|link| graph.file(link.file).path.as_str()).collect::<Vec<_>>(), users);
    for file in graph.files().iter().filter(|file| file.path.contains("decoy")) {
        assert!(!file.is_parsed(), "{}", file.path);
    }
}

#[test]
fn a_script_is_followed_through_aliases_barrels_and_namespaces() {
    let repository = "--- lib/money.ts
export function get(a) {}
--- lib/index.ts
export * from './money'
export * from './decoy_sibling'
--- lib/decoy_sibling.ts
export function other() {}
--- lib/renamed.ts
export { get as fetchIt } from '.'
--- lib/wrapped.ts
export * as money from './money'
--- lib/passed.ts
export { money as cash } from './wrapped'
--- a.ts
import { fetchIt as f } from /* why */ './lib/renamed'
f(1)
--- b.ts
import { cash } from './lib/passed'
cash.get(1)
--- c.js
const lib = require( // why
  \"./lib\")
lib.get(1)
--- d.ts
import first, {
  get, // or {
  other } from './lib'
get(1)
--- decoy.ts
import { get } from 'lodash'
get(1)
--- decoy_importer.ts
import { other } from './lib'
other().get()
";
    check(repository, "get", &["a.ts", "b.ts", "c.js", "d.ts"]);
}

#[test]
fn a_default_export_is_followed_under_any_name() {
    let repository = "--- ui/index.ts
export default function handler(a) {}
--- ui/again.ts
export { default } from './index'
--- ui/named.ts
export { default as run } from './again'
--- ui/all.ts
export * from '.'
--- a.ts
import anything from './ui/again'
anything(1)
--- b.vue
<script>import { run } from './ui/named'; run(1)</script>
--- c.ts
import * as ui from './ui'
ui.default(1)
--- star_leaves_it_out.ts
import own from './ui/all'
own(1)
--- decoy.ts
export default function handler() {}
";
    check(repository, "handler", &["a.ts", "b.vue", "c.ts"]);
}

#[test]
fn a_method_is_found_through_its_type_or_by_an_unmistakable_name() {
    let repository = "--- cart.py
class Cart:
    def __init__(self, a): pass
    def get(self): pass
    def apply_discount(self): pass
--- api.py
from cart import Cart as Basket
--- everything.py
from api import *
--- a.py
from everything import *
def run(): Basket(1).get()
--- child.py
from everything import Basket
class Child(Basket):
    def run(self): self.get()
--- injected.py
def run(thing): thing.apply_discount()
--- decoy.py
def run(settings): settings.get()
# A Cart, a Basket
";
    check(repository, "__init__", &["a.py"]);
    check(repository, "get", &["a.py", "child.py"]);
    check(repository, "apply_discount", &["injected.py"]);
}

#[test]
fn a_circle_of_imports_resolves_alike_wherever_it_is_entered() {
    let repository = "--- z.py
def total(): pass
--- a.py
from b import *
from z import *
total()
--- b.py
from a import *
total()
--- c.py
from b import total
total()
";
    check(repository, "total", &["a.py", "b.py", "c.py"]);
}

#[test]
fn a_go_function_is_sought_in_its_package_and_where_that_is_imported() {
    let repository = "--- cart/cart.go
package cart
func New() {}
--- go.mod
module example.test/shop
--- cart/more.go
package cart
func more() { New() }
--- main.go
package main
import c \"example.test/shop/cart\"
func main() { c.New() }
--- decoy/errors.go
package decoy
func fail() { errors.New() }
";
    check(repository, "New", &["cart/more.go", "main.go"]);
}

#[test]
fn a_namespace_is_not_taken_from_a_comment_or_a_string() {
    let repository = "--- Cart.php
<?php /* namespace Old; */ // namespace Older;
namespace Shop;
class Cart {}
--- a.php
<?php use Shop\\Cart AS Basket;
$template = 'namespace Other;';
function run() { new Basket(); Log::write(); }
--- b.php
<?php declare(encoding='UTF-8');
namespace Shop;
new Cart();
--- Log.php
<?php final CLASS Log { static function write() {} }
--- decoy.php
<?php Log::flush();
--- c.php
<?php run();
";
    check(repository, "Cart", &["a.php", "b.php"]);
    let graph = fixture::graph(repository);
    let used = graph.exact_links_on(graph.find_file("a.php").unwrap(), |line| line == 3);
    assert!(used.iter().any(|link| graph.definition(link.to).full_name() == "Log.write"));
    assert!(!graph.file(graph.find_file("decoy.php").unwrap()).is_parsed());
}

#[test]
fn names_need_not_be_ascii_words() {
    check(
        "--- a.py\ndef größe(): pass\n--- b.py\nfrom a import *\nx = größe()\n--- decoy.py\ngr()\n",
        "größe",
        &["b.py"],
    );
    check("--- a.js\nexport function $() {}\n--- b.js\nimport { $ } from './a'\n$()\n", "$", &["b.js"]);
    check("--- a.rb\ndef all_paid?; end\n--- b.rb\nall_paid?\n--- decoy.rb\npaid?\n", "all_paid?", &["b.rb"]);
}

#[test]
fn more_aliases_than_are_worth_following_still_lead_to_the_use() {
    let aliases: String = (0..100).map(|number| format!("--- m{number}.py\nfrom a import f as f{number}\n")).collect();
    check(&format!("--- a.py\ndef f(): pass\n{aliases}--- z.py\nfrom m99 import f99\nf99()\n"), "f", &["z.py"]);
}

#[test]
fn a_file_that_only_uses_a_name_is_not_parsed_to_find_its_definition() {
    for (repository, names) in [
        (
            "--- a.rb\nmodule Shop::Cart\n  Limit = 3\n  def self.total?; end\nend\n--- decoy.rb\nShop::Cart.total?(Limit)\n",
            ["Cart", "Limit", "total?"],
        ),
        (
            "--- a.py\nlimit: int = 3\nclass Cart:\n    async def total(self): pass\n--- decoy.py\nCart(limit).total()\n",
            ["Cart", "limit", "total"],
        ),
        (
            "--- a.rs\nstatic mut limit: u8 = 3;\nstruct Cart;\nimpl Cart { const fn total() {} }\n--- decoy.rs\nfn a() { Cart::total(limit) }\n",
            ["Cart", "limit", "total"],
        ),
    ] {
        fixture::assert_same_on_demand(repository);
        let graph = fixture::graph(repository);
        assert_eq!(names.map(|name| graph.named(name).count()), [1; 3], "{repository}");
        assert!(!graph.file(1).is_parsed(), "{repository}");
    }
}

#[test]
fn a_module_that_many_files_reopen_is_not_a_reason_to_parse_them_all() {
    let repository = "--- cart.rb
class Cart; end
--- a.rb
Shop::Till.open(Cart)
--- b.rb
module Shop; end
--- c.rb
module Shop; end
--- decoy.rb
module Shop; end
";
    check(repository, "Cart", &["a.rb"]);
}
