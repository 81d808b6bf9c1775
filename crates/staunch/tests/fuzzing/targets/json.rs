use staunch_starlark::{Environment, FileOptions, Limits, Thread};

use super::starlark::{LIMITS, assert_frees_all};

/// Decodes a text, and checks that the value survives each way of writing it.
const ROUND_TRIP: &str = "
def round_trip(text):
    value = json.decode(text, default = round_trip)
    if value == round_trip:
        return False
    for again in json.encode(value), json.encode_indent(value), json.indent(text):
        if json.decode(again) != value:
            fail(again)
    return True
round_trip";

/// `json.decode` accepts what another parser does, and nothing else.
pub fn decode(text: &str) {
    let is_accepted = assert_frees_all(|| {
        let mut thread = Thread::new(Limits { fuel: u64::MAX, ..LIMITS });
        let round_trip = thread.eval(ROUND_TRIP, &Environment::with_libraries(FileOptions::default())).unwrap();
        match thread.call(&round_trip, &[text.into()]) {
            Ok(is_accepted) => Some(is_accepted.truth()),
            Err(failure) if failure.message().contains("memory") => None,
            Err(failure) => panic!("{failure}"),
        }
    });
    // It is the stricter about numbers, depth and the characters of a string.
    let is_stricter = |error: &str| {
        ["range", "recursion", "unicode", "surrogate", "hex escape", "control character"]
            .iter()
            .any(|it| error.contains(it))
    };
    match serde_json::from_str::<serde_json::Value>(text).map_err(|error| error.to_string()) {
        Ok(_) => assert_ne!(is_accepted, Some(false)),
        Err(error) => assert!(is_accepted != Some(true) || is_stricter(&error), "{error}"),
    }
}
