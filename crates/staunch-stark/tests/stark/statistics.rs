//! The quality of the draws, and of the confidence intervals. The seeds are fixed, so no test is flaky.

use staunch_stark::Value;
use staunch_stark::eval::random::{Loop, Stream, Trajectory};
use staunch_stark::eval::{Analysis, EvolutionSequence, Options};

use crate::compile;

/// Pearson's test that `cells`, each below `count`, are uniform. Too even a spread fails too.
fn assert_uniform(what: &str, count: usize, cells: impl Iterator<Item = usize>) {
    let mut tallies = vec![0.0; count];
    cells.for_each(|cell| tallies[cell] += 1.0);
    let expected = tallies.iter().sum::<f64>() / count as f64;
    assert!(expected >= 10.0, "{what}: too few draws");
    let statistic: f64 = tallies.iter().map(|tally| (tally - expected) * (tally - expected) / expected).sum();
    let freedom = (count - 1) as f64;
    let deviations = (statistic - freedom) / (2.0 * freedom).sqrt();
    assert!(deviations.abs() < 4.5, "{what}: {deviations} deviations from uniform");
}

fn assert_independent(what: &str, pairs: impl Iterator<Item = (f64, f64)> + Clone) {
    // The leading bits, and then some from the middle.
    for magnification in [1.0, f64::from(1 << 30)] {
        let cell = |uniform: f64| ((uniform * magnification).fract() * 32.0) as usize;
        assert_uniform(what, 32 * 32, pairs.clone().map(|(a, b)| 32 * cell(a) + cell(b)));
    }
}

/// Every variable of `source` at steps 1 to `steps`, as `[variable][step][sample]`.
fn draws(source: &str, samples: u64, steps: u64, seed: u64) -> Vec<Vec<Vec<f64>>> {
    let program = compile(source);
    let column = |column| {
        let mut sequence =
            EvolutionSequence::new(&program, &[column], Options { samples: Some(samples), seed, ..Options::default() })
                .unwrap();
        (1..=steps)
            .map(|step| sequence.sample(step..=step).unwrap().set(step, 0).values().map(Value::to_real).collect())
            .collect()
    };
    program.variable_columns().map(column).collect()
}

fn flat(steps: &[Vec<f64>]) -> impl Iterator<Item = f64> + Clone {
    steps.iter().flatten().copied()
}

#[test]
fn draws_are_uniform_and_independent_across_samples_steps_sites_and_seeds() {
    let source = "
        function draw() { return R; }
        function relay() { return draw(); }
        variables { real a = 0; real b = 0; real c = 0; real d = 0; real e = 0; }
        environment { a' = R; b' = R; c' = draw(); d' = relay(); e' = relay(); }";
    let sites = draws(source, 1000, 200, 0);
    for (index, site) in sites.iter().enumerate() {
        assert_uniform("one site", 4096, flat(site).map(|draw| (draw * 4096.0) as usize));
        for lag in [1, 2, 16, 128] {
            let apart = |draws: Vec<f64>| -> Vec<_> {
                draws.chunks_exact(2 * lag).flat_map(|run| (0..lag).map(|at| (run[at], run[at + lag]))).collect()
            };
            assert_independent("samples", site.iter().cloned().flat_map(apart));
            assert_independent("steps", flat(site).zip(flat(&site[lag..])));
        }
        for other in &sites[..index] {
            assert_independent("sites", flat(site).zip(flat(other)));
        }
    }
    assert_independent("seeds", flat(&sites[0]).zip(flat(&draws(source, 1000, 200, 1)[0])));
}

#[test]
fn replicas_streams_threads_and_rounds_draw_independently() {
    let (nominal, samples) = (Stream::nominal(0).at(5), 0..100_000);
    let others = [
        ("a perturbation", Stream::perturbed(0, "p", 5).at(5), 0),
        ("a replica", nominal, 1),
        ("a thread", nominal.thread(0), 0),
        ("a round", nominal.next_round(Loop::TURN), 0),
    ];
    for (what, place, replica) in others {
        let pair =
            |sample| (nominal.uniform(Trajectory::new(sample, 0)), place.uniform(Trajectory::new(sample, replica)));
        assert_independent(what, samples.clone().map(pair));
    }
    let in_rounds = |outer, inner| {
        let loops = std::iter::repeat_n(Loop(1), outer).chain(std::iter::repeat_n(Loop(2), inner));
        loops.fold(nominal, |place, repeated| place.next_round(repeated))
    };
    let pair =
        |sample| [in_rounds(1, 2), in_rounds(2, 1)].map(|place| place.uniform(Trajectory::new(sample, 0))).into();
    assert_independent("the rounds of nested loops", samples.clone().map(pair));
    let [first, later, renamed] =
        [("p", 0), ("p", 1), ("q", 0)].map(|(name, start)| Stream::perturbed(0, name, start).at(5));
    for other in [later, renamed] {
        let pair = |replica| (first.uniform(Trajectory::new(0, replica)), other.uniform(Trajectory::new(0, replica)));
        assert_independent("perturbed streams", samples.clone().map(pair));
    }
}

#[test]
fn gaussians_and_choices_have_their_distributions() {
    let source = "variables { real z = 0; real w = 0; int k = 0; }
        environment { z' = N[3, 4]; w' = N[3, 4]; k' = U[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]; }";
    let drawn = draws(source, 5000, 100, 0);
    let probability = |gaussian: f64| 0.5 * libm::erfc((3.0 - gaussian) / (2.0 * std::f64::consts::SQRT_2));
    assert_uniform("Gaussians", 10_000, flat(&drawn[0]).map(|gaussian| (probability(gaussian) * 10_000.0) as usize));
    assert_independent("Gaussians", flat(&drawn[0]).map(probability).zip(flat(&drawn[1]).map(probability)));
    assert_uniform("choices", 13, flat(&drawn[2]).map(|choice| choice as usize));
}

#[test]
fn the_bootstrap_interval_covers_a_known_distance_about_95_times_in_100() {
    // At step 1 both sides have drawn fresh noise, and the perturbed one is then shifted by exactly a half.
    let program = compile(
        "variables { real x = 0; } environment { x' = N[0, 1]; }
        penalty level = x; perturbation shift = [x <- x + 0.5]@1; distance rise = < level;",
    );
    let (rise, shift) = (program.distance("rise").unwrap(), program.perturbation("shift").unwrap());
    let covers = |&seed: &u64| {
        let analysis = Analysis::new(&program, Options { seed, bootstrap: Some(50), ..Options::default() }).unwrap();
        let ci = analysis.distance(rise, shift, 0, &[1]).unwrap()[0].ci;
        (ci.low..=ci.high).contains(&0.5)
    };
    let covered = (0..500).filter(covers).count();
    assert!((460..=490).contains(&covered), "{covered} of 500 intervals hold the true distance");
}
