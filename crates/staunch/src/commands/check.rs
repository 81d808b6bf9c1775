use std::io::{self, BufWriter, Write};

use crate::arguments::Check;
use crate::console::{Console, Outcome, Status};
use crate::model::Model;

/// Checks every file, and gives the gravest status of any.
pub fn check(console: &Console, arguments: &Check) -> Outcome {
    let mut status = Status::Success;
    for path in &arguments.files {
        match Model::open(console, path) {
            Ok(model) if arguments.ir => {
                let heading =
                    if arguments.files.len() > 1 { format!("// {}\n", path.display()) } else { String::new() };
                let mut out = BufWriter::new(io::stdout().lock());
                console.written(write!(out, "{heading}{}", model.program).and_then(|()| out.flush()), status)?;
            }
            Ok(_) => {}
            Err(failed) => status = status.max(failed),
        }
    }
    Ok(status)
}
