//! The shell's settings, and the options that they come to.

use std::fmt;

use staunch_stark::eval::Options;
use staunch_study::Spelling;

/// What the shell calls the options that messages name.
pub const SPELLING: Spelling = Spelling(|name| {
    match name {
        "samples" | "max_samples" => "size",
        "bootstrap" => "m",
        "at" => "every",
        other => other,
    }
    .into()
});

/// What `set` has set. The defaults are those of the Java tool.
#[derive(Clone, Copy)]
pub struct Settings {
    pub size: Option<u64>,
    pub scale: u64,
    /// Once this is set, the shell uses the published method.
    pub m: Option<u64>,
    pub z: Option<f64>,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { size: None, scale: 10, m: None, z: None, seed: 0 }
    }
}

impl Settings {
    /// The samples of `eval`, and the nominal ones of the published method.
    pub fn size_or_default(self) -> u64 {
        self.size.unwrap_or(1)
    }

    /// The options of `compute` and `check`.
    pub fn options(self) -> Options {
        let samples = if self.m.is_some() { Some(self.size_or_default()) } else { self.size };
        let scale = samples.and(Some(self.scale));
        Options { samples, scale, bootstrap: self.m, z: self.z, seed: self.seed, ..Options::default() }
    }
}

/// As `info` shows them.
impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.options().samples {
            Some(size) => writeln!(f, "size = {size}")?,
            None => writeln!(f, "size is not set: `compute` and `check` choose their samples, and `eval` takes 1")?,
        }
        writeln!(f, "scale = {}", self.scale)?;
        match self.m {
            Some(m) => writeln!(f, "m = {m}")?,
            None => writeln!(f, "m is not set: runs are paired, with no bootstrap")?,
        }
        write!(f, "z = {}\nseed = {}", self.z.unwrap_or(1.96), self.seed)
    }
}
