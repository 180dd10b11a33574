//! The crates depend on each other only as the table in `docs/architecture.md` allows.

use std::fs;
use std::path::Path;

use toml::Table;

/// The names in the first column of the table of crates, from the top down.
fn layers(root: &Path) -> Vec<String> {
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Crate |")).skip(2);
    rows.take_while(|row| row.starts_with('|')).map(|row| row.split('`').nth(1).unwrap().to_owned()).collect()
}

/// The crates of this workspace that one needs in order to build. Its tests may use any.
fn dependencies(folder: &Path) -> Vec<String> {
    let manifest: Table = fs::read_to_string(folder.join("Cargo.toml")).unwrap().parse().unwrap();
    let targets = manifest.get("target").and_then(|targets| targets.as_table()).into_iter().flatten();
    let tables = targets.filter_map(|(_, target)| target.as_table()).chain([&manifest]);
    let lists = tables.flat_map(|table| ["dependencies", "build-dependencies"].map(|key| table.get(key)));
    let names = lists.flatten().flat_map(|list| list.as_table().unwrap().keys());
    let own = names.filter(|name| name.starts_with("fieldsmith"));
    own.map(|name| name.trim_start_matches("fieldsmith-").to_owned()).collect()
}

#[test]
fn each_crate_uses_only_those_above_it_and_no_solver_uses_another() {
    const SOLVERS: [&str; 5] = ["wave", "poisson", "fieldlines", "solid", "teukolsky"];
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let layers = layers(&root);
    for entry in fs::read_dir(root.join("crates")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(layers.contains(&name), "the table lacks `{name}`");
    }
    for (place, name) in layers.iter().enumerate() {
        let folder = if name.contains('/') { root.join(name) } else { root.join("crates").join(name) };
        for used in dependencies(&folder) {
            assert!(layers[..place].contains(&used), "`{name}` uses `{used}`, which is not above it");
            assert!(used != "fuzz", "`{name}` may use `fuzz` only in its tests");
            if SOLVERS.contains(&name.as_str()) {
                assert!(!SOLVERS.contains(&used.as_str()), "the solver `{name}` uses the solver `{used}`");
                assert!(used != "compiler", "the solver `{name}` must know nothing of back ends");
            }
        }
    }
}
