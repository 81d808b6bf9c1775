//! The command line of the commands that run a model.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use staunch_stark::eval::Options;
use staunch_study::steps::Steps;
use staunch_study::{Axis, Question, Request, Setting};

use crate::table::Format;

/// A command that puts a request to a model.
pub trait Ask {
    fn run(&self) -> &Run;

    /// The request, but for what [`Run`] adds.
    fn request(&self) -> Request;

    fn plot(&self) -> Option<&Path> {
        None
    }

    fn report(&self) -> Option<&Path> {
        None
    }
}

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    pub run: Run,
    /// The last step; the first is 0
    #[arg(long, value_name = "N", value_parser = whole)]
    pub steps: u64,
    /// Trajectories
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = at_least_one)]
    pub samples: u64,
    /// Print the mean, deviation and quantiles of each column, in place of the samples
    #[arg(long)]
    pub summary: bool,
    /// Variables and penalties to print [default: every variable]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// A perturbation to apply
    #[arg(long, value_name = "NAME")]
    pub perturbation: Option<String>,
    /// The step at which the perturbation starts
    #[arg(long, value_name = "T", default_value_t = 0, requires = "perturbation")]
    pub applied_at: u64,
    /// Also draw the mean and the band of each column, nominal against perturbed
    #[arg(long, value_name = "FILE.svg", value_parser = svg())]
    pub plot: Option<PathBuf>,
}

impl Ask for Simulate {
    fn run(&self) -> &Run {
        &self.run
    }

    fn request(&self) -> Request {
        let Self { steps, summary, columns, perturbation, .. } = self;
        let question = Question::Simulate {
            steps: *steps,
            summary: *summary,
            columns: columns.clone(),
            perturbation: perturbation.clone(),
        };
        let options = Options { samples: self.samples, ..Options::default() };
        Request { applied_at: self.applied_at, options, ..Request::new(question) }
    }

    fn plot(&self) -> Option<&Path> {
        self.plot.as_deref()
    }
}

#[derive(Args)]
pub struct Distance {
    #[command(flatten)]
    pub run: Run,
    /// The name of a distance
    pub distance: String,
    /// The perturbation to apply
    #[arg(long, value_name = "NAME")]
    pub perturbation: String,
    /// The step at which the perturbation starts
    #[arg(long, value_name = "T", default_value_t = 0)]
    pub applied_at: u64,
    #[command(flatten)]
    pub estimate: Estimate,
    /// Also draw the distance with its interval
    #[arg(long, value_name = "FILE.svg", value_parser = svg())]
    pub plot: Option<PathBuf>,
}

impl Ask for Distance {
    fn run(&self) -> &Run {
        &self.run
    }

    fn request(&self) -> Request {
        let question = Question::Distance { distance: self.distance.clone(), perturbation: self.perturbation.clone() };
        Request { applied_at: self.applied_at, ..self.estimate.request(question) }
    }

    fn plot(&self) -> Option<&Path> {
        self.plot.as_deref()
    }
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub run: Run,
    /// Names of formulas [default: all, in source order]
    #[arg(value_name = "FORMULA")]
    pub formulas: Vec<String>,
    /// Compare values and not confidence intervals, so that no verdict is unknown
    #[arg(long)]
    pub boolean: bool,
    #[command(flatten)]
    pub estimate: Estimate,
    /// Also draw the verdicts, over the steps and the swept params
    #[arg(long, value_name = "FILE.svg", value_parser = svg())]
    pub plot: Option<PathBuf>,
    /// Also write one page with the verdicts, their evidence, and all that is needed to repeat the run
    #[arg(long, value_name = "FILE.html", value_parser = html())]
    pub report: Option<PathBuf>,
}

impl Ask for Verify {
    fn run(&self) -> &Run {
        &self.run
    }

    fn request(&self) -> Request {
        Request { boolean: self.boolean, ..self.estimate.request(Question::Verify { formulas: self.formulas.clone() }) }
    }

    fn plot(&self) -> Option<&Path> {
        self.plot.as_deref()
    }

    fn report(&self) -> Option<&Path> {
        self.report.as_deref()
    }
}

#[derive(Args)]
pub struct Margin {
    #[command(flatten)]
    pub run: Run,
    /// The name of a formula, whose verdict is taken to turn once
    pub formula: String,
    /// The param to vary, and its range
    #[arg(long, value_name = "NAME=LO..=HI", value_parser = range)]
    pub param: (String, String, String),
    /// How near to come to the turn [default: 1/1000 of the range]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    pub tolerance: Option<f64>,
    /// Compare values and not confidence intervals, so that no verdict is unknown
    #[arg(long)]
    pub boolean: bool,
    #[command(flatten)]
    pub estimate: Estimate,
}

impl Ask for Margin {
    fn run(&self) -> &Run {
        &self.run
    }

    fn request(&self) -> Request {
        let (param, low, high) = self.param.clone();
        let (formula, low, high) = (self.formula.clone(), Setting::Text(low), Setting::Text(high));
        let question = Question::Margin { formula, param, low, high, tolerance: self.tolerance };
        Request { boolean: self.boolean, ..self.estimate.request(question) }
    }
}

// What every command that runs a model takes.
#[derive(Args)]
pub struct Run {
    /// The model: `.stark` or `.jspec`
    pub model: PathBuf,
    /// The same seed gives the same bytes
    #[arg(long, value_name = "S", default_value_t = Options::default().seed)]
    pub seed: u64,
    /// Override a param; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Override params with the fields of a Stav program; `--set` wins
    #[arg(long, value_name = "FILE.stav")]
    pub params: Option<PathBuf>,
    /// Run for each of `0.1,0.2` or `0..=1:0.25`; repeat it for every combination
    #[arg(long, value_name = "NAME=VALUES")]
    pub sweep: Vec<Axis>,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    pub output: Format,
}

// What `distance`, `verify` and `margin` take.
#[derive(Args)]
pub struct Estimate {
    /// Steps: `7`, `0,10,50`, or `0..=300:10` (inclusive, with a stride)
    #[arg(long, value_name = "STEPS", default_value = "0")]
    pub at: Steps,
    /// Trajectories in the nominal ensemble
    #[arg(long, value_name = "K", default_value_t = Options::default().samples, value_parser = at_least_one)]
    pub samples: u64,
    /// Perturbed replicas of each nominal sample
    #[arg(long, value_name = "L", default_value_t = Options::default().scale, value_parser = at_least_one)]
    pub scale: u64,
    /// Resamples behind a confidence interval; with 0 it is just the value
    #[arg(long, value_name = "M", default_value_t = Options::default().bootstrap)]
    pub bootstrap: u64,
    /// Half-width of a confidence interval, in standard errors
    #[arg(long, value_name = "Z", default_value_t = Options::default().z, value_parser = confidence, allow_negative_numbers = true)]
    pub z: f64,
}

impl Estimate {
    fn request(&self, question: Question) -> Request {
        let Self { samples, scale, bootstrap, z, .. } = *self;
        Request {
            at: self.at.clone(),
            options: Options { samples, scale, bootstrap, z, ..Options::default() },
            ..Request::new(question)
        }
    }
}

pub fn whole(text: &str) -> Result<u64, &'static str> {
    text.parse().map_err(|_| "expected a whole number that is not negative")
}

pub fn at_least_one(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a whole number, at least 1")
}

pub fn confidence(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|z| (0.0..f64::INFINITY).contains(z)).ok_or("expected a number that is not negative")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}

fn range(text: &str) -> Result<(String, String, String), &'static str> {
    const EXPECTED: &str = "expected NAME=LO..=HI, such as `PUSH=0..=1`";
    let (name, range) = assignment(text).map_err(|_| EXPECTED)?;
    let (low, high) = range.split_once("..=").ok_or(EXPECTED)?;
    Ok((name, low.trim().into(), high.trim().into()))
}

/// A file with another extension is never written over: it may be the model, named by mistake.
fn output(extensions: &'static [&str], error: &'static str) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| {
        let fits = path.extension().is_none_or(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)));
        if fits { Ok(path) } else { Err(error) }
    })
}

fn svg() -> impl TypedValueParser<Value = PathBuf> {
    output(&["svg"], "a plot is SVG, so its name ends in `.svg`")
}

fn html() -> impl TypedValueParser<Value = PathBuf> {
    output(&["html", "htm"], "a report is HTML, so its name ends in `.html`")
}
