//! The writers: their exact bytes, and that other people's parsers read back what was written.

use saphyr::{LoadableYamlNode, Scalar, Yaml};
use staunch_core::data::{Data, LONGEST_HEADER, MAX_DEPTH, Notation, Path};

fn from_json(value: &serde_json::Value) -> Data {
    use serde_json::Value;
    match value {
        Value::Null => Data::Null,
        Value::Bool(truth) => Data::Bool(*truth),
        Value::Number(number) => number.as_i64().map_or_else(|| Data::Float(number.as_f64().unwrap()), Data::Int),
        Value::String(text) => Data::String(text.as_str().into()),
        Value::Array(items) => Data::List(items.iter().map(from_json).collect()),
        Value::Object(map) => {
            Data::Map(map.iter().map(|(key, value)| (key.as_str().into(), from_json(value))).collect())
        }
    }
}

fn from_yaml(value: &Yaml<'_>) -> Data {
    match value {
        Yaml::Value(Scalar::Null) => Data::Null,
        Yaml::Value(Scalar::Boolean(truth)) => Data::Bool(*truth),
        Yaml::Value(Scalar::Integer(int)) => Data::Int(*int),
        Yaml::Value(Scalar::FloatingPoint(real)) => Data::Float(real.0),
        Yaml::Sequence(items) => Data::List(items.iter().map(from_yaml).collect()),
        Yaml::Mapping(map) => {
            Data::Map(map.iter().map(|(key, value)| (key.as_str().unwrap().into(), from_yaml(value))).collect())
        }
        _ => Data::String(value.as_str().unwrap().into()),
    }
}

fn data(json: &str) -> Data {
    from_json(&serde_json::from_str(json).unwrap())
}

fn text(data: &Data, notation: Notation) -> String {
    data.document(notation).map_or_else(|error| error.to_string(), |document| document.to_string())
}

#[test]
fn each_notation_has_its_layout() {
    let data =
        data(r#"{"a": {"b": {"c": 1}, "e": {}}, "l": [{"m": [[1, 2], []]}, {}], "n": null, "z": [[{"k": 1e16}]]}"#);
    let toml = "z = [[{ k = 1e16 }]]\n\n[a.b]\nc = 1\n\n[a.e]\n\n[[l]]\nm = [[1, 2], []]\n\n[[l]]\n";
    assert_eq!(text(&data, Notation::Toml), toml);
    let yaml = "a:\n  b:\n    c: 1\n  e: {}\nl:\n  - m:\n      - - 1\n        - 2\n      - []\n  - {}\n\"n\": null\nz:\n  - - k: 1.0e+16\n";
    assert_eq!(text(&data, Notation::Yaml), yaml);
    let json = "{\n  \"b\": {\n    \"c\": 1\n  },\n  \"e\": {}\n}\n";
    assert_eq!(text("a".parse::<Path>().unwrap().select(&data).unwrap(), Notation::Json), json);
}

#[test]
fn floats_and_key_order_follow_each_notation() {
    let floats = data("[3.0, -0.0, 0.0001, 0.00001, 2.5e-7, 1e15, 1e21]");
    let json = text(&floats, Notation::Json).replace([' ', '\n'], "");
    assert_eq!(json, "[3.0,-0.0,0.0001,1e-5,2.5e-7,1000000000000000.0,1e21]");
    assert_eq!(text(&floats, Notation::CanonicalJson), "[3,0,0.0001,0.00001,2.5e-7,1000000000000000,1e+21]\n");
    assert_eq!(text(&data(r#"{"\uff5e": 1, "😀": 2}"#), Notation::CanonicalJson), "{\"😀\":2,\"\u{ff5e}\":1}\n");
}

#[test]
fn toml_writes_a_mixed_list_inline() {
    let mixed = data(r#"{"a": [{"k": 1}, 2], "b": [{"c": ["x", {}]}]}"#);
    assert_eq!(text(&mixed, Notation::Toml), "a = [{ k = 1 }, 2]\n\n[[b]]\nc = [\"x\", {}]\n");
    let refusal = staunch_core::data::Document::without_mixed_toml_lists(&mixed, Notation::Toml).unwrap_err();
    assert_eq!(refusal.to_string(), "cannot write `a`: a list in TOML cannot mix tables with other values");
}

#[test]
fn what_a_notation_lacks_is_named_by_its_path() {
    let under = |value| Data::Map(vec![("a.b".into(), Data::List(vec![Data::Int(1), value]))]);
    let infinite = under(Data::Float(f64::NEG_INFINITY));
    let huge = under(Data::BigInt("9".repeat(20).into()));
    assert_eq!(text(&infinite, Notation::Json), r#"cannot write `"a.b".1`: JSON has no infinity and no NaN"#);
    assert_eq!(text(&infinite, Notation::Toml), "\"a.b\" = [1, -inf]\n");
    assert_eq!(text(&infinite, Notation::Yaml), "a.b:\n  - 1\n  - -.inf\n");
    assert_eq!(text(&huge, Notation::CanonicalJson), "{\"a.b\":[1,99999999999999999999]}\n");
    for wrong in [huge, under(Data::Null), Data::Int(1)] {
        assert!(wrong.document(Notation::Toml).is_err(), "{wrong:?}");
    }
}

#[test]
fn paths_select_and_suggest() {
    let data = data(r#"{"servers": {"eu.west": [7]}}"#);
    let select = |path: &str| path.parse::<Path>().unwrap().select(&data).cloned();
    assert_eq!(select(r#"servers."eu.west".0"#), Ok(Data::Int(7)));
    assert_eq!(select(""), Ok(data.clone()));
    assert_eq!(select("server.x").unwrap_err().help.unwrap(), "did you mean `servers`?");
    for malformed in [".", "a.", ".a", "a..b", "a b", "\"a", "\"a\"b"] {
        assert!(malformed.parse::<Path>().is_err(), "{malformed}");
    }
}

#[test]
fn the_deepest_data_fits_a_small_thread() {
    let write = || {
        let deep = (0..MAX_DEPTH).fold(Data::Int(1), |inner, _| Data::Map(vec![("k".into(), inner)]));
        [Notation::Json, Notation::Toml, Notation::Yaml].map(|notation| text(&deep, notation).matches('k').count())
    };
    assert_eq!(std::thread::Builder::new().stack_size(512 << 10).spawn(write).unwrap().join().unwrap(), [MAX_DEPTH; 3]);
}

#[test]
fn a_table_whose_header_would_be_too_long_is_inline() {
    let below = |length: usize| {
        let tables = Data::List(vec![Data::Map(vec![("a".into(), Data::Int(1))])]);
        let data = Data::Map(vec![("k".repeat(length).into(), Data::Map(vec![("t".into(), tables)]))]);
        text(&data, Notation::Toml).replace(&"k".repeat(length), "K")
    };
    assert_eq!(below(LONGEST_HEADER - 3), "[[K.t]]\na = 1\n");
    assert_eq!(below(LONGEST_HEADER - 2), "[K]\nt = [{ a = 1 }]\n");
    assert_eq!(below(LONGEST_HEADER), "K = { t = [{ a = 1 }] }\n");
}

struct Generator(u64);

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn text(&mut self) -> Box<str> {
        const PIECES: &str =
            "a|é|No|on|null|~|1|0x1F|1e3|.| |- |: | #|\"|\\|\n|\r|\t|\0|\x08|\x7f|\u{85}|\u{2028}|\u{feff}|=|[";
        let pieces: Vec<_> = PIECES.split('|').collect();
        let count = [0, 1, 1, 1, 2, 2, 3, 600][self.below(8)];
        (0..count).map(|_| pieces[self.below(pieces.len())]).collect()
    }

    fn map(&mut self, depth: usize) -> Data {
        let entries = (0..self.below(4)).map(|_| (self.text(), self.value(depth)));
        Data::Map(entries.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect())
    }

    fn value(&mut self, depth: usize) -> Data {
        match self.below(if depth == 0 { 4 } else { 7 }) {
            0 => Data::Bool(self.below(2) == 0),
            1 => Data::Int([0, -1, i64::MIN, i64::MAX][self.below(4)]),
            2 => Data::Float([0.5, -3.0, 1e16, 2.5e-7][self.below(4)]),
            3 => Data::String(self.text()),
            4 => Data::List((0..self.below(3)).map(|_| self.value(depth - 1)).collect()),
            5 => Data::List((0..self.below(3)).map(|_| self.map(depth - 1)).collect()),
            _ => self.map(depth - 1),
        }
    }
}

#[test]
fn random_data_reads_back_equal() {
    let mut generator = Generator(1);
    for _ in 0..1000 {
        let original = generator.map(3);
        assert_eq!(data(&text(&original, Notation::Json)), original);
        assert_eq!(from_yaml(&Yaml::load_from_str(&text(&original, Notation::Yaml)).unwrap()[0]), original);
        assert_eq!(from_json(&toml::from_str(&text(&original, Notation::Toml)).unwrap()), original);
    }
}

#[test]
fn a_character_is_escaped_wherever_it_stands_in_a_string() {
    for special in ['"', '\\', '\n', '\0', '\x1f', ' ', '~', '\x7f', 'é', '\u{2028}', '😀'] {
        for (before, after) in (0..20).flat_map(|before| (0..20).map(move |after| (before, after))) {
            let string = format!("{}{special}{}", "a".repeat(before), "b".repeat(after));
            let expected = serde_json::to_string(&string).unwrap() + "\n";
            assert_eq!(text(&Data::String(string.into()), Notation::Json), expected);
        }
    }
}

#[test]
fn a_float_has_the_digits_that_rust_prints() {
    let mantissas = [0.0, 1.0, -1.5, 0.1 + 0.2, 1.0 / 3.0, 9.999_999_999_999_9, 1.000_000_000_000_05];
    for (mantissa, exponent) in mantissas.into_iter().flat_map(|it| (-20..20).map(move |exponent| (it, exponent))) {
        let real: f64 = format!("{mantissa}e{exponent}").parse().unwrap();
        assert_eq!(text(&Data::Float(real), Notation::Json), format!("{real:?}\n"));
    }
}
