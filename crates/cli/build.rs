//! The demo embeds a folder, and a file that is added to it must be noticed.

fn main() {
    println!("cargo::rerun-if-changed=../../examples");
}
