//! Resolution in each language. Every fixture has a decoy with the same names that must not be linked.

use std::collections::BTreeSet;

use super::*;

/// Asserts every use across files, as `user's file → definer's file:name`, with `?` for a guess.
#[track_caller]
fn check(repository: &str, expected: &[&str]) {
    fixture::assert_same_on_demand(repository);
    let graph = fixture::graph(repository);
    assert!(graph.files().iter().all(|file| !file.symbols.has_errors));
    let mut links = BTreeSet::new();
    for (id, definition) in (0..graph.files().len() as u32).flat_map(|file| graph.definitions_in(file)) {
        for link in graph.uses_of(id).iter().filter(|link| link.file != id.file && !link.is_import) {
            let guess = if link.is_exact { "" } else { "?" };
            links.insert(format!(
                "{} → {}:{}{guess}",
                graph.file(link.file).path,
                graph.file(id.file).path,
                definition.full_name()
            ));
        }
    }
    assert_eq!(links, expected.iter().map(|link| (*link).to_owned()).collect());
}

#[test]
fn rust() {
    check(
        r#"--- Cargo.toml
name = "my-shop"
--- src/lib.rs
mod cart; mod other;
cfg_full! { pub use cart::Cart; }
--- src/cart.rs
pub struct Cart;
impl Cart { pub fn new() -> Self { Cart } pub fn get(&self) {} }
pub fn tax() {}
--- src/other.rs
pub struct Cache;
impl Cache { pub fn new() -> Self { Cache } pub fn get(&self) {} }
pub fn tax() {}
--- src/pay.rs
use crate::{cart::{self, tax as vat}};
fn pay() { assert!(vat()); cart::Cart::new(); }
--- src/unrelated.rs
use std::collections::HashMap;
fn run(tax: u8) { let map = HashMap::new(); map.get(tax); }
--- tests/buy.rs
use my_shop::*;
fn buy(cart: Cart) { cart.get(); }
"#,
        &[
            "src/pay.rs → src/cart.rs:tax",
            "src/pay.rs → src/cart.rs:Cart",
            "src/pay.rs → src/cart.rs:Cart.new",
            "tests/buy.rs → src/cart.rs:Cart",
            "tests/buy.rs → src/cart.rs:Cart.get?",
        ],
    );
}

#[test]
fn python() {
    check(
        "--- src/shop/__init__.py
from .cart import Cart
--- src/shop/cart.py
class Cart:
    def __init__(self): pass
    def get(self): pass
    def set_quantity(self, n): pass
def tax(): pass
--- src/shop/json.py
def tax(): pass
def loads(): pass
--- src/shop/pay.py
import json
from . import cart
def pay(request, tax):
    json.loads(request.get(tax=tax))
    request.cart.set_quantity(cart.tax())
--- tests/test_cart.py
import shop.cart
from shop import Cart as Basket
def test(): Basket().get(); shop.cart.tax()
",
        &[
            "src/shop/pay.py → src/shop/cart.py:tax",
            "src/shop/pay.py → src/shop/cart.py:Cart.set_quantity?",
            "tests/test_cart.py → src/shop/cart.py:Cart",
            "tests/test_cart.py → src/shop/cart.py:Cart.__init__",
            "tests/test_cart.py → src/shop/cart.py:Cart.get?",
            "tests/test_cart.py → src/shop/cart.py:tax",
        ],
    );
}

#[test]
fn javascript_typescript_and_tsx() {
    check(
        "--- src/cart/index.ts
export * from './tax.js'
--- src/cart/tax.ts
export interface Rate { percent: number }
export const tax = (rate: Rate) => rate.percent
--- src/Button.jsx
export default function Button() { return <b/> }
--- src/other.js
function tax() {}
exports.get = () => tax()
--- src/Page.tsx
import Press from '@/Button'
import { tax as vat, type Rate } from './cart'
export const Page = (rate: Rate) => <Press>{vat(rate)}{new Map().get(1)}</Press>
--- script.cjs
const other = require('./src/other')
const { tax } = require('tax')
other.get(tax())
",
        &[
            "src/Page.tsx → src/Button.jsx:Button",
            "src/Page.tsx → src/cart/tax.ts:tax",
            "src/Page.tsx → src/cart/tax.ts:Rate",
            "script.cjs → src/other.js:get",
        ],
    );
}

#[test]
fn go() {
    check(
        r#"--- go.mod
module example.com/shop/v2
--- cart/cart.go
package cart
type Cart struct{}
func New() *Cart { return &Cart{} }
--- cart/total.go
package cart
func (c *Cart) Get() {}
--- errors/errors.go
package errors
func New() {}
--- main.go
package main
import ("errors"; "example.com/shop/v2/cart")
func main() { var c *cart.Cart = cart.New(); c.Get(); errors.New("x") }
"#,
        &[
            "cart/total.go → cart/cart.go:Cart",
            "main.go → cart/cart.go:Cart",
            "main.go → cart/cart.go:New",
            "main.go → cart/total.go:Cart.Get?",
        ],
    );
}

#[test]
fn java() {
    check(
        "--- a/Cart.java
package shop.cart;
public class Cart { public Cart(int n) {} public void get() {} public static void tax() {} }
--- a/Line.java
package shop.cart;
class Line { Cart cart; }
--- b/Cart.java
package other;
public class Cart { public void get() {} }
--- Pay.java
import shop.cart.*;
import static shop.cart.Cart.tax;
class Pay { void pay() { new Cart(1).get(); tax(); } }
",
        &[
            "a/Line.java → a/Cart.java:Cart",
            "Pay.java → a/Cart.java:Cart",
            "Pay.java → a/Cart.java:Cart.Cart",
            "Pay.java → a/Cart.java:Cart.get?",
            "Pay.java → a/Cart.java:Cart.tax",
        ],
    );
}

#[test]
fn c_and_cpp() {
    check(
        r#"--- cart.h
int cart_total(void);
class SHOP_API Cart { public: void get(); };
--- cart.cc
#include "cart.h"
int cart_total(void) { return 0; }
void Cart::get() {}
--- other.c
static int cart_total(void) { return 1; }
int get(void) { return cart_total(); }
--- pay.cpp
#include "cart.h"
void pay(Cart &cart) { cart.get(); shop::cart_total(); }
--- unrelated.c
int run(void) { return get(); }
"#,
        &[
            "cart.cc → cart.h:Cart",
            "pay.cpp → cart.h:Cart",
            "pay.cpp → cart.h:Cart.get?",
            "pay.cpp → cart.cc:Cart.get?",
            "pay.cpp → cart.h:cart_total",
            "pay.cpp → cart.cc:cart_total",
        ],
    );
}

#[test]
fn csharp() {
    check(
        "--- Cart.cs
namespace Shop.Carts { public class Cart { public static void Get() {} } }
--- Money.cs
namespace Shop;
public record Money(int Cents);
--- Other.cs
namespace Other;
public class Cart { public static void Get() {} }
--- Pay.cs
using Shop.Carts;
namespace Shop.Payments;
class Pay { void Run(Money money) { Cart.Get(); } }
",
        &["Pay.cs → Cart.cs:Cart", "Pay.cs → Cart.cs:Cart.Get", "Pay.cs → Money.cs:Money"],
    );
}

#[test]
fn ruby() {
    check(
        "--- lib/cart.rb
module Shop
  class Cart
    def initialize(n); end
    def get; end
  end
end
--- lib/cache.rb
class Cache
  def initialize; end
  def get; end
end
def run; end
--- pay.rb
def pay
  Cart.new(1).get
  run
end
",
        &["pay.rb → lib/cart.rb:Shop.Cart", "pay.rb → lib/cart.rb:Cart.initialize", "pay.rb → lib/cart.rb:Cart.get?"],
    );
}

#[test]
fn php() {
    check(
        r"--- Cart.php
<?php
namespace Shop\Carts;
class Cart { public static function make() {} public function get() {} }
--- Other.php
<?php
namespace Other;
class Cart { public static function make() {} public function get() {} }
--- pay.php
<h1>Pay</h1>
<?php
use Shop\Carts\{Cart as Basket};
function pay($cart) { Basket::make(); $cart->get(); }
",
        &["pay.php → Cart.php:Cart", "pay.php → Cart.php:Cart.make", "pay.php → Cart.php:Cart.get?"],
    );
}

#[test]
fn kotlin_with_java() {
    check(
        "--- shop/Cart.kt
package shop
class Cart {
    fun get() {}
    companion object {
        fun make() {}
    }
}
fun tax() {}
fun Cart.clear() {}
--- other/Cart.kt
package other
class Cart {
    fun get() {}
}
fun tax() {}
--- shop/Till.java
package shop;
class Till { Cart cart; }
--- pay/Pay.kt
package pay
import shop.tax as vat
import shop.*
fun pay(cart: Cart, till: Till) {
    Cart.make()
    cart.get()
    cart.clear()
    vat()
}
",
        &[
            "pay/Pay.kt → shop/Cart.kt:Cart",
            "pay/Pay.kt → shop/Cart.kt:Cart.get?",
            "pay/Pay.kt → shop/Cart.kt:Cart.make",
            "pay/Pay.kt → shop/Cart.kt:clear?",
            "pay/Pay.kt → shop/Cart.kt:tax",
            "pay/Pay.kt → shop/Till.java:Till",
            "shop/Till.java → shop/Cart.kt:Cart",
        ],
    );
}

#[test]
fn swift() {
    check(
        "--- Cart.swift
struct Cart {
    init(size: Int) {}
    func get() {}
}
func tax() {}
--- Making.swift
extension Cart {
    static func make() {}
}
--- Other.swift
struct Cache {
    func get() {}
}
private func tax() {}
func size() {}
--- Pay.swift
func pay() {
    let cart = Cart(size: 1)
    cart.get()
    Cart.make()
    tax()
}
",
        &[
            "Making.swift → Cart.swift:Cart",
            "Pay.swift → Cart.swift:Cart",
            "Pay.swift → Cart.swift:Cart.get?",
            "Pay.swift → Cart.swift:Cart.init",
            "Pay.swift → Cart.swift:tax",
            "Pay.swift → Making.swift:Cart.make",
        ],
    );
}

#[test]
fn vue_and_svelte() {
    check(
        r#"--- src/lib/money.ts
export function format(cents: number) {}
export function round() {}
--- src/PriceTag.vue
<template><b>{{ format(price) }} round</b></template>
<!-- <script>import { round } from './lib/money'; round()</script> -->
<script setup lang="ts" generic="T extends Array<string>">
import { format } from './lib/money'
</script>
--- src/Cart.vue
<script>
import PriceTag from './PriceTag.vue'
</script>
<template><price-tag /></template>
--- src/routes/Page.svelte
<script>
  import { round } from '$lib/money'
  $: total = round()
</script>
<p>{total}</p>
"#,
        &[
            "src/Cart.vue → src/PriceTag.vue:PriceTag.vue",
            "src/PriceTag.vue → src/lib/money.ts:format",
            "src/routes/Page.svelte → src/lib/money.ts:round",
        ],
    );
}

#[test]
fn path_aliases_come_from_the_nearest_tsconfig_and_what_it_extends() {
    check(
        r#"--- config/base.json
{ "extends": "../web/tsconfig.json", "compilerOptions": { "baseUrl": "..", /* all */ "paths": {
  "@shop/*": ["missing/*", "libs/*/src"], // "quoted"
  "@shop/tax": ["tax.ts"], }, }, }
--- web/tsconfig.json
{ "extends": ["../config/base"] }
--- admin/jsconfig.json
{ "compilerOptions": { "paths": { "@shop/*": ["./own/*"] } } }
--- libs/cart/src/index.ts
export function total() {}
--- libs/tax/src/index.ts
export function tax() {}
--- tax.ts
export function tax() {}
export function rate() {}
--- admin/own/cart.js
export function total() {}
--- web/pay.ts
import { total } from '@shop/cart'
import { tax } from '@shop/tax'
import { rate } from 'tax'
total(tax(rate()))
--- admin/pay.js
import { total } from '@shop/cart'
total()
"#,
        &[
            "admin/pay.js → admin/own/cart.js:total",
            "web/pay.ts → libs/cart/src/index.ts:total",
            "web/pay.ts → tax.ts:rate",
            "web/pay.ts → tax.ts:tax",
        ],
    );
}

#[test]
fn arity_counts_what_a_caller_must_pass() {
    for (path, source, expected) in [
        ("a.py", "class A:\n  def f(self, a, *, b: int = 1): pass", "1 to 2"),
        ("a.py", "def f(a, *rest: int): pass", "at least 1"),
        ("a.py", "class A:\n  def f(  # why\n    self, a): pass", "1"),
        ("a.rs", "impl A { fn f(&self, a: u8 /* why */) {} }", "1"),
        ("a.js", "function f(a, b = 1) {}", "1 to 2"),
        ("a.ts", "function f(this: A, a: A, b?: A, ...c: A[]) {}", "at least 1"),
        ("a.go", "package a\nfunc f(a, b int, c string) {}", "3"),
        ("a.java", "class A { void f(int a, int... b) {} }", "at least 1"),
        ("a.c", "int *f(void) {}", "0"),
        ("a.cc", "int &f(int a, int b = 1) {}", "1 to 2"),
        ("a.cs", "class A { void f(int a, int b = 1) {} }", "1 to 2"),
        ("a.rb", "def f(a, b = 1, &block); end", "1 to 2"),
        ("a.php", "<?php function f($a, $b = 1) {}", "1 to 2"),
    ] {
        let symbols = fixture::source_file(path, source).unwrap().symbols;
        assert_eq!(symbols.definitions.last().unwrap().arity.unwrap().to_string(), expected, "{source}");
    }
}

#[test]
fn imports_in_a_circle_end() {
    check("--- a.py\nfrom b import *\nfrom b import x\nx(y)\n--- b.py\nfrom a import *\nfrom a import x\n", &[]);
}
