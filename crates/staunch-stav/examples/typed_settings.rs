//! An application reads its settings into its own types, and points at the line of one that it cannot accept.

use serde::Deserialize;
use staunch_stav::{Compiler, Diagnostic, MemoryLoader, Path, Source};

const SCHEMA: &str = "
type Log = quiet | file(path: Path)
struct Settings { port: Int where 1..=65535 = 8080, log: Log = quiet }";

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Log {
    Quiet,
    File { path: String },
}

#[derive(Debug, PartialEq, Deserialize)]
struct Settings {
    port: u16,
    log: Log,
}

fn read(text: &str) -> Result<Settings, Box<dyn std::error::Error>> {
    let mut files = MemoryLoader::default();
    files.insert("etc/app.stav", text);
    let compiler = Compiler::new("etc", &files).prelude(Source::new("schema", SCHEMA)).root_struct("Settings");
    let program = compiler.compile(&["etc/app.stav"])?;
    let configuration = program.evaluate()?;
    let settings: Settings = configuration.deserialize(&Path::default())?;
    if settings.port < 1024 {
        let error = Diagnostic::error("this port needs privileges").with_code("APP001");
        return Err(configuration.failure_at(&"port".parse()?, error).into());
    }
    Ok(settings)
}

#[cfg_attr(test, test)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings = read("log file { path = ./app.log }")?;
    assert_eq!(settings, Settings { port: 8080, log: Log::File { path: "etc/app.log".into() } });
    let refusal = read("\nport = 80").unwrap_err().to_string();
    assert!(refusal.contains("error[APP001]") && refusal.contains("etc/app.stav:2:8"));
    Ok(())
}
