//! Completions and the manual know every command.

use serde_json::Value;

use crate::support::*;

#[test]
fn every_shell_completes_commands_and_flags() {
    let folder = folder();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = folder.ok(&format!("completions {shell}"));
        assert!(["merge", "max-features", "shard"].iter().all(|word| script.contains(word)), "{shell}");
        let json: Value = serde_json::from_str(&folder.ok(&format!("completions {shell} --json"))).unwrap();
        assert_eq!(json["script"].as_str().unwrap().trim_end(), script.trim_end());
    }
    assert_refused(&folder, "completions dos", 2, "bash");
}

#[test]
fn the_manual_is_one_page_with_a_section_for_each_command() {
    let folder = folder();
    let manual = folder.ok("man");
    assert_eq!(manual.matches("\n.TH ").count(), 1);
    assert!(manual.contains(".SH \"RF MERGE\"") && manual.contains(r"\-\-max\-features"));
    let page = folder.ok("man merge");
    assert!(page.contains(r"\-\-data") && !page.contains(r"\-\-max\-features"));
    assert_refused(&folder, "man trian", 2, "train");
}
