//! What users read. A new case is a new file; `INSTA_UPDATE=always cargo test` writes its snapshot, for review.

use staunch_core::Source;
use staunch_core::loader::{DiskLoader, Loader};

use crate::{VALID, resolve};

fn rendered(text: &str) -> String {
    resolve(text).unwrap_err().render(&Source::new("m.star", text).into())
}

#[test]
fn reported() {
    insta::glob!("diagnostics/*.star", |path| {
        insta::assert_snapshot!(rendered(DiskLoader::around(path).unwrap().load(path).unwrap().text()));
    });
}

#[test]
fn a_wrong_line_end_is_named() {
    assert!(rendered("# only CR\rx = 1\r").contains("not in CR alone"));
}

#[test]
fn no_cut_or_stray_piece_breaks_the_parser_or_causes_a_flood() {
    let pieces =
        ["(", ")", "]", "'", "'''", "\\", "\n", "\n  ", ":", " catch e:", " try ", " def ", " else", "é", "0x", "#"];
    for (index, (offset, _)) in VALID.char_indices().enumerate() {
        let (before, after) = VALID.split_at(offset);
        let inserted = pieces.iter().skip(index % 4).step_by(4).map(|piece| [before, piece, after].concat());
        for text in inserted.chain([before.into(), [before, &after[1..]].concat()]) {
            let Err(errors) = resolve(&text) else { continue };
            assert!(!errors.render(&Source::new("m.star", &text).into()).is_empty());
            assert!(errors.iter().flat_map(|error| &error.labels).all(|label| text.get(label.span.range()).is_some()));
            assert!(errors.len() <= 12, "{text}");
        }
    }
}
