//! What must hold of every model, tried on random ones. Build with `STAUNCH_MODELS=50000` for a longer search.

use std::collections::BTreeMap;

use staunch_core::limits::Bytes;
use staunch_stark::eval::{
    Analysis, Ci, EvalError, EvolutionSequence, Family, MachineCode, Moment, Options, Semantics, TruthValue, Tuning,
    VectorLevel,
};
use staunch_stark::ir::*;
use staunch_stark::{Requested, Source, Sources, Type, Value};

use crate::compile;
use crate::generator::Generator;
use crate::naive::{Fault, Sample};
use crate::naive_distances::{NaiveDistances, temporal};

const STEPS: u64 = 8;

/// Calls `property` on one model in `rarity`, and gives the share for which it returned true.
fn for_models(rarity: u64, property: impl Fn(&mut Generator, &IrProgram) -> bool) -> f64 {
    for_sources(rarity, Generator::model, property)
}

/// The same for the models that `make` writes.
pub fn for_sources(
    rarity: u64,
    make: fn(&mut Generator) -> String,
    property: impl Fn(&mut Generator, &IrProgram) -> bool,
) -> f64 {
    let count = option_env!("STAUNCH_MODELS").map_or(1200, |count| count.parse().unwrap()) / rarity;
    let tried = (0..count).filter(|&seed| {
        let mut generator = Generator::new(seed);
        let source = make(&mut generator);
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| property(&mut generator, &compile(&source))));
        outcome.unwrap_or_else(|_| panic!("the model of seed {seed}:\n{source}"))
    });
    tried.count() as f64 / count as f64
}

pub fn random_tuning(generator: &mut Generator) -> Tuning {
    Tuning {
        vectors: generator.pick(&VectorLevel::available()),
        machine_code: generator.pick(&[MachineCode::AtOnce, MachineCode::AtOnce, MachineCode::Never]),
        block: generator.pick(&[16, 48, 128]),
        batch: generator.pick(&[1, 5, 1000]),
    }
}

/// Every value as text, which tells all reals apart, by step, column and sample; and the error that ended the run.
struct Trace {
    steps: Vec<Vec<Vec<String>>>,
    error: Option<Failure>,
}

#[derive(Debug)]
struct Failure {
    step: u64,
    sample: u64,
    /// One fault, or several if the language leaves open which of them is reported.
    faults: Vec<Fault>,
}

impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        let share_a_fault = self.faults.iter().any(|fault| other.faults.contains(fault));
        self.step == other.step && self.sample == other.sample && share_a_fault
    }
}

#[derive(Clone)]
struct Request {
    columns: Vec<Column>,
    perturbation: Option<(PerturbationId, u64)>,
    options: Options,
}

impl Request {
    /// All columns or a few, which leaves the engine code to drop.
    fn random(generator: &mut Generator, ir: &IrProgram) -> Self {
        let mut columns: Vec<_> =
            ir.variable_columns().chain(ir.penalties.iter().map(|(id, _)| Column::Penalty(id))).collect();
        let share = generator.pick(&[1, 1, 4]);
        columns.retain(|_| generator.below(share) == 0);
        let perturbations: Vec<_> = ir.perturbations.iter().map(|(id, _)| id).collect();
        let perturbation =
            (generator.below(5) < 3).then(|| (generator.pick(&perturbations), generator.below(4) as u64));
        let (samples, seed) = (generator.pick(&[1, 5, 17, 40, 131]), generator.below(1000) as u64);
        Self {
            columns,
            perturbation,
            options: Options { samples: Some(samples), seed, tuning: random_tuning(generator), ..Options::default() },
        }
    }

    fn on_engine(&self, ir: &IrProgram) -> Trace {
        let mut sequence =
            EvolutionSequence::perturbed(ir, &self.columns, self.perturbation, self.options.clone()).unwrap();
        let mut trace = Trace { steps: Vec::new(), error: None };
        while trace.error.is_none() && trace.steps.len() as u64 <= STEPS {
            match sequence.sample(trace.steps.len() as u64..=STEPS) {
                Ok(sets) => trace.steps.extend(sets.steps().map(|step| {
                    let values = |column| sets.set(step, column).values().map(|value| format!("{value:?}")).collect();
                    (0..self.columns.len()).map(values).collect()
                })),
                Err(EvalError { kind, span, moment, .. }) => {
                    let Moment { step, sample, .. } = moment.unwrap();
                    trace.error = Some(Failure { step, sample, faults: vec![(kind, span.unwrap())] });
                }
            }
        }
        trace
    }

    fn naively(&self, ir: &IrProgram) -> Trace {
        let mut samples: Vec<_> =
            (0..self.options.samples.unwrap()).map(|index| Sample::new(ir, self.options.seed, index)).collect();
        let mut steps = Vec::new();
        for step in 0..=STEPS {
            let mut columns = vec![Vec::new(); self.columns.len()];
            let mut run = |sample: &mut Sample| {
                if step == 0 { sample.initialise() } else { sample.advance() }?;
                if let Some((perturbation, _)) = self.perturbation.filter(|&(_, start)| start == step) {
                    sample.perturb(perturbation, None)?;
                }
                for (values, &column) in columns.iter_mut().zip(&self.columns) {
                    values.push(format!("{:?}", sample.column(column)?));
                }
                Ok(())
            };
            let error = samples.iter_mut().zip(0..).find_map(|(sample, index)| {
                let mut faults = vec![run(sample).err()?];
                faults.append(&mut sample.simultaneous_faults);
                Some(Failure { step, sample: index, faults })
            });
            if error.is_some() {
                return Trace { steps, error };
            }
            steps.push(columns);
        }
        Trace { steps, error: None }
    }
}

#[test]
fn the_engine_gives_the_trajectories_and_the_errors_of_the_naive_interpreter() {
    let failing = for_models(1, |generator, ir| {
        let request = Request::random(generator, ir);
        let (engine, naive) = (request.on_engine(ir), request.naively(ir));
        assert_eq!(engine.error, naive.error);
        assert_eq!(engine.steps.len(), naive.steps.len());
        for (step, (engine, naive)) in engine.steps.iter().zip(&naive.steps).enumerate() {
            for ((engine, naive), &column) in engine.iter().zip(naive).zip(&request.columns) {
                assert_eq!(engine, naive, "`{}` at step {step}", ir.column_name(column));
            }
        }
        naive.error.is_some()
    });
    assert!((0.1..0.5).contains(&failing), "{failing} of the models fail, so one of the two outcomes is hardly tested");
}

/// Such a network is run one sample at a time, and works out only the rates that a firing can have changed.
#[test]
fn a_large_network_with_few_links_gives_the_trajectories_of_the_naive_interpreter() {
    let ir = compile(
        "const CELLS = 150;
         variables { int a[CELLS] range [0, 6] = U[0, 2, 5]; int b[CELLS] = 1; real heat[CELLS] = 1; }
         reactions every 0.2 {
           for i in 0..CELLS {
             a[i] -> a[(i + 1) % CELLS] @ 1;
             2 a[i] -> b[i] @ 0.5;
             b[i] -> a[i] rate heat[i] / (1 + a[i]);
             @ 0.3 { heat[i]' = heat[i] + R; b[i]' = b[i] + 1; }
           }
         }
         perturbation p = [a[0] <- 6]@0;",
    );
    let request = Request {
        columns: ir.variable_columns().collect(),
        perturbation: Some((ir.perturbation("p").unwrap(), 2)),
        options: Options { samples: Some(2), ..Options::default() },
    };
    let (engine, naive) = (request.on_engine(&ir), request.naively(&ir));
    assert!(engine.error.is_none() && engine.steps[0] != engine.steps[1]);
    assert!(engine.steps == naive.steps);
}

#[test]
fn a_sample_is_the_same_whatever_the_number_of_samples() {
    for_models(6, |generator, ir| {
        let few = Request::random(generator, ir);
        let many = Request {
            options: Options { samples: Some(300), tuning: random_tuning(generator), ..few.options.clone() },
            ..few.clone()
        };
        let (few, many) = (few.on_engine(ir), many.on_engine(ir));
        assert!(few.steps.len() >= many.steps.len());
        for (few, many) in few.steps.iter().flatten().zip(many.steps.iter().flatten()) {
            assert_eq!(few[..], many[..few.len()]);
        }
        true
    });
}

fn small_bootstrap(generator: &mut Generator) -> Options {
    let samples = Some(generator.pick(&[7, 20]));
    Options { samples, scale: Some(generator.pick(&[1, 3])), bootstrap: Some(8), ..Options::default() }
}

/// The published method, paired runs in one round, or a search of two rounds.
fn small_analysis(generator: &mut Generator) -> Options {
    match generator.below(5) {
        0 | 1 => small_bootstrap(generator),
        2 | 3 => Options { samples: Some(generator.pick(&[7, 50])), ..Options::default() },
        _ => Options { max_samples: Some(1100), ..Options::default() },
    }
}

fn formulas(ir: &IrProgram) -> Vec<FormulaId> {
    ir.formulas.iter().map(|(id, _)| id).collect()
}

#[test]
fn results_have_the_same_bits_for_any_threads_blocks_batches_and_vectors() {
    let pools = [1, 2, 5].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for_models(30, |generator, ir| {
        let options = match generator.below(2) {
            0 => Options { samples: Some(301), scale: Some(7), bootstrap: Some(6), ..Options::default() },
            _ => Options { max_samples: Some(2500), ..Options::default() },
        };
        let run = |tuning| {
            let analysis = Analysis::new(ir, Options { tuning, ..options.clone() }).unwrap();
            let distance = analysis.distance(ir.distance("d1").unwrap(), ir.perturbation("p2").unwrap(), 1, &[0, 2, 3]);
            format!("{distance:?} {:?}", analysis.verify(&formulas(ir)[..1], &[0], Semantics::ThreeValued))
        };
        let expected = run(Tuning::default());
        for (vectors, pool) in VectorLevel::available().into_iter().cycle().zip(pools.iter().chain(&pools[..1])) {
            let tuning = Tuning { vectors, ..random_tuning(generator) };
            assert_eq!(pool.install(|| run(tuning)), expected, "{tuning:?}");
        }
        true
    });
}

#[test]
fn a_verdict_and_its_evidence_do_not_change_with_what_else_is_asked() {
    let complete = for_models(12, |generator, ir| {
        let options = small_analysis(generator);
        let (mut formulas, steps) = (formulas(ir), [3, 0, 9]);
        formulas.rotate_left(generator.below(3));
        let subjects = formulas.iter().flat_map(|&formula| steps.map(|step| (formula, step)));
        // An analysis of its own for each, so that they share no cache.
        let alone = |(formula, step)| {
            Ok(Analysis::new(ir, options.clone())?.verify(&[formula], &[step], Semantics::ThreeValued)?[0])
        };
        let apart: Vec<Result<_, EvalError>> = subjects.map(alone).collect();
        let together = Analysis::new(ir, options.clone()).unwrap().verify(&formulas, &steps, Semantics::ThreeValued);
        match &together {
            Ok(together) => {
                assert_eq!(format!("{:?}", Vec::from_iter(together.iter().map(Ok::<_, ()>))), format!("{apart:?}"))
            }
            Err(error) => assert!(apart.iter().any(|alone| alone.as_ref().err() == Some(error)), "{error:?}"),
        }
        together.is_ok()
    });
    assert!(complete > 0.4);
}

#[test]
fn a_member_of_a_family_gives_what_it_would_alone() {
    let complete = for_models(10, |generator, ir| {
        let mut params = vec![
            ("PUSH", [Value::Real(0.0), Value::Real(1.5)]),
            ("DELAY", [Value::Int(0), Value::Int(2)]),
            ("GAIN", [Value::Real(0.0), Value::Real(2.0)]),
            ("LIMIT", [Value::Real(0.05), Value::Real(0.7)]),
            ("DRIFT", [Value::Int(0), Value::Int(3)]),
            ("SIZE", [Value::Int(2), Value::Int(3)]),
            ("SHIFT", [Value::Int(0), Value::Int(1)]),
            ("W[0]", [Value::Real(0.0), Value::Real(1.5)]),
        ];
        params.retain(|_| generator.below(2) == 0);
        let slots: Vec<_> = params.iter().map(|(name, _)| ir.param(name).unwrap()).collect();
        let family = Family::new(ir, &slots, Bytes(generator.pick(&[40_000, 1 << 30])));
        let outcomes = (0..5).map(|_| {
            let values: Vec<_> = params.iter().map(|(_, values)| generator.pick(values)).collect();
            let (member, options) = (family.member(&values).unwrap(), small_analysis(generator));
            let (steps, formula) = ([generator.below(3) as u64, 4], formulas(ir)[generator.below(2)]);
            let (columns, perturbation) = ([ir.column("r0").unwrap()], ir.perturbation("p1").unwrap());
            let run = |analysis: Result<Analysis, _>, sequence: Result<EvolutionSequence, _>| {
                let (analysis, mut sequence) = (analysis.unwrap(), sequence.unwrap());
                let distance = analysis.distance(ir.distance("d1").unwrap(), perturbation, 2, &steps);
                let verdicts = analysis.verify(&[formula], &steps, Semantics::ThreeValued);
                (format!("{distance:?} {verdicts:?} {:?}", sequence.sample(3..=5)), verdicts.is_ok())
            };
            let (alone, applied) = (member.program(), Some((perturbation, 3)));
            let together = run(member.analysis(options.clone()), member.sequence(&columns, applied, options.clone()));
            let sequence = EvolutionSequence::perturbed(alone, &columns, applied, options.clone());
            assert_eq!(together, run(Analysis::new(alone, options), sequence), "{values:?} of {params:?}");
            together.1
        });
        outcomes.filter(|&is_ok| is_ok).count() > 1
    });
    assert!(complete > 0.4);
}

#[test]
fn distances_follow_their_definition() {
    let complete = for_models(6, |generator, ir| {
        // With 7 or 21 replicas no mean of whole numbers is at the models' threshold, 0.3, where rounding would decide.
        let options = Options { samples: Some(7), max_samples: None, ..small_analysis(generator) };
        let (perturbation, start) = (ir.perturbation("p1").unwrap(), generator.below(4) as u64);
        let Some(mut naive) = NaiveDistances::new(ir, &options, perturbation, start) else { return false };
        let (analysis, steps) = (Analysis::new(ir, options).unwrap(), [0, 1, 2, 5]);
        ir.distances.iter().all(|(distance, declared)| {
            let expected: Option<Vec<_>> = steps.iter().map(|&step| naive.value(declared.root, step)).collect();
            let measured = analysis.distance(distance, perturbation, start, &steps);
            assert_eq!(measured.is_ok(), expected.is_some(), "{measured:?}");
            for (measured, expected) in measured.iter().flatten().zip(expected.iter().flatten()) {
                let Ci { value, low, high } = measured.ci;
                assert!(
                    value == *expected || (value - expected).abs() <= 1e-12 * expected,
                    "{value} is not {expected}"
                );
                assert!(0.0 <= low && low <= value && value <= high, "{measured:?}");
            }
            expected.is_some()
        })
    });
    assert!(complete > 0.4);
}

/// The formulas of a model by their definition, on the analysis's distances.
struct NaiveFormulas<'a> {
    ir: &'a IrProgram,
    analysis: &'a Analysis,
    semantics: Semantics,
    known: BTreeMap<(FormulaRef, u64), Option<TruthValue>>,
}

impl NaiveFormulas<'_> {
    fn truth(&mut self, node: FormulaRef, step: u64) -> Option<TruthValue> {
        if let Some(&known) = self.known.get(&(node, step)) {
            return known;
        }
        let mut constants = Sample::new(self.ir, 0, 0);
        let truth = match self.ir.formula_nodes[node] {
            FormulaIr::Constant(truth) => truth.into(),
            FormulaIr::Atom(Atom { distance, perturbation, relation, threshold, .. }) => {
                let ci = self.analysis.distance(distance, perturbation, step, &[step]).ok()?[0].ci;
                let ends = if self.semantics == Semantics::Boolean { [ci.value; 2] } else { [ci.low, ci.high] };
                let [low, high] = ends.map(|end| relation.holds(end, constants.constant(threshold).to_real()));
                if low == high { low.into() } else { TruthValue::Unknown }
            }
            FormulaIr::Not(operand) => !self.truth(operand, step)?,
            FormulaIr::And(left, right) => self.truth(left, step)?.min(self.truth(right, step)?),
            FormulaIr::Or(left, right) => self.truth(left, step)?.max(self.truth(right, step)?),
            FormulaIr::Temporal(node) => {
                temporal(node, step, &mut constants, [Ord::min, Ord::max], |node, step| self.truth(node, step))?
            }
            _ => panic!("the reference interpreter lacks this construct"),
        };
        *self.known.entry((node, step)).or_insert(Some(truth))
    }
}

#[test]
fn formulas_follow_their_definition() {
    let with_unknown = for_models(20, |generator, ir| {
        // With this method an atom's interval is that of its distance alone, whatever formula it stands in.
        let analysis = Analysis::new(ir, small_bootstrap(generator)).unwrap();
        let semantics = generator.pick(&[Semantics::Boolean, Semantics::ThreeValued, Semantics::ThreeValued]);
        let mut naive = NaiveFormulas { ir, analysis: &analysis, semantics, known: BTreeMap::new() };
        let subjects = ir.formulas.values().flat_map(|declared| [0, 1, 6].map(|step| (declared.root, step)));
        let Some(expected) = subjects.map(|(root, step)| naive.truth(root, step)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let verdicts = analysis.verify(&formulas(ir), &[0, 1, 6], semantics).unwrap();
        assert_eq!(verdicts.iter().map(|verdict| verdict.truth).collect::<Vec<_>>(), expected);
        expected.contains(&TruthValue::Unknown)
    });
    assert!(with_unknown > 0.1);
}

/// `ir` with one more distance, which looks at some of its variables in the first steps after a perturbation.
fn with_distance_of_variables(generator: &mut Generator, ir: &IrProgram) -> IrProgram {
    let columns: Vec<_> = ir.variable_columns().collect();
    let atoms = [(); 8].map(|()| {
        let column = generator.pick(&columns);
        let comparison = if matches!(ir.column_type(column), Type::Enum(_)) { " == Red" } else { "" };
        format!("<> ({}{comparison})", ir.column_name(column))
    });
    let mut sources = Sources::from(Source::new("model", ""));
    let file = sources.add(Source::new("distance", format!(r"\G[0, 4] max({})", atoms.join(", "))));
    ir.with_requested(Requested::Distance, &sources, file).unwrap()
}

/// With one pair there is no bound but the proven reach, and an interval is a point only where the distance is exact. So
/// this holds the abstract run to the samples: no wrong claim of exactness, and no interval that is too narrow.
#[test]
fn what_is_proved_without_sampling_holds_of_every_sample() {
    let with_proofs = for_models(3, |generator, ir| {
        let ir = &with_distance_of_variables(generator, ir);
        let perturbation = generator.pick(&Vec::from_iter(ir.perturbations.iter().map(|(id, _)| id)));
        let start = generator.below(4) as u64;
        let options = |samples| Options { samples: Some(samples), ..Options::default() };
        let analysis = Analysis::new(ir, options(1)).unwrap();
        let Some(mut naive) = NaiveDistances::new(ir, &options(25), perturbation, start) else { return false };
        let mut has_proof = false;
        for (distance, _) in ir.distances.iter() {
            for trace in analysis.trace(distance, perturbation, start).unwrap_or_default() {
                for (step, ci) in trace.values {
                    let Some(value) = naive.atom(trace.direction, trace.penalty, step) else { continue };
                    let slack = 1e-12 * value;
                    assert!(ci.low <= value + slack && value - slack <= ci.high, "{value} is outside {ci:?} at {step}");
                    has_proof |= ci.high.is_finite();
                }
            }
        }
        has_proof
    });
    assert!(with_proofs > 0.3, "{with_proofs}");
}

#[test]
fn what_a_search_decides_agrees_with_a_larger_sample() {
    let decided = for_models(12, |_, ir| {
        let verdicts =
            |options, semantics| Analysis::new(ir, options).unwrap().verify(&formulas(ir), &[0, 2], semantics);
        let sure = Options { max_samples: Some(1100), confidence: Some(0.9999), ..Options::default() };
        let large = Options { samples: Some(4000), seed: 1, ..Options::default() };
        let (Ok(sure), Ok(large)) = (verdicts(sure, Semantics::ThreeValued), verdicts(large, Semantics::Boolean))
        else {
            return false;
        };
        for (sure, large) in sure.iter().zip(&large) {
            assert_eq!(sure.stop.is_some(), sure.truth == TruthValue::Unknown);
            assert!(sure.truth == TruthValue::Unknown || sure.truth == large.truth, "{sure:?} against {large:?}");
        }
        sure.iter().any(|verdict| verdict.truth != TruthValue::Unknown)
    });
    assert!(decided > 0.3, "{decided}");
}
