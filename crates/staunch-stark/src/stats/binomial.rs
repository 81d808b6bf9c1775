//! Exact (Clopper-Pearson) bounds on a probability, from the number of times that an event was seen.

use super::Risk;

/// The largest probability under which `events` or fewer in `trials` is not rarer than `risk`.
pub(super) fn upper_bound(events: u64, trials: u64, risk: Risk) -> f64 {
    probability(upper_log_odds(events, trials, risk))
}

/// The smallest probability under which `events` or more in `trials` is not rarer than `risk`.
pub(super) fn lower_bound(events: u64, trials: u64, risk: Risk) -> f64 {
    probability(-upper_log_odds(trials - events, trials, risk))
}

fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

/// ln(1 + e^x), without overflow.
fn softplus(x: f64) -> f64 {
    x.max(0.0) + libm::log1p(libm::exp(-x.abs()))
}

/// Solves P(at most `events`) = `risk` by Newton's method. Log odds keep the digits of a probability near 0 or 1.
///
/// The logarithm of that tail is concave in the log odds, so every step lands on the safe side of the root.
fn upper_log_odds(events: u64, trials: u64, risk: Risk) -> f64 {
    if events == trials {
        return f64::INFINITY;
    }
    let hits = events as f64;
    let misses = (trials - events) as f64;
    let log_choices = libm::lgamma(hits + misses + 1.0) - libm::lgamma(hits + 1.0) - libm::lgamma(misses + 1.0);

    // Start from the Gaussian approximation.
    let variance = 1.0 / (hits + 1.0) + 1.0 / misses;
    let mut log_odds = libm::log((hits + 1.0) / misses) + (risk.log_inverse() * variance).sqrt();
    for _ in 0..100 {
        let log_last_term = log_choices - hits * softplus(-log_odds) - misses * softplus(log_odds);
        let ratio = tail_over_last_term(events, trials, libm::exp(-log_odds));
        let slope = -misses * probability(log_odds) / ratio;
        let step = -(log_last_term + libm::log(ratio) + risk.log_inverse()) / slope;
        log_odds += step;
        if step.abs() < 1e-7 {
            break;
        }
    }
    log_odds
}

/// P(at most `events`) / P(exactly `events`). The terms shrink, so the sum stops when they no longer count.
fn tail_over_last_term(events: u64, trials: u64, odds_against: f64) -> f64 {
    let mut term = 1.0;
    let mut sum = 1.0;
    for count in (1..=events).rev() {
        term *= count as f64 / (trials - count + 1) as f64 * odds_against;
        sum += term;
        if term < 1e-12 * sum {
            break;
        }
    }
    sum
}
