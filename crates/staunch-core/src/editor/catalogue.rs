//! What is built in, described for an editor.

use super::{Definition, Kind};

/// One builtin.
#[derive(Debug)]
pub struct Entry {
    /// Its name, after that of its module or type and a dot if it is a member.
    pub path: &'static str,
    /// The type that it has, or that a call of it gives; may be empty.
    pub ty: &'static str,
    /// What an editor shows.
    pub definition: Definition,
}

/// The builtins of a language or of a host.
///
/// It is read from a table with a line for each: its kind, its declaration, and after ` # ` its documentation.
///
/// ```
/// use staunch_core::editor::Catalogue;
///
/// let catalogue = Catalogue::parse("function text.pad(s: Map<K, V>, with = \", \") -> Str # Pads.");
/// let pad = catalogue.members("text").next().unwrap();
/// assert_eq!((&*pad.definition.name, pad.ty, &*pad.definition.documentation), ("pad", "Str", "Pads."));
/// assert_eq!(pad.definition.parameters.as_ref().unwrap().len(), 2);
/// ```
#[derive(Debug, Default)]
pub struct Catalogue(Vec<Entry>);

impl Catalogue {
    /// Reads a table. Blank lines and those that start with `#` are skipped.
    ///
    /// # Panics
    ///
    /// If a line is malformed. A table is part of the program, and not of its input.
    pub fn parse(table: &'static str) -> Self {
        let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut entries = Vec::from_iter(lines.map(|line| entry(line).unwrap_or_else(|| panic!("malformed: {line}"))));
        entries.sort_by_key(|entry| entry.path);
        Self(entries)
    }

    /// The builtin at `path`.
    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.0.binary_search_by_key(&path, |entry| entry.path).ok().map(|found| &self.0[found])
    }

    /// The members of a module or a type, by name. Those of `""` are the builtins that belong to none.
    pub fn members<'a>(&'a self, owner: &str) -> impl Iterator<Item = &'a Entry> {
        self.0.iter().filter(move |entry| entry.path.rsplit_once('.').map_or("", |path| path.0) == owner)
    }
}

fn entry(line: &'static str) -> Option<Entry> {
    let (kind, rest) = line.split_once(' ')?;
    let (declaration, documentation) = rest.split_once(" # ")?;
    let kind = match kind {
        "module" => Kind::Module,
        "type" => Kind::Struct,
        "tag" => Kind::Variant,
        "field" => Kind::Field,
        "function" => Kind::Function,
        "method" => Kind::Method,
        "constant" => Kind::Constant,
        _ => return None,
    };
    let (path, rest) = declaration.split_at(declaration.find(['(', ':', '<']).unwrap_or(declaration.len()));
    let name = path.rsplit('.').next()?;
    let (definition, ty) = match rest.strip_prefix('(') {
        Some(rest) => {
            let (parameters, suffix) = split_parameters(rest)?;
            let result = suffix.split_once("-> ").map_or("", |suffix| suffix.1);
            (Definition::new(name, kind, None, path).taking(parameters, suffix), result)
        }
        None => (Definition::new(name, kind, None, declaration), rest.strip_prefix(": ").unwrap_or_default()),
    };
    Some(Entry { path, ty, definition: definition.documented(documentation) })
}

/// The parameters that follow an opening parenthesis, and what follows the closing one.
fn split_parameters(text: &str) -> Option<(Vec<&str>, &str)> {
    let mut parameters = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut is_quoted = false;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b',' | b')' if depth == 0 => {
                let parameter = text[start..offset].trim();
                if !parameter.is_empty() {
                    parameters.push(parameter);
                }
                start = offset + 1;
                if byte == b')' {
                    return Some((parameters, &text[start..]));
                }
            }
            b'(' | b'<' => depth += 1,
            b')' | b'>' if !text[..offset].ends_with('-') => depth -= 1,
            _ => {}
        }
    }
    None
}
