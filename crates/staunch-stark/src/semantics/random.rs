//! Random numbers as a pure function of their place in a run.
//!
//! A draw depends on the seed, the stream, the step, the site and the trajectory, never on earlier draws. A running
//! generator would give other results whenever threads split the samples differently, or an optimisation dropped a draw.
//!
//! The generator is SplitMix64 (Steele, Lea and Flood, OOPSLA 2014), which can jump to any index. A [`DrawKey`] is hashed
//! to its seed, once for a whole column, and sample `i` takes its `i`th number.

use crate::ir::Site;
use crate::semantics::math;
use crate::semantics::numbers::{Int, Real};

const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline(always)]
fn mix<I: Int>(bits: I) -> I {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// The number at `index`, from 0, of the generator that starts at `seed`.
#[inline(always)]
pub(crate) fn split_mix(seed: u64, index: u64) -> u64 {
    mix(seed.wrapping_add(index.wrapping_add(1).wrapping_mul(GAMMA)))
}

/// The kinds of thing that get a hash of their own.
enum Domain {
    Nominal,
    Perturbed,
    Bootstrap,
    Site,
    Thread,
    Round,
    Replica,
}

#[inline(always)]
fn hash(domain: Domain, number: u64) -> u64 {
    split_mix(split_mix(0, domain as u64), number)
}

/// The draws of one ensemble.
#[derive(Clone, Copy, Debug)]
pub struct Stream(u64);

impl Stream {
    /// The stream of the unperturbed run, and of the steps of a run that is paired with it.
    pub fn nominal(seed: u64) -> Self {
        Self(hash(Domain::Nominal, seed))
    }

    /// The stream of the perturbation called `name`, applied at `start`, and of the steps of its independent replicas.
    ///
    /// The name of an inline perturbation is its text. Spaces do not count, so formatting a model keeps its results.
    pub fn perturbed(seed: u64, name: &str, start: u64) -> Self {
        Self(
            name.bytes()
                .filter(|&byte| byte != b' ')
                .map(u64::from)
                .chain([start])
                .fold(hash(Domain::Perturbed, seed), split_mix),
        )
    }

    /// The stream of the bootstrap, whose steps are its resamples.
    pub(crate) fn bootstrap(seed: u64) -> Self {
        Self(hash(Domain::Bootstrap, seed))
    }

    /// The start of the work that computes `step`.
    pub fn at(self, step: u64) -> DrawKey {
        DrawKey(split_mix(self.0, step))
    }
}

/// The key of a draw. It says where in a run the number is drawn: a step of a stream, a thread, a round of its turn, the calls, and the draw itself.
///
/// It is the sum of a hash for each part, so the compiler can add up what it knows and the machine adds the rest. A sum
/// forgets the order of its parts. That is safe for calls, because nothing is recursive, and for loops, because each
/// [`Loop`] counts its rounds with a hash of its own. A `for` loop is written out, so each of its turns has its own sites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DrawKey(u64);

impl DrawKey {
    #[inline(always)]
    pub(crate) fn join(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    /// Inside the call, or at the draw, of `site`.
    pub fn site(self, site: Site) -> Self {
        self.join(Self(hash(Domain::Site, site.0.into())))
    }

    /// In the thread at `index` of [`Arenas::threads`](crate::ir::Arenas::threads).
    pub fn thread(self, index: usize) -> Self {
        self.join(Self(hash(Domain::Thread, index as u64)))
    }

    /// In the next round of `repeated`.
    #[inline(always)]
    pub fn next_round(self, repeated: Loop) -> Self {
        self.join(Self(hash(Domain::Round, repeated.0) | 1))
    }

    /// The seed from which each trajectory takes its [bits](bits_of).
    #[inline(always)]
    pub(crate) fn seed(self) -> u64 {
        mix(self.0)
    }

    /// 64 random bits.
    #[inline(always)]
    pub fn bits(self, trajectory: Trajectory) -> u64 {
        bits_of(self.seed(), trajectory.0)
    }

    /// A multiple of 2^-52, uniform on [0, 1).
    #[inline(always)]
    pub fn uniform(self, trajectory: Trajectory) -> f64 {
        fraction(self.bits(trajectory))
    }

    /// The start of as many numbers as one trajectory needs here.
    #[inline(always)]
    pub fn sequence(self, trajectory: Trajectory) -> Sequence {
        Sequence(self.bits(trajectory))
    }

    /// A standard Gaussian.
    pub fn gaussian(self, trajectory: Trajectory) -> f64 {
        gaussian(self.bits(trajectory))
    }
}

/// The numbers of one group of reactions, in one step of one trajectory.
///
/// They go by the firings of the group, and not by those of its block. So its k-th firing draws the same numbers whatever
/// the other groups do.
#[derive(Clone, Copy, Debug)]
pub struct Sequence(pub(crate) u64);

impl Sequence {
    /// What one firing adds to it: the firing has two numbers of SplitMix64.
    pub(crate) const STRIDE: u64 = GAMMA.wrapping_mul(2);

    /// The bits for the wait before the first firing.
    #[inline(always)]
    pub fn first_wait(self) -> u64 {
        self.0
    }

    /// Which reaction of the group fires now: uniform on [0, 1).
    #[inline(always)]
    pub fn choice(self) -> f64 {
        fraction(split_mix(self.0, 0))
    }

    /// The bits for the wait after this firing.
    ///
    /// They are those of the choice, times a multiplier that Steele and Vigna (2022) found to pass the spectral test. So the
    /// 2^64 pairs of a choice and a wait cover their square evenly, at a third of the cost of a second number.
    #[inline(always)]
    pub fn next_wait(self) -> u64 {
        split_mix(self.0, 0).wrapping_mul(0xD134_2543_DE82_EF95)
    }

    /// What stands for the trajectory in the draws of this firing's commands.
    #[inline(always)]
    pub fn of_commands(self) -> Trajectory {
        Trajectory(split_mix(self.0, 1))
    }

    /// The sequence at the next firing.
    #[inline(always)]
    pub fn after_firing(self) -> Self {
        Self(self.0.wrapping_add(Self::STRIDE))
    }
}

/// Tells a loop from those around it. If two shared a number, their rounds (1, 2) and (2, 1) would draw alike.
#[derive(Clone, Copy, Debug)]
pub struct Loop(pub u64);

impl Loop {
    /// The turn of a thread. An `exec` that goes back starts a new round: see [`StateIr::rank`](crate::ir::StateIr::rank).
    pub const TURN: Self = Self(0);

    /// The `repeat` or `timed` block at `index` of [`Arenas::rounds`](crate::ir::Arenas::rounds).
    pub fn of_block(index: usize) -> Self {
        Self(1 + index as u64)
    }
}

/// The 64 random bits of a `trajectory`, at the place that has this `seed`.
#[inline(always)]
pub(crate) fn bits_of<I: Int>(seed: I, trajectory: I) -> I {
    mix(seed.wrapping_add(trajectory))
}

/// The transform of Box and Muller. The radius takes 40 of the `bits`, so it is below 7.5.
#[inline(always)]
pub(crate) fn gaussian<I: Int>(bits: I) -> I::Real {
    const ANGLE_BITS: u32 = 24;
    let one = I::Real::from(1.0);
    let radius = (math::log_of_normal(one - fraction(bits << ANGLE_BITS)) * -2.0).sqrt();
    // The middle of one of 2^24 cells within an eighth of a turn of 0. Doubled, it gives the size of the cosine of a
    // uniform angle, and its own sign is independent of that.
    let cell = (bits & !(u64::MAX >> ANGLE_BITS)) | (1u64 << (63 - ANGLE_BITS));
    let half_angle = (fraction(cell) - 0.5) * std::f64::consts::FRAC_PI_2;
    let sine = math::small_sin(half_angle);
    radius * (one - sine * 2.0 * sine).copysign(half_angle)
}

/// The leading 52 of `bits`, after the point.
#[inline(always)]
pub(crate) fn fraction<I: Int>(bits: I) -> I::Real {
    ((bits >> 12) | 1f64.to_bits()).as_real() - 1.0
}

/// Whose draw it is.
#[derive(Clone, Copy, Debug)]
pub struct Trajectory(pub(crate) u64);

impl Trajectory {
    /// One replica of a sample. A nominal sample is its own replica 0.
    #[inline(always)]
    pub fn new(sample: u64, replica: u64) -> Self {
        Self(sample.wrapping_mul(GAMMA).wrapping_add(hash(Domain::Replica, replica)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn split_mix_gives_its_published_numbers() {
        let expected =
            [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431, 16408922859458223821];
        assert_eq!([0, 1, 2, 3, 4].map(|index| super::split_mix(1234567, index)), expected);
    }
}
