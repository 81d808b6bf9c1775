//! Properties of random well-typed programs. `STAUNCH_PROGRAMS` says how many.

use saphyr::{LoadableYamlNode, Scalar, Yaml};
use serde_json::Value as Json;
use staunch_core::FileId;
use staunch_stav::syntax::parse;
use staunch_stav::{Compiler, Failure, Form, Notation, Path, Program, Tree, View, format};

use crate::{generator, loader};

#[expect(clippy::disallowed_methods, reason = "only says how long to search")]
fn programs() -> impl Iterator<Item = (u64, Vec<(String, String)>)> {
    let count = std::env::var("STAUNCH_PROGRAMS").map_or(600, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, generator::program(seed)))
}

fn compile(files: &[(String, String)]) -> Result<Program, Failure> {
    Compiler::new("", &loader(files.iter().map(|(name, text)| (&**name, &**text)))).compile(&["main.stav"])
}

fn from_yaml(yaml: &Yaml<'_>) -> Json {
    match yaml {
        Yaml::Value(Scalar::Null) => Json::Null,
        Yaml::Value(Scalar::Boolean(truth)) => (*truth).into(),
        Yaml::Value(Scalar::Integer(int)) => (*int).into(),
        Yaml::Value(Scalar::FloatingPoint(real)) => real.0.into(),
        Yaml::Value(Scalar::String(text)) => (**text).into(),
        Yaml::Sequence(items) => items.iter().map(from_yaml).collect(),
        Yaml::Mapping(entries) => {
            entries.iter().map(|(key, value)| (key.as_str().unwrap(), from_yaml(value))).collect()
        }
        other => panic!("{other:?}"),
    }
}

/// `json`, with `change` applied from the leaves up.
fn rewritten(json: &Json, change: fn(Json) -> Json) -> Json {
    change(match json {
        Json::Array(items) => items.iter().map(|item| rewritten(item, change)).collect(),
        Json::Object(entries) => entries.iter().map(|(key, value)| (key, rewritten(value, change))).collect(),
        scalar => scalar.clone(),
    })
}

#[test]
fn every_format_reads_back_equal() {
    let mut values = 0;
    let mut tables = 0;
    for (seed, files) in programs() {
        let program = compile(&files).unwrap_or_else(|failure| panic!("{seed}: {failure}"));
        let Ok(value) = program.evaluate() else { continue };
        let text = |notation| value.document(&Path::default(), notation).map(|document| document.to_string());
        let json = |notation| serde_json::from_str::<Json>(&text(notation).unwrap()).unwrap();
        let expected: Json = value.deserialize(&Path::default()).unwrap();
        assert_eq!(json(Notation::Json), expected, "{seed}");
        assert_eq!(from_yaml(&Yaml::load_from_str(&text(Notation::Yaml).unwrap()).unwrap()[0]), expected, "{seed}");
        // Canonical JSON does not tell a whole float from an int, and TOML has no null.
        let as_floats = |json: Json| json.as_f64().map_or(json, Json::from);
        assert_eq!(rewritten(&json(Notation::CanonicalJson), as_floats), rewritten(&expected, as_floats), "{seed}");
        let without_nulls = |mut json: Json| {
            json.as_object_mut().into_iter().for_each(|entries| entries.retain(|_, value| !value.is_null()));
            json
        };
        if let Ok(toml) = text(Notation::Toml) {
            assert_eq!(toml::from_str::<Json>(&toml).unwrap(), rewritten(&expected, without_nulls), "{seed}");
            tables += 1;
        }
        values += 1;
    }
    assert!(values > 250 && tables > 200, "{values} {tables}");
}

#[test]
fn formatting_is_idempotent_and_keeps_the_value_and_the_comments() {
    let comments = |text: &str| {
        Vec::from_iter(parse(FileId::ENTRY, text).0.comments.iter().map(|it| text[it.range()].trim_end().to_owned()))
    };
    let outcome = |files: &[(String, String)]| match compile(files).unwrap().evaluate() {
        Ok(value) => Ok(value.document(&Path::default(), Notation::Json).unwrap().to_string()),
        Err(failure) => Err(Vec::from_iter(failure.diagnostics.iter().map(|error| error.code))),
    };
    for (seed, files) in programs() {
        let formatted =
            Vec::from_iter(files.iter().map(|(name, text)| (name.clone(), format(FileId::ENTRY, text).unwrap())));
        for ((_, before), (_, after)) in files.iter().zip(&formatted) {
            assert_eq!(&format(FileId::ENTRY, after).unwrap(), after, "{seed}");
            assert_eq!(comments(before), comments(after), "{seed}");
        }
        assert_eq!(outcome(&files), outcome(&formatted), "{seed}");
    }
}

#[test]
fn keeping_origins_changes_no_result_and_no_origin() {
    for (seed, files) in programs() {
        let program = compile(&files).unwrap();
        let [lean, whole] = [program.evaluation(), program.evaluation().keep_origins()].map(|evaluation| {
            let value = evaluation.run().map_err(|failure| failure.to_string())?;
            let contributions = value.contributions(&Path::default()).unwrap();
            Ok::<_, String>((value.root().to_data(), contributions))
        });
        assert_eq!(lean, whole, "{seed}");
    }
}

#[test]
fn each_key_of_a_result_leads_to_its_entry() {
    fn visit(view: View<'_>) {
        assert!(view.under("no such key").is_none());
        for (key, inner) in view.entries() {
            if let Form::Map(_) = view.form() {
                assert_eq!(view.under(key).map(View::to_data), Some(inner.to_data()), "{key}");
            }
            visit(inner);
        }
    }
    for (_, files) in programs() {
        compile(&files).unwrap().evaluate().iter().for_each(|value| visit(value.root()));
    }
}
