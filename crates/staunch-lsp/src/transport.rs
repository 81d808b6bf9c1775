//! Messages from the client.
//!
//! `lsp-server`'s own reader ends at the first message that is not JSON, and allocates whatever length a header claims.
//! This one does neither.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};

use gen_lsp_types::{CancelNotification, Notification};
use lsp_server::{ErrorCode, Message, RequestId};
use serde_json::json;

const LONGEST_HEADER: u64 = 1 << 10;

/// Room for the largest source file with every character escaped.
const LONGEST_MESSAGE: u64 = 128 << 20;

/// A message, or why some bytes were none.
pub type Incoming = Result<Message, String>;

/// The messages that have not been handled. A thread reads ahead, so the server can see what else is waiting.
pub struct Inbox {
    receiver: Receiver<Incoming>,
    waiting: VecDeque<Incoming>,
}

impl Inbox {
    pub fn reading(mut input: impl BufRead + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(Some(incoming)) = read(&mut input)
                && sender.send(incoming).is_ok()
            {}
        });
        Self { receiver, waiting: VecDeque::new() }
    }

    /// Waits for the next message. None once the client has gone.
    pub fn next(&mut self) -> Option<Incoming> {
        self.waiting.pop_front().or_else(|| self.receiver.recv().ok())
    }

    pub fn is_empty(&mut self) -> bool {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.is_empty()
    }

    /// Whether the client has already withdrawn this request.
    pub fn is_cancelled(&mut self, id: &RequestId) -> bool {
        let cancels = |incoming: &Incoming| {
            matches!(incoming, Ok(Message::Notification(it))
                if it.method == CancelNotification::METHOD.as_str() && it.params["id"] == json!(id))
        };
        !self.is_empty() && self.waiting.iter().any(cancels)
    }
}

/// None at the end of the input.
fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let mut length = None;
    let length = loop {
        let mut line = Vec::new();
        if input.take(LONGEST_HEADER).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        // What is left of a message whose length was wrong runs into the next header.
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match (line.rsplit_once("content-length:"), length) {
            (Some((_, digits)), _) => length = digits.trim().parse::<u64>().ok(),
            (None, Some(length)) if line.trim().is_empty() => break length,
            (None, _) => {}
        }
    };
    if length > LONGEST_MESSAGE {
        io::copy(&mut input.take(length), &mut io::sink())?;
        return Ok(Some(Err("the message is too long".into())));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    let text = String::from_utf8_lossy(&body);
    let message = serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)));
    Ok(Some(message.map_err(|error| error.to_string())))
}

/// An editor whose strings are UTF-16 can hold half a character. To drop its message would lose track of the document,
/// so the half becomes U+FFFD, which is as wide.
fn without_lone_surrogates(mut json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    while let Some(backslash) = json.find('\\') {
        mended.push_str(&json[..backslash]);
        let escape = &json[backslash..];
        let (length, replacement) = match unit(escape) {
            Some(0xD800..=0xDBFF) if matches!(unit(&escape[6..]), Some(0xDC00..=0xDFFF)) => (12, None),
            Some(0xD800..=0xDFFF) => (6, Some("\\ufffd")),
            _ => (escape.ceil_char_boundary(2), None),
        };
        mended.push_str(replacement.unwrap_or(&escape[..length]));
        json = &escape[length..];
    }
    mended + json
}

/// Answers what could not be read. It has no id, which `lsp-server` cannot express.
pub fn refuse(output: &mut dyn Write, reason: &str) -> io::Result<()> {
    let error = json!({ "code": ErrorCode::ParseError as i32, "message": reason });
    let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let mended = without_lone_surrogates(r#""\ud83d\ude00 \ude00\ud83d \\ud83d \é \u12""#);
        assert_eq!(mended, r#""\ud83d\ude00 \ufffd\ufffd \\ud83d \é \u12""#);
    }

    #[test]
    fn an_absurd_length_allocates_nothing() {
        let mut input = &b"Content-Length: 18446744073709551615\r\n\r\n{}"[..];
        assert_eq!(read(&mut input).unwrap().unwrap().unwrap_err(), "the message is too long");
        assert!(read(&mut input).unwrap().is_none());
    }
}
