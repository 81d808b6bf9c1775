#[path = "../../../../staunch-stark/tests/stark/naive/mod.rs"]
mod naive;

use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use staunch_core::Language;
use staunch_core::limits::Bytes;
use staunch_stark::editor::{GRAMMAR, analyse};
use staunch_stark::eval::{
    Assessment, EvalError, EvalErrorKind, EvolutionSequence, Fuel, MachineCode, Options, Tuning, VectorLevel,
};
use staunch_stark::ir::{Column, IrProgram, PerturbationId};
use staunch_study::monitor::{MonitorRequest, Report};
use staunch_study::plot::Record;
use staunch_study::{Model, Progress, Question, Request};

use super::{files, judge_diagnostics, judge_source};

const ENTRY: &str = "m.stark";
const STEPS: u64 = 4;

pub fn compile(text: &str) -> Option<Model> {
    let (entry, loader) = files(ENTRY, text);
    let model = Model::load(entry, &loader);
    let model = model.inspect_err(|error| judge_diagnostics(&error.sources, &error.diagnostics)).ok()?;
    assert_eq!(model.program().validate(), Ok(()));
    Some(model)
}

pub fn source(text: &str) {
    let (entry, loader) = files(ENTRY, text);
    judge_source(Language::Stark, &GRAMMAR, entry.text(), |cursor| {
        analyse(entry.clone(), &loader, Some((Path::new(ENTRY), cursor)))
    });
    compile(text).inspect(|model| drop(model.program().to_string()));
}

/// The fuel pays for rounds too, so it stops a block that would run millions of them.
fn options(samples: u64) -> Options {
    let mut options = Options { samples: Some(samples), max_memory: Bytes(64 << 20), ..Options::default() };
    options.monitor.fuel = Fuel::new(20_000);
    options
}

/// The engine agrees with the definition of the language, and every question has an answer or a diagnostic.
pub fn run(text: &str) {
    let Some(model) = compile(text) else { return };
    let (program, choice) = (model.program(), text.len());
    let perturbation = program.perturbations.iter().nth(choice % (program.perturbations.len() + 1));
    let penalties = program.penalties.iter().map(|(id, _)| Column::Penalty(id));
    // With few columns the engine has code to drop.
    let columns = Vec::from_iter(program.variable_columns().chain(penalties).step_by(1 + choice % 3));
    let levels = VectorLevel::available();
    for machine_code in [MachineCode::Never, MachineCode::AtOnce] {
        // The two widest sets of vector instructions are those that machine code is made for.
        let tuning = Tuning { machine_code, vectors: levels[choice / 9 % levels.len().min(2)], ..Tuning::default() };
        let options = Options { tuning, ..options([1, 3, 19][choice / 3 % 3]) };
        compare(program, &columns, perturbation.map(|(id, _)| id), options);
    }

    let perturbation = perturbation.map(|(_, declared)| declared.name.clone());
    let distance = program.distances.values().nth(choice % program.distances.len().max(1));
    let questions = [
        Some(Question::Verify { formulas: Vec::new() }),
        Some(Question::Simulate {
            steps: Some(STEPS),
            at: None,
            summary: true,
            columns: Vec::new(),
            perturbation: perturbation.clone(),
        }),
        distance
            .zip(perturbation)
            .map(|(it, perturbation)| Question::Distance { distances: vec![it.name.clone()], perturbation }),
    ];
    for question in questions.into_iter().flatten() {
        let bootstrap = choice.is_multiple_of(2).then_some(3);
        let options = Options { scale: Some(2), bootstrap, ..options(3) };
        let answer =
            answer(&model, &Request { options, robustness: choice.is_multiple_of(5), ..Request::new(question) });
        answer.unwrap_or_else(|error| judge_diagnostics(&error.sources, &error.diagnostics));
    }

    // The last file of the input is taken for observed data.
    let data = text.rsplit(" --\n").next().unwrap_or(text);
    if let Some(formula) = program.formulas.values().last() {
        let [whole, trickling] =
            [usize::MAX, 1].map(|piece| monitor(&model, &formula.name, Pieces(data.as_bytes(), piece)));
        assert_eq!(whole, trickling);
    }
}

/// Some bytes, of which each read gives at most so many.
struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let most = buffer.len().min(self.1);
        self.0.read(&mut buffer[..most])
    }
}

/// The rows of a monitor, and its error. Neither may depend on how the data is cut into pieces.
fn monitor(model: &Model, formula: &str, data: impl Read) -> (Vec<Assessment>, Option<String>) {
    let mut request = MonitorRequest::new(formula);
    request.options = options(5);
    let mut rows = Vec::new();
    let keep = |report| {
        if let Report::Step(row) = report {
            rows.push(row);
        }
        ControlFlow::Continue(())
    };
    let error = model.monitor(&request).and_then(|monitoring| monitoring.read_csv("data.csv", data, keep)).err();
    (rows, error.inspect(|error| judge_diagnostics(&error.sources, &error.diagnostics)).map(|error| error.to_string()))
}

fn answer(model: &Model, request: &Request) -> Result<(), staunch_study::Error> {
    let study = model.study(request)?;
    let mut record = Record::new(&study);
    study.run(&Progress::default(), |rows| {
        record.add(rows);
        ControlFlow::Continue(())
    })?;
    let plot = record.plot(&Progress::default())?;
    let drawing = roxmltree::Document::parse(&plot).unwrap();
    let mut attributes = drawing.descendants().flat_map(|node| node.attributes());
    assert!(!attributes.any(|it| it.name() != "aria-label" && it.value().contains("NaN")), "{plot}");
    Ok(())
}

fn compare(program: &IrProgram, columns: &[Column], perturbation: Option<PerturbationId>, options: Options) {
    let samples = options.samples.unwrap();
    let sequence = EvolutionSequence::perturbed(program, columns, perturbation.map(|id| (id, 1)), options);
    let Ok(mut sequence) = sequence.and_then(|sequence| sequence.expect(STEPS).map(|_| sequence)) else { return };
    let mut samples = Vec::from_iter((0..samples).map(|index| naive::Sample::new(program, 0, index)));
    for step in 0..=STEPS {
        // The engine goes first, since only its fuel bounds the rounds of a step. The plain interpreter has none.
        let sampled = sequence.sample(step..=step);
        if matches!(sampled, Err(EvalError { kind: EvalErrorKind::OutOfFuel | EvalErrorKind::TooManyRounds, .. })) {
            return;
        }
        let mut expected = vec![Vec::new(); columns.len()];
        let mut advance = |sample: &mut naive::Sample<'_>| {
            if step == 0 { sample.initialise() } else { sample.advance() }?;
            perturbation.filter(|_| step == 1).map_or(Ok(()), |id| sample.perturb(id, None))?;
            expected.iter_mut().zip(columns).try_for_each(|(values, &it)| sample.column(it).map(|it| values.push(it)))
        };
        let fault = samples.iter_mut().try_for_each(&mut advance).err();
        match sampled {
            Ok(sets) => {
                let values = Vec::from_iter((0..columns.len()).map(|it| Vec::from_iter(sets.set(step, it).values())));
                assert_eq!((fault, format!("{values:?}")), (None, format!("{expected:?}")), "at step {step}");
            }
            Err(EvalError { kind, span, .. }) => return assert_eq!(span.map(|span| (kind, span)), fault),
        }
    }
}
