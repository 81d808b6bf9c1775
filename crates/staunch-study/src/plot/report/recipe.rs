//! What it takes to repeat a run.

use staunch_core::Source;
use staunch_stark::ir::ParamSet;

use crate::plot::markup::{Text, put};
use crate::run::Run;
use crate::{Cell, Error, Study};

/// A number takes more room than a short line does, so a huge model has them only at its start.
const MOST_NUMBERED_LINES: usize = 10_000;

pub fn write(page: &mut String, study: &Study<'_>, run: &Run<'_>) -> Result<(), Error> {
    let request = study.request;
    let file = Text(study.file_name());
    put!(page, "<h2>Repeating the run</h2>");
    put!(
        page,
        "<p>Save the model below as <code>{file}</code>. With this version, the command gives the same verdicts on any machine.</p>"
    );
    command(page, &study.verify_command());

    let semantics = if request.boolean { "boolean" } else { "three-valued" };
    let mut facts =
        vec![("version", concat!("staunch ", env!("CARGO_PKG_VERSION")).into()), ("semantics", semantics.into())];
    facts.extend(study.flags());
    put!(page, "<h3>Options</h3>");
    list(page, facts);

    let params = run.member(0, None).program().params().map_err(|error| study.failed(&error, []))?;
    let follows_sweep = |slot| {
        let is_set = study.fixed().any(|(fixed, _)| fixed == slot);
        !is_set && run.influence().globals[slot.index() - study.program.n_variables()] != ParamSet::default()
    };
    if !params.is_empty() {
        put!(page, "<h3>Params</h3>");
        let value = |slot, value| match study.grid.params.iter().position(|&swept| swept == slot) {
            Some(axis) => format!("swept over {}", study.swept_values(axis)),
            None if follows_sweep(slot) => "follows the sweep".into(),
            None => Cell::of(value, &study.program).to_string(),
        };
        list(page, params.into_iter().map(|(slot, own)| (&study.program.slots[slot].name[..], value(slot, own))));
    }

    put!(page, "<h3>Model</h3>");
    let text = study.model.source().text();
    page.push_str(r#"<pre class="model" tabindex="0">"#);
    text[Source::content_start(text)..].lines().enumerate().for_each(|(index, line)| {
        put!(page, "{}{}", if index < MOST_NUMBERED_LINES { "<span></span>" } else { "" }, Text(line));
    });
    put!(page, "</pre>");
    Ok(())
}

fn list<'a>(page: &mut String, facts: impl IntoIterator<Item = (&'a str, String)>) {
    put!(page, "<dl>");
    facts
        .into_iter()
        .for_each(|(name, value)| put!(page, "<div><dt>{}</dt><dd>{}</dd></div>", Text(name), Text(&value)));
    put!(page, "</dl>");
}

/// A command line, which breaks only between its `words`.
pub fn command(page: &mut String, words: &[String]) {
    let words = words.iter().map(|word| format!("<span>{}</span>", Text(word)));
    put!(page, r#"<pre class="command">{}</pre>"#, Vec::from_iter(words).join(" "));
}
