//! Thins a long curve out to what a page can show, and loses no peak.

use super::figure::Point;

/// More than the pixels across a plot.
const BUCKETS: u64 = 1000;

#[derive(Clone)]
pub struct Thinner {
    /// The points of a bucket.
    stride: u64,
    taken: u64,
    points: Vec<Point>,
    /// The lowest and the highest point of the open bucket, each with the band of all of it.
    open: Option<[Point; 2]>,
}

impl Thinner {
    /// For a curve of `count` points.
    pub fn new(count: u64) -> Self {
        Self { stride: count.div_ceil(BUCKETS).max(1), taken: 0, points: Vec::new(), open: None }
    }

    pub fn thin(points: Vec<Point>) -> Vec<Point> {
        let mut thinner = Self::new(points.len() as u64);
        points.into_iter().for_each(|point| thinner.push(point));
        thinner.points()
    }

    pub fn push(&mut self, point: Point) {
        let [lowest, highest] = self.open.filter(|[open, _]| open.is_finite()).unwrap_or([point; 2]);
        if point.is_finite() || !lowest.is_finite() {
            let low = lowest.low.min(point.low);
            let high = lowest.high.max(point.high);
            let ends =
                [if point.y < lowest.y { point } else { lowest }, if point.y >= highest.y { point } else { highest }];
            self.open = Some(ends.map(|end| Point { low, high, ..end }));
        }
        self.taken += 1;
        if self.taken.is_multiple_of(self.stride) {
            self.points.extend(in_order(self.open.take()));
        }
    }

    pub fn points(&self) -> Vec<Point> {
        self.points.iter().copied().chain(in_order(self.open)).collect()
    }
}

fn in_order(ends: Option<[Point; 2]>) -> impl Iterator<Item = Point> {
    ends.into_iter().flat_map(|[a, b]| if a.x < b.x { [a, b] } else { [b, a] }.into_iter().skip((a.x == b.x).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_curve_is_kept_and_a_long_one_keeps_its_peaks() {
        let spiked = |x: u32| {
            Point::exact(
                x.into(),
                if x == 777 {
                    9.0
                } else if x == 54_321 {
                    -3.0
                } else {
                    1.0
                },
            )
        };
        let short: Vec<_> = (0..1000).map(spiked).collect();
        assert_eq!(Thinner::thin(short.clone()), short);

        let thin = Thinner::thin((0..100_001).map(spiked).collect());
        assert!(thin.len() <= 2000 && thin.is_sorted_by(|a, b| a.x < b.x));
        for (x, y) in [(0.0, 1.0), (777.0, 9.0), (54_321.0, -3.0), (100_000.0, 1.0)] {
            assert!(thin.iter().any(|point| (point.x, point.y) == (x, y)), "{x}");
        }
    }
}
