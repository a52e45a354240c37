//! Rebuilds the binary when the data that it embeds changes.

fn main() {
    for folder in ["suites", "targets", "golden"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
