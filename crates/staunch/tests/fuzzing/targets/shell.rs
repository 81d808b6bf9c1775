use std::fs;

use staunch_core::Source;

const MODEL: &str = r"
variables { real x = N[0, 1]; int n = 0; }
environment { x' = x + N[0, 1]; n' = n + 1; }
penalty level = x;
penalty fragile = 6 // (3 - n);
perturbation shove = [x <- x + 1]@1;
distance rise = \G[0, 2] < level;
formula calm = \D[rise, shove] <= 1;
";

/// Every command is carried out or refused with a diagnostic, and leaves no file but those that it was to save.
pub fn run(text: &str) {
    // A script may name any path, and this one must stay in its folder.
    if text
        .split(['\n', '\r'])
        .any(|line| line.contains('"') && (line.contains(['/', '\\', ':']) || line.contains("..")))
    {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.stark"), MODEL).unwrap();
    for message in staunch::rehearse(Source::new("script", text), folder.path(), 5_000) {
        let diagnostic: serde_json::Value = serde_json::from_str(&message).unwrap();
        assert!(diagnostic["code"].is_string() || diagnostic["labels"][0].is_object(), "{message}");
    }
    for name in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        assert!(name == "m.stark" || name.ends_with(".csv"), "{name}");
    }
}
