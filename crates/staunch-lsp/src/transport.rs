//! Messages from the client, and the ways in which they end.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use gen_lsp_types::{CancelNotification, Notification};
use lsp_server::{Message, RequestId};
use serde_json::json;
use staunch_host::machine::is_running;

/// The bytes of all header lines of a message.
const LONGEST_HEADER: u64 = 8 << 10;

/// Room for the largest source file with every character escaped.
const LONGEST_MESSAGE: u64 = 128 << 20;

/// The characters of a reason that are shown. `lsp-server` quotes the whole of a message that it cannot read.
const LONGEST_REASON: usize = 300;

/// How often the client's process is looked for.
const WATCH_PERIOD: Duration = Duration::from_secs(1);

pub enum Incoming {
    Message(Message),
    /// The input has ended, or the client's process has.
    End,
    /// The input is not the protocol, for this reason. An edit may be lost in it, so the session cannot go on.
    Malformed(String),
}

/// The messages that have not been handled. A thread reads ahead, so the server can see what else is waiting.
pub struct Inbox {
    sender: Sender<Incoming>,
    receiver: Receiver<Incoming>,
    waiting: VecDeque<Incoming>,
}

impl Inbox {
    pub fn reading(mut input: impl BufRead + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let inbox = Self { sender: sender.clone(), receiver, waiting: VecDeque::new() };
        thread::spawn(move || {
            loop {
                match read(&mut input) {
                    Ok(Some(message)) => sender.send(Incoming::Message(message))?,
                    Ok(None) => return sender.send(Incoming::End),
                    Err(error) => {
                        return sender
                            .send(Incoming::Malformed(error.to_string().chars().take(LONGEST_REASON).collect()));
                    }
                }
            }
        });
        inbox
    }

    /// Ends the messages when this process ends. The input may stay open then, if another process has inherited it.
    pub fn end_with_process(&self, process_id: u32) {
        let sender = self.sender.clone();
        thread::spawn(move || {
            while is_running(process_id) {
                thread::sleep(WATCH_PERIOD);
            }
            sender.send(Incoming::End)
        });
    }

    /// Waits for what comes next.
    pub fn next(&mut self) -> Incoming {
        self.waiting.pop_front().unwrap_or_else(|| self.receiver.recv().unwrap_or(Incoming::End))
    }

    /// Whether another message is waiting.
    pub fn has_message(&mut self) -> bool {
        self.waiting.extend(self.receiver.try_iter());
        matches!(self.waiting.front(), Some(Incoming::Message(_)))
    }

    /// Whether the client has already withdrawn this request.
    pub fn is_cancelled(&mut self, id: &RequestId) -> bool {
        let cancels = |incoming: &Incoming| {
            matches!(incoming, Incoming::Message(Message::Notification(it))
                if it.method == CancelNotification::METHOD.as_str() && it.params["id"] == json!(id))
        };
        self.has_message() && self.waiting.iter().any(cancels)
    }
}

/// None at the end of the input.
///
/// `lsp-server` reads the message. It would allocate whatever length a header claims, so the sizes are checked first.
fn read(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let too_long = |what: &str| Err(io::Error::new(io::ErrorKind::InvalidData, format!("{what} is too long")));
    let mut header = String::new();
    let mut limited = input.by_ref().take(LONGEST_HEADER);
    loop {
        let start = header.len();
        limited.read_line(&mut header)?;
        if limited.limit() == 0 {
            return too_long("its header");
        }
        // Any other line ends the header: a blank one, or one that `lsp-server` will refuse.
        let Some((name, value)) = header[start..].strip_suffix("\r\n").and_then(|line| line.split_once(": ")) else {
            return Message::read(&mut header.as_bytes().chain(input));
        };
        if name.eq_ignore_ascii_case("Content-Length")
            && value.parse().is_ok_and(|length: u64| length > LONGEST_MESSAGE)
        {
            return too_long("the message");
        }
    }
}
