//! `explain`: every code has an entry, and its examples do what it says.

use std::collections::BTreeSet;
use std::fs;

use crate::Folder;
use crate::markdown::root;

fn listed() -> Vec<String> {
    Folder::new().run("explain").stdout.lines().map(|line| line[..5].into()).collect()
}

fn is_code(word: &str) -> bool {
    matches!(word.as_bytes(), [b'K' | b'S' | b'E' | b'W', b'0', rest @ ..] if rest.len() == 3 && rest.iter().all(u8::is_ascii_digit))
}

#[test]
fn the_codes_with_an_entry_are_those_in_the_sources() {
    let mut used = BTreeSet::new();
    for package in fs::read_dir(root().join("crates")).unwrap() {
        let files = walkdir::WalkDir::new(package.unwrap().path().join("src")).into_iter().map(Result::unwrap);
        for file in files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs")) {
            let text = fs::read_to_string(file.path()).unwrap();
            used.extend(
                text.split(|next: char| !next.is_alphanumeric()).filter(|word| is_code(word)).map(String::from),
            );
        }
    }
    let listed = listed();
    let explained = BTreeSet::from_iter(listed.iter().cloned());
    assert_eq!(Vec::from_iter(used.symmetric_difference(&explained)), [""; 0], "see crates/*/CODES.md");
    assert_eq!(listed.len(), explained.len());
}

/// `line` with each `⟨text×N⟩` and `⟨U+00A0⟩` written out.
fn expanded(line: &str) -> String {
    let piece = |(index, piece): (usize, &str)| match piece.split_once('×') {
        _ if index % 2 == 0 => piece.into(),
        Some((text, count)) => text.repeat(count.parse().unwrap()),
        None => char::from_u32(u32::from_str_radix(&piece[2..], 16).unwrap()).unwrap().to_string(),
    };
    line.split(['⟨', '⟩']).enumerate().map(piece).collect()
}

/// The exit status of an example, as `explain` prints it, and the codes of its diagnostics.
fn run(code: &str, example: &str) -> (i32, BTreeSet<String>) {
    let main = match &code[..1] {
        "K" => "main.stark",
        "S" => "main.star",
        _ => "main.stav",
    };
    let (mut files, mut arguments) = (vec![(main, String::new())], format!("check {main}"));
    for line in example.lines().filter_map(|line| line.strip_prefix("    ")) {
        if let Some(name) = line.strip_prefix("==> ") {
            files.push((name.trim_end_matches(" <=="), String::new()));
        } else if let Some(command) = line.strip_prefix("$ staunch ") {
            arguments = command.into();
        } else {
            files.last_mut().unwrap().1 += &(expanded(line) + "\n");
        }
    }
    let folder = Folder::new();
    files.iter().for_each(|(name, text)| folder.write(name, text));
    let ran = folder.run(&format!("{arguments} --message-format json"));
    let code = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["code"].as_str().unwrap_or(line).into();
    (ran.status, ran.stderr.lines().map(code).collect())
}

#[test]
fn a_wrong_example_gives_its_code_and_a_right_one_none() {
    let (folder, mut untrue) = (Folder::new(), Vec::new());
    for code in listed() {
        let text = folder.run(&format!("explain {code}")).stdout;
        let Some((wrong, right)) = text.split_once("\nRight:\n") else {
            // The example is a doctest of the library.
            assert!(text.contains(&format!("\"{code}\"")) && text.contains(".is_ok());"), "{text}");
            continue;
        };
        let (wrong, right) = (run(&code, wrong), run(&code, right));
        let is_warning = text.lines().next().unwrap().ends_with("(warning)");
        if wrong.1 != [code.clone()].into() || (wrong.0 == 0) != is_warning || right != (0, [].into()) {
            untrue.push(format!("{code}: the wrong one gives {wrong:?}, and the right one {right:?}"));
        }
    }
    assert!(untrue.is_empty(), "{}", untrue.join("\n"));
}

#[test]
fn a_code_may_be_in_lower_case_and_an_unknown_one_gets_a_suggestion() {
    let folder = Folder::new();
    assert!(folder.run("explain e0106").stdout.starts_with("E0106: "));
    let ran = folder.run("explain S0210");
    assert_eq!((ran.status, &*ran.stdout), (2, ""));
    assert!(ran.stderr.contains("did you mean `S0201`?"), "{ran:?}");
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let ran = folder.run(&format!("completions {shell}"));
        assert!(ran.status == 0 && ["explain", "language", "perturbation"].iter().all(|it| ran.stdout.contains(it)));
    }
    assert_eq!(folder.run("completions csh").status, 2);
}
