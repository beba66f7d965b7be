//! Each link between the repository's pages leads to a file, and to the heading or the test that it names.

use std::fs;
use std::process::Command;

use paraf_testkit::workspace_root;

fn anchor(heading: &str) -> String {
    heading
        .trim_start_matches('#')
        .trim()
        .to_lowercase()
        .replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "")
        .replace(' ', "-")
}

#[test]
fn none_is_broken() {
    let pages = Command::new("git").args(["ls-files", "*.md"]).current_dir(workspace_root()).output().unwrap().stdout;
    let (mut broken, mut followed) = (Vec::new(), 0);
    for page in String::from_utf8(pages).unwrap().lines() {
        let path = workspace_root().join(page);
        let text = fs::read_to_string(&path).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        for (at, _) in prose.match_indices("](") {
            let (label, target) = (prose[..at].rsplit('[').next().unwrap(), prose[at + 2..].split(')').next().unwrap());
            if target.contains("://") {
                continue;
            }
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let content = fs::read_to_string(&file).unwrap_or_default();
            let has_heading =
                heading.is_empty() || content.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            let test = label
                .strip_prefix('`')
                .and_then(|it| it.strip_suffix('`'))
                .filter(|_| target.contains("/tests/") && target.ends_with(".rs"));
            if !(file.exists() && has_heading && test.is_none_or(|name| content.contains(&format!("fn {name}(")))) {
                broken.push(format!("{page}: [{label}]({target})"));
            }
            followed += 1;
        }
    }
    assert!(broken.is_empty() && followed > 100, "{broken:#?}");
}
