//! The function that shows a distance best, fitted on some pairs to be tried on others.
//!
//! A distance is the largest mean of f(Y) − f(X) over all functions f whose slope is within [0, 1], or [−1, 1] for a
//! two-sided distance. So any one such f gives a lower bound. The best f rises where the perturbed quantiles lie above
//! the nominal ones, and is flat, or falls, where they lie below.

use super::mean::Moments;

/// More pieces than this would mostly follow noise.
const MOST_PIECES: usize = 16;

/// A stretch of the number line on which the function has one slope.
#[derive(Clone, Copy)]
struct Piece {
    from: f64,
    to: f64,
    rises: bool,
    /// What it adds to the two-sided distance of the pairs that it was fitted on.
    gain: f64,
}

/// A continuous function made of straight pieces, in order.
pub(super) struct TestFunction {
    pieces: Vec<Piece>,
    /// The slope of the pieces that do not rise: 0 or −1.
    other_slope: f64,
}

impl TestFunction {
    /// Fits it on the sorted `nominal` and `perturbed` values. There is none if it would be one straight line.
    pub fn fit(nominal: &[f64], perturbed: &[f64], is_two_sided: bool) -> Option<Self> {
        // 1. Find the runs of ranks in which the quantiles move the same way.
        let mut pieces: Vec<Piece> = Vec::new();
        for (&x, &y) in nominal.iter().zip(perturbed).filter(|(x, y)| x != y) {
            let piece = Piece { from: x.min(y), to: x.max(y), rises: y > x, gain: (y - x).abs() };
            match pieces.last_mut() {
                Some(last) if last.rises == piece.rises => {
                    last.to = piece.to;
                    last.gain += piece.gain;
                }
                _ => pieces.push(piece),
            }
        }

        // 2. Keep the runs that gain the most, and join neighbours that now have the same slope.
        pieces.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        pieces.truncate(MOST_PIECES);
        pieces.sort_by(|a, b| a.from.total_cmp(&b.from));
        pieces.dedup_by(|next, kept| {
            let is_joined = next.rises == kept.rises;
            if is_joined {
                kept.to = next.to;
            }
            is_joined
        });
        if pieces.len() < 2 {
            return None;
        }

        // 3. Stretch them over the whole line, so that they meet halfway.
        let mut border = f64::NEG_INFINITY;
        for index in 0..pieces.len() {
            let next_border = pieces.get(index + 1).map_or(f64::INFINITY, |next| pieces[index].to.midpoint(next.from));
            pieces[index].from = border;
            pieces[index].to = next_border;
            border = next_border;
        }
        Some(Self { pieces, other_slope: if is_two_sided { -1.0 } else { 0.0 } })
    }

    /// The moments of f(y) − f(x) over `count` pairs. Those that are not in the two slices have x = y.
    pub fn moments(&self, nominal: &[f64], perturbed: &[f64], count: u64) -> Moments {
        const BLOCK: usize = 256;
        let mut sum = 0.0;
        let mut sum_of_squares = 0.0;
        for (xs, ys) in nominal.chunks(BLOCK).zip(perturbed.chunks(BLOCK)) {
            // A piece at a time over a block of pairs, which vectorises.
            let mut gains = [0.0; BLOCK];
            for &Piece { from, to, rises, .. } in &self.pieces {
                let slope = if rises { 1.0 } else { self.other_slope };
                let clamp = |value: f64| {
                    let value = if value < from { from } else { value };
                    if value > to { to } else { value }
                };
                if slope != 0.0 {
                    for (gain, (&x, &y)) in gains.iter_mut().zip(xs.iter().zip(ys)) {
                        *gain += slope * (clamp(y) - clamp(x));
                    }
                }
            }
            sum += gains.iter().sum::<f64>();
            sum_of_squares += gains.iter().map(|gain| gain * gain).sum::<f64>();
        }
        Moments::from_sums(sum, sum_of_squares, count)
    }
}
