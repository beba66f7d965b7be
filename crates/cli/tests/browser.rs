//! The web app's journeys, in a real browser against this binary. They are in `crates/web/app/e2e`.

use std::process::Command;

use paraf_testkit::{Installer, workspace_root};

#[test]
fn every_journey_works_in_chromium() {
    let found = Command::new("sh")
        .args(["-c", "command -v \"$PARAF_CHROMIUM\" || command -v chromium || command -v google-chrome"])
        .output();
    assert!(found.unwrap().status.success(), "install chromium, or name it in PARAF_CHROMIUM");
    let app = workspace_root().join("crates/web/app");
    Installer::NPM.install_in_place(&app);
    let mut playwright = Command::new("npm");
    playwright.args(["test", "--silent"]).current_dir(app).env("PARAF_BINARY", env!("CARGO_BIN_EXE_paraf"));
    assert!(playwright.status().unwrap().success());
}
