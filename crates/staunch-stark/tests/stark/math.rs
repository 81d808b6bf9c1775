//! The accuracy of the vectorised real functions, against `libm`, and their exact bits.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use staunch_stark::eval::math;
use staunch_stark::eval::random::{Stream, Trajectory};

const SPECIAL: [f64; 16] = [
    0.0,
    5e-324,
    1e-310,
    f64::MIN_POSITIVE,
    1e-20,
    0.5,
    1.0,
    2.0,
    2.5,
    3.0,
    709.9,
    745.2,
    1e6,
    1e16,
    f64::MAX,
    f64::INFINITY,
];

fn special() -> impl Iterator<Item = f64> + Clone {
    SPECIAL.into_iter().flat_map(|x| [x, -x]).chain([f64::NAN])
}

fn uniform(stream: u64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..50_000).map(move |index| low + (high - low) * Stream::nominal(stream).at(0).uniform(Trajectory::new(index, 0)))
}

/// The number of reals from one to the other.
fn ulps(a: f64, b: f64) -> u64 {
    if a.is_nan() && b.is_nan() { 0 } else { a.to_bits().abs_diff(b.to_bits()) }
}

fn assert_near(ours: fn(f64) -> f64, reference: fn(f64) -> f64, most: u64, inputs: impl Iterator<Item = f64>) {
    for x in inputs.chain(special()) {
        assert!(ulps(ours(x), reference(x)) <= most, "at {x:e}: {:e}, and not {:e}", ours(x), reference(x));
    }
}

#[test]
fn exp_and_log_are_within_one_place() {
    assert_near(math::exp, libm::exp, 1, uniform(0, -750.0, 715.0).chain(uniform(1, -1.0, 1.0)));
    assert_near(math::log, libm::log, 1, uniform(2, -745.0, 709.0).map(libm::exp).chain(uniform(3, 0.5, 2.0)));
}

#[test]
fn sin_and_cos_are_within_two_places() {
    let inputs = || {
        let near_roots = (1..2000).map(|turn| f64::from(turn * turn / 7) * FRAC_PI_2);
        uniform(4, -7.0, 7.0).chain(uniform(5, -2e6, 2e6)).chain(near_roots)
    };
    assert_near(math::sin, libm::sin, 2, inputs());
    assert_near(math::cos, libm::cos, 2, inputs());
}

#[test]
fn tan_is_within_three_places() {
    let near_poles = (1..2000).map(|turn| f64::from(turn * turn / 7) * FRAC_PI_2);
    assert_near(math::tan, libm::tan, 3, uniform(13, -7.0, 7.0).chain(uniform(14, -2e6, 2e6)).chain(near_poles));
}

#[test]
fn the_inverse_trigonometric_functions_are_within_two_places() {
    let of_any_size = || uniform(15, -60.0, 60.0).map(libm::exp);
    assert_near(math::atan, libm::atan, 2, uniform(16, -3.0, 3.0).chain(of_any_size()));
    let legs = || uniform(17, -1.01, 1.01).chain(of_any_size().map(|gap| 1.0 - gap)).chain(of_any_size());
    assert_near(math::asin, libm::asin, 2, legs());
    assert_near(math::acos, libm::acos, 2, legs());
    assert_eq!([math::atan(1.0), math::asin(1.0), math::acos(-1.0)], [FRAC_PI_4, FRAC_PI_2, PI]);
}

#[test]
fn atan2_and_hypot_are_near_and_have_the_special_cases_of_c() {
    let everyday = uniform(18, -5.0, 5.0).zip(uniform(19, -5.0, 5.0));
    let sizes = uniform(20, -745.0, 709.7).map(libm::exp);
    let extreme = sizes.zip(uniform(21, -1.0, 1.0)).map(|(size, share)| (size * share, size));
    let specials = special().flat_map(|y| special().map(move |x| (y, x)));
    for (y, x) in everyday.chain(extreme).chain(specials) {
        assert!(ulps(math::atan2(y, x), libm::atan2(y, x)) <= 2, "atan2({y:e}, {x:e}) is not {:e}", math::atan2(y, x));
        assert!(ulps(math::hypot(y, x), libm::hypot(y, x)) <= 1, "hypot({y:e}, {x:e}) is not {:e}", math::hypot(y, x));
    }
    assert_eq!([math::hypot(3.0, -4.0), math::hypot(0.0, 0.1)], [5.0, 0.1]);
}

#[test]
fn log10_is_within_one_place_and_exact_for_a_power_of_ten() {
    assert_near(math::log10, libm::log10, 1, uniform(22, -745.0, 709.0).map(libm::exp).chain(uniform(23, 0.5, 2.0)));
    for exponent in -300..=300 {
        assert_eq!(math::log10(format!("1e{exponent}").parse::<f64>().unwrap()), f64::from(exponent));
    }
}

#[test]
fn pow_is_within_one_place_and_has_the_special_cases_of_c() {
    let everyday = uniform(6, 0.0, 20.0).zip(uniform(7, -8.0, 8.0));
    let extreme = uniform(8, 0.5, 2.0).zip(uniform(9, -745.0, 710.0)).map(|(x, log)| (x, log / libm::log(x)));
    let negative = uniform(10, -9.0, 0.0).zip(uniform(11, -40.0, 40.0).map(f64::round));
    let specials = special().flat_map(|x| special().map(move |y| (x, y)));
    for (x, y) in everyday.chain(extreme).chain(negative).chain(specials) {
        assert!(
            ulps(math::pow(x, y), libm::pow(x, y)) <= 1,
            "{x:e} ^ {y:e}: {:e}, and not {:e}",
            math::pow(x, y),
            libm::pow(x, y)
        );
    }
}

#[test]
fn a_power_that_a_real_can_hold_is_exact() {
    for base in 1..=1000i64 {
        let powers = (0..60)
            .map_while(|exponent| Some((exponent, base.checked_pow(exponent).filter(|&power| power < 1 << 53)?)));
        for (exponent, power) in powers {
            assert_eq!(math::pow(base as f64, exponent.into()), power as f64);
        }
        assert_eq!(math::pow((base * base) as f64, 0.5), base as f64);
    }
    for exponent in -1074..=1023 {
        assert_eq!(math::pow(2.0, exponent.into()), libm::scalbn(1.0, exponent));
    }
}

/// A user's results stay the same from one release and one processor to the next only if these do.
#[test]
fn the_bits_are_pinned() {
    let digest = |function: fn(f64) -> f64| {
        uniform(12, 0.0, 30.0).fold(0u64, |digest, x| digest.rotate_left(7) ^ function(x).to_bits())
    };
    let gaussian = |x: f64| Stream::perturbed(1, "p", 2).at(3).gaussian(Trajectory::new(x.to_bits(), 4));
    let functions: [fn(f64) -> f64; 6] =
        [math::exp, math::log, math::sin, math::cos, |x| math::pow(x, x - 9.0), gaussian];
    assert_eq!(
        functions.map(digest),
        [
            17927489575509410077,
            6457213320808135919,
            6106491943749743370,
            15576667394437017560,
            7418732966749145087,
            14883945125779064564
        ]
    );
    let functions: [fn(f64) -> f64; 7] = [
        math::tan,
        math::atan,
        |x| math::asin(x / 30.0),
        |x| math::acos(x / 30.0),
        |x| math::atan2(x - 9.0, 20.0 - x),
        |x| math::hypot(x, 9.0),
        math::log10,
    ];
    assert_eq!(
        functions.map(digest),
        [
            15383729001957760729,
            963800629250239139,
            10940525823229056849,
            10219589203738940334,
            13337734989377989430,
            17999286507621414823,
            7894362958274081128
        ]
    );
}

#[test]
fn a_quick_remainder_that_vouches_for_itself_is_exact() {
    let draw = |index, part| Stream::nominal(1).at(part).uniform(Trajectory::new(index, 0));
    let random = (0..300_000).map(|index| {
        let b = libm::scalbn(draw(index, 0) - 0.5, (draw(index, 1) * 2100.0) as i32 - 1080);
        let quotient = libm::scalbn(draw(index, 2) - 0.5, (draw(index, 3) * 30.0) as i32);
        (b * if index % 2 == 0 { quotient } else { quotient.round() }, b)
    });
    let special = [0.0, -0.0, 5e-324, 0.1, 0.3, -6.0, 3.0, f64::MAX, f64::INFINITY, f64::NAN];
    let pairs = random.chain(special.into_iter().flat_map(|a| special.map(|b| (a, b))));
    let vouched = pairs.filter(|&(a, b)| {
        let (remainder, is_exact) = math::quick_remainder(a, b);
        assert!(!is_exact || remainder.to_bits() == libm::fmod(a, b).to_bits(), "{a:e} % {b:e}");
        is_exact
    });
    assert!(vouched.count() > 200_000);
}
