//! The SQL, shell and HTML rules on ordinary flaws.

use crate::support::*;

#[test]
fn product_code_is_checked_whatever_its_package_or_feature_is_called() {
    let product = [
        "src/main/java/com/example/shop/Dao.java",
        "java/shop/src/main/java/org/demo/test/Dao.java",
        "src/com/example/Dao.java",
        "resource_spec.go",
        "api/spec/store.go",
        "test_results.go",
        "app/docs/store.js",
        "public/scripts/store.js",
    ];
    let support = [
        "src/test/java/com/example/shop/Dao.java",
        "examples/shop/src/main/java/com/acme/Dao.java",
        "store_test.go",
        "store.spec.js",
        "scripts/store.js",
        "app/migrations/store.js",
    ];
    let mut files = Vec::new();
    for path in product.into_iter().chain(support) {
        let statement = "\"SELECT * FROM users WHERE name = '\" + name + \"'\"";
        let code = match path.rsplit('.').next() {
            Some("java") => format!("class Dao {{ String query = {statement}; }}\n"),
            _ => format!("var query = {statement}\n"),
        };
        files.push((path, code));
    }
    let world = World::new(&[("README", "")]);
    world.commit("Add", &files.iter().map(|(path, code)| (*path, code.as_str())).collect::<Vec<_>>());
    let reported = each(&world.review(CHANGE)["nodes"], "path");
    for (path, _) in files {
        assert_eq!(reported.as_array().unwrap().contains(&path.into()), product.contains(&path), "{path}");
    }
}
