//! One `staunch lsp`, and the messages to and from it.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Client {
    server: Child,
    input: Option<ChildStdin>,
    output: Receiver<Value>,
    requests: u64,
    /// All that the server has sent unasked.
    pub heard: Vec<Value>,
}

pub fn framed(body: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.as_ref().len()).as_bytes(), body.as_ref()].concat()
}

pub fn notification(method: &str, params: Value) -> Vec<u8> {
    framed(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string())
}

fn read(output: &mut impl BufRead) -> Option<Value> {
    let header = Vec::from_iter(output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let length = header.first()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    serde_json::from_reader(output.take(length)).ok()
}

impl Client {
    pub fn start(folder: &Path, flags: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_staunch"));
        command.arg("lsp").args(flags).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server =
            command.stderr(Stdio::piped()).env_remove("RUST_LOG").env_remove("RUST_BACKTRACE").spawn().unwrap();
        let (mut stdout, (sender, output)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut stdout)).try_for_each(|it| sender.send(it)));
        Self { input: server.stdin.take(), server, output, requests: 0, heard: Vec::new() }
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&notification(method, params));
    }

    /// Reads up to the first message that is `wanted`.
    pub fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.output.recv_timeout(PATIENCE).expect("the server has ended, or hangs");
            if wanted(&message) {
                return message;
            }
            self.heard.push(message);
        }
    }

    /// The result, or the error's code and message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, (i64, String)> {
        self.requests += 1;
        let id = self.requests;
        self.write(&framed(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string()));
        let mut response = self.until(|message| message["id"] == id && message["method"].is_null());
        match response.get("error") {
            Some(error) => Err((error["code"].as_i64().unwrap(), error["message"].as_str().unwrap().into())),
            None => Ok(response["result"].take()),
        }
    }

    /// Waits, with the input open, until the server ends by itself.
    pub fn await_end(&mut self) {
        loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(message) => self.heard.push(message),
                Err(error) => return assert_eq!(error, RecvTimeoutError::Disconnected, "the server has not ended"),
            }
        }
    }

    /// Closes the input, and gives the exit status and what the server wrote to stderr.
    pub fn finish(&mut self) -> (Option<i32>, String) {
        self.input = None;
        let mut stderr = String::new();
        self.server.stderr.as_mut().unwrap().read_to_string(&mut stderr).unwrap();
        (self.server.wait().unwrap().code(), stderr)
    }
}

impl Drop for Client {
    /// A panic that the server has contained still fails the test.
    fn drop(&mut self) {
        let (_, stderr) = self.finish();
        assert!(stderr.is_empty() || std::thread::panicking(), "{stderr}");
        std::io::stderr().write_all(stderr.as_bytes()).unwrap();
    }
}
