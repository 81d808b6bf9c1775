//! Says why verdicts are unknown, and what would decide them.

use staunch_stark::eval::{Doubt, Options, Stop, Verdict};
use staunch_stark::ir::IrProgram;
use staunch_stark::limits::MAX_TRAJECTORIES;

use crate::evidence::rounded;
use crate::{Cell, Spelling, Study};

/// The unknown verdicts that have one reason.
struct Group {
    count: usize,
    stop: Option<Stop>,
    /// These two are of the verdict that is furthest from being decided.
    doubt: Doubt,
    samples: u64,
}

/// How far a verdict is from being decided, among those with the same kind of doubt.
fn severity(doubt: Doubt) -> f64 {
    match doubt {
        Doubt::ZeroThreshold { high } => high,
        Doubt::FewSamples { needed } | Doubt::WideReach { needed, .. } => needed.unwrap_or(0) as f64,
        _ => 0.0,
    }
}

/// Explains the unknown verdicts of one request.
pub struct Advisor<'a> {
    program: &'a IrProgram,
    /// What multiplies the option `samples` to give the pairs of runs.
    scale: u64,
    spelling: Spelling,
}

impl Study<'_> {
    /// What explains its unknown verdicts. It names options as the command does.
    pub fn advisor(&self) -> Advisor<'_> {
        Advisor::new(&self.program, &self.request.options, Spelling::FLAGS)
    }
}

impl<'p> Advisor<'p> {
    /// For verdicts of `program` with these `options`, which the user knows by this `spelling`.
    pub fn new(program: &'p IrProgram, options: &Options, spelling: Spelling) -> Self {
        let scale = options.scale.filter(|_| options.bootstrap.is_none()).unwrap_or(1);
        Self { program, scale, spelling }
    }

    /// A short paragraph for each reason that some of `verdicts` are unknown.
    pub fn advice<'a>(&self, verdicts: impl Iterator<Item = &'a Verdict>) -> Vec<String> {
        let mut groups: Vec<Group> = Vec::new();
        for verdict in verdicts.filter(|verdict| verdict.stop.is_some()) {
            let Some((doubt, samples)) = verdict.evidence.and_then(|it| Some((it.doubt?, it.samples))) else {
                continue;
            };
            let is_alike = |group: &&mut Group| match (group.doubt, doubt) {
                (Doubt::ZeroThreshold { .. }, Doubt::ZeroThreshold { .. }) => true,
                (first, second) => {
                    std::mem::discriminant(&first) == std::mem::discriminant(&second) && group.stop == verdict.stop
                }
            };
            match groups.iter_mut().find(is_alike) {
                Some(group) if severity(doubt) > severity(group.doubt) => {
                    *group = Group { count: group.count + 1, doubt, samples, ..*group };
                }
                Some(group) => group.count += 1,
                None => groups.push(Group { count: 1, stop: verdict.stop, doubt, samples }),
            }
        }
        groups.iter().map(|group| self.paragraph(group)).collect()
    }

    fn paragraph(&self, group: &Group) -> String {
        let subject = match group.count {
            1 => "1 verdict is unknown".into(),
            count => format!("{count} verdicts are unknown"),
        };
        let figure = |real| Cell::Real(rounded(real, 2));
        match group.doubt {
            Doubt::ZeroThreshold { high } => format!(
                "{subject}: samples can refute a threshold of 0, but never prove it.\n\
                 The distance is at most {}. Compare it with a positive threshold, such as the least that would matter.",
                // Rounding must not lower a bound.
                figure(high * 1.05)
            ),
            Doubt::WideReach { penalty, reach, needed } => format!(
                "{subject}: the penalty `{}` may span {}, which is large beside the threshold.\n\
                 Bound it more tightly, with `min` and `max` or with the `range` of its variables.\n{}",
                self.program.penalties[penalty].name,
                figure(reach),
                self.more_samples(group, needed)
            ),
            doubt => {
                let needed = if let Doubt::FewSamples { needed } = doubt { needed } else { None };
                let samples =
                    if group.samples == 1 { "1 sample is".into() } else { format!("{} samples are", group.samples) };
                format!(
                    "{subject}: {samples} too few to tell the distance from the threshold.\n{}",
                    self.more_samples(group, needed)
                )
            }
        }
    }

    /// How to get about the `needed` samples.
    fn more_samples(&self, group: &Group, needed: Option<u64>) -> String {
        let (cause, option) = match group.stop {
            Some(Stop::Memory) => return "The next round does not fit in memory.".into(),
            Some(Stop::FixedSamples) => ("", "samples"),
            Some(Stop::Cost) => ("The next round would take more than about a minute of one core. ", "max_samples"),
            _ => ("", "max_samples"),
        };
        let flag = self.spelling.0(option);
        match needed.filter(|&needed| needed <= MAX_TRAJECTORIES) {
            Some(needed) => {
                format!(
                    "{cause}More samples would help: try `{flag} {}`.",
                    rounded(needed.div_ceil(self.scale) as f64, 2)
                )
            }
            None => {
                format!("{cause}More samples (`{flag}`) may help, unless the true distance is the threshold itself.")
            }
        }
    }
}
