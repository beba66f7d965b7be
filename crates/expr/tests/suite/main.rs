//! Both dialects, FEEL and JavaScript, as tables of `expression => expected`.

mod decimals;
mod feel;
mod process;
mod rules;
mod scopes;
mod scripts;

/// Runs every row and reports all that differ.
fn check_table(table: &str, run: impl Fn(&str) -> Result<String, String>) {
    let rows = table.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    check(rows.map(|row| row.rsplit_once(" => ").expect("a row is `expression => expected`")), run);
}

/// An expectation `error: text` asks for an error whose message contains the text.
fn check<'a, S: AsRef<str>>(
    rows: impl IntoIterator<Item = (S, &'a str)>,
    run: impl Fn(&str) -> Result<String, String>,
) {
    let mut faults = Vec::new();
    for (source, expected) in rows {
        match (run(source.as_ref()), expected.strip_prefix("error: ")) {
            (Ok(found), None) if found == expected => {}
            (Err(message), Some(part)) if message.contains(part) => {}
            (found, _) => faults.push(format!("{:.200}\n  expected {expected}\n  found    {found:?}", source.as_ref())),
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// `inner` within `levels` of `open` and `close`.
fn nest(open: &str, inner: &str, close: &str, levels: usize) -> String {
    format!("{}{inner}{}", open.repeat(levels), close.repeat(levels))
}

/// Runs every variant of the table's expressions that has lost one character or its tail. None may panic.
fn damage(table: &str, run: impl Fn(&str) -> Result<String, String>) {
    for (source, _) in table.lines().filter_map(|row| row.rsplit_once(" => ")) {
        for (at, lost) in source.char_indices() {
            for variant in [&source[..at], &[&source[..at], &source[at + lost.len_utf8()..]].concat()] {
                assert_ne!(run(variant), Err(String::new()), "{variant} fails without a message");
            }
        }
    }
}
