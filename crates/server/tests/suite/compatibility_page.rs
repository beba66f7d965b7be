//! The table of operations in docs/compatibility.md is the router's. `PARAF_WRITE_DOCS=1` writes it.

use std::collections::BTreeMap;
use std::{env, fs};

const HEAD: &str = "| Resource | Operations |\n|---|---|\n";
const BY_KEY: [&str; 2] = ["/key/{key}/tenant-id/{tenant-id}", "/key/{key}"];

fn table() -> String {
    let all = paraf_server::camunda_operations();
    let mut resources = BTreeMap::<String, BTreeMap<String, Vec<&str>>>::new();
    for (method, path) in all.iter().filter(|(_, path)| !BY_KEY.iter().any(|name| path.contains(name))) {
        let has_keys =
            path.contains("/{id}") && BY_KEY.iter().all(|name| all.contains(&(method, path.replace("/{id}", name))));
        let path = if has_keys { path.replace("{id}", "{definition}") } else { path.clone() };
        let depth = if path.starts_with("/history/") { 2 } else { 1 };
        let (resource, rest) = path.split_at(path.match_indices('/').nth(depth).map_or(path.len(), |(at, _)| at));
        resources.entry(resource.to_owned()).or_default().entry(rest.to_owned()).or_default().push(method);
    }
    let row = |(resource, paths): (String, BTreeMap<String, Vec<&str>>)| {
        let shown = paths.into_iter().map(|(path, mut methods)| {
            methods.sort_unstable();
            methods.join(", ") + &if path.is_empty() { path } else { format!(" `{path}`") }
        });
        format!("| `{resource}` | {} |\n", shown.collect::<Vec<_>>().join("; "))
    };
    resources.into_iter().map(row).collect::<String>() + &format!("\nThese are {} operations.", all.len())
}

#[test]
fn its_table_has_the_operations_of_the_router() {
    let path = paraf_testkit::workspace_root().join("docs/compatibility.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(HEAD).unwrap();
    let wanted = [before, HEAD, &table(), rest.split_once(" operations.").unwrap().1].concat();
    if env::var_os("PARAF_WRITE_DOCS").is_some() {
        fs::write(&path, &wanted).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == wanted, "run this test with PARAF_WRITE_DOCS=1");
}
