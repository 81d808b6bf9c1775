//! What it takes to repeat a run.

use staunch_core::Source;
use staunch_stark::ir::ParamSet;

use crate::plot::markup::{Text, put};
use crate::run::Run;
use crate::{Cell, Error, Question, Study};

pub fn write(page: &mut String, study: &Study<'_>, run: &Run<'_>) -> Result<(), Error> {
    let (request, file) = (study.request, Text(study.file_name()));
    put!(page, "<h2>Repeating the run</h2>");
    put!(
        page,
        "<p>Save the model below as <code>{file}</code>. With this version, the command gives the same verdicts on any machine.</p>"
    );
    let words = command(study).into_iter().map(|word| format!("<span>{}</span>", Text(&quoted(word))));
    put!(page, r#"<pre class="command">{}</pre>"#, Vec::from_iter(words).join(" "));

    let semantics = if request.boolean { "boolean" } else { "three-valued" };
    let mut facts =
        vec![("version", concat!("staunch ", env!("CARGO_PKG_VERSION")).into()), ("semantics", semantics.into())];
    facts.extend(options(study));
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
            Some(axis) => format!("swept over {}", swept(study, axis)),
            None if follows_sweep(slot) => "follows the sweep".into(),
            None => Cell::of(value, &study.program).to_string(),
        };
        list(page, params.into_iter().map(|(slot, own)| (&study.program.slots[slot].name[..], value(slot, own))));
    }

    put!(page, "<h3>Model</h3>");
    let text = study.model.source().text();
    page.push_str(r#"<pre class="model" tabindex="0">"#);
    text[Source::content_start(text)..].lines().for_each(|line| put!(page, "<span></span>{}", Text(line)));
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

fn options(study: &Study<'_>) -> [(&'static str, String); 6] {
    let options = &study.request.options;
    [
        ("at", study.request.at.to_string()),
        ("samples", options.samples.to_string()),
        ("scale", options.scale.to_string()),
        ("bootstrap", options.bootstrap.to_string()),
        ("z", Cell::Real(options.z).to_string()),
        ("seed", options.seed.to_string()),
    ]
}

fn swept(study: &Study<'_>, axis: usize) -> String {
    let values = study.grid.values[axis].iter().map(|&value| Cell::of(value, &study.program).to_string());
    study.request.sweep[axis].written.clone().unwrap_or_else(|| Vec::from_iter(values).join(","))
}

/// Every option is written out, and so are the params that came from a file.
fn command(study: &Study<'_>) -> Vec<String> {
    let file = study.file_name();
    let mut words =
        vec!["staunch".into(), "verify".into(), format!("{}{file}", if file.starts_with('-') { "./" } else { "" })];
    if let Question::Verify { formulas } = &study.request.question {
        words.extend_from_slice(formulas);
    }
    let mut flag = |name: &str, value: String| words.extend([format!("--{name}"), value]);
    study.assignments(study.fixed()).into_iter().for_each(|assignment| flag("set", assignment));
    for (axis, &slot) in study.grid.params.iter().enumerate() {
        flag("sweep", format!("{}={}", study.program.slots[slot].name, swept(study, axis)));
    }
    options(study).into_iter().for_each(|(name, value)| flag(name, value));
    words.extend(study.request.boolean.then(|| "--boolean".into()));
    words
}

/// `word` as a POSIX shell reads it back.
fn quoted(word: String) -> String {
    let is_plain =
        !word.starts_with('=') && word.chars().all(|next| next.is_alphanumeric() || "-_./=,:+".contains(next));
    if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
