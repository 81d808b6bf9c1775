//! Hints for errors that come from writing the syntax of JSON, YAML, TOML or another language in Stav.

/// The hint for the token `found`, where the grammar `wanted` something else.
pub fn for_syntax(found: &str, wanted: &str) -> Option<&'static str> {
    Some(match (found, wanted) {
        (":", "`=`" | "`=` or `{`") => "a value is set with `=`, as in `port = 80`; `:` gives a type",
        ("=", "`:`") => "a field is declared with its type, as in `port: Int = 80`",
        ("/", "a statement") => "a comment starts with `#`",
        ("-", "a statement") => "this is not YAML; a list is written `names = [\"a\", \"b\"]`",
        ("[", "a statement") => "this is not TOML; a section is written `name { … }`",
        ("{", "a statement") => "this is not JSON; write each `name = value` with no braces around them all",
        ("[", _) if wanted.starts_with("a line break") => "a type takes angle brackets, as in `List<Str>`",
        ("and" | "or", _) => "the logical operators are `&&`, `||` and `!`",
        (_, "`as`") => "an import has a name, as in `import \"./x.stav\" as x`; a file of statements takes `include`",
        _ => return None,
    })
}

/// The hint for an unknown `name` that another language has. `kind` is what was looked for: "name" or "type".
pub fn for_name(kind: &str, name: &str) -> Option<&'static str> {
    Some(match (kind, name) {
        ("name", "True" | "False" | "yes" | "no" | "on" | "off") => "a `Bool` is `true` or `false`",
        ("name", "null" | "nil" | "None") => "an `Option` with no value is `none`",
        ("type", "String" | "Text") => "write `Str`",
        ("type", "Integer" | "Number" | "Double" | "Real") => "a number is an `Int` or a `Float`",
        ("type", "Boolean") => "write `Bool`",
        ("type", "Array" | "Vec") => "write `List<T>`",
        ("type", "Dict" | "Object") => "write `Map<Str, T>`, or declare a `struct`",
        _ => return None,
    })
}

/// A general hint, for an unknown name that has no better one.
pub fn for_any_name(kind: &str, name: &str) -> Option<String> {
    match kind {
        "name" => Some(format!("a string is written `\"{name}\"`, and a field is read as `self.{name}`")),
        "type" => Some(format!("a type from a file imported `as x` is written `x.{name}`")),
        _ => None,
    }
}
