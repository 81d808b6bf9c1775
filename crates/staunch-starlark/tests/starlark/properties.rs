//! Seeded random work, held to plain Rust.

use std::cmp::Ordering;

use staunch_starlark::{Thread, Value, collect_cycles};

use crate::{assert_frees_all, environment};

struct Generator(u64);

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// Keys of one class have an order.
    fn key(&mut self, class: usize) -> Value {
        match class {
            0 => (self.below(9) as i64 - 4).into(),
            1 => [0.0, -0.0, -1.5, 1e-300, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY][self.below(8)].into(),
            2 => String::from_iter((0..self.below(5)).map(|_| ["aaaaaaa", "a", "\0", "é"][self.below(4)])).into(),
            3 => [self.key(0), self.key(1), i128::MAX.into()][self.below(3)].clone(),
            4 => Value::tuple((0..self.below(4)).map(|index| self.key([2, 0, 3][index]))),
            5 => Value::list([self.key(0), self.key(2), self.key(1)]),
            _ => Value::tuple([self.key(0), self.key(4)]),
        }
    }
}

fn function(text: &str) -> impl FnMut(&[Value]) -> Value + use<> {
    let mut thread = Thread::default();
    let function = thread.eval(text, &environment()).unwrap();
    move |arguments| thread.call(&function, arguments).unwrap()
}

#[test]
fn sorting_is_the_stable_sort_by_comparison() {
    let mut sorted =
        function("lambda keys, reverse: sorted(range(len(keys)), key = lambda at: keys[at], reverse = reverse)");
    let mut generator = Generator(1);
    for round in 0..700 {
        let (keys, is_reversed) =
            (Vec::from_iter((0..generator.below(80)).map(|_| generator.key(round % 7))), round % 2 == 0);
        let mut expected = Vec::from_iter(0..keys.len());
        let oriented = |order: Ordering| if is_reversed { order.reverse() } else { order };
        expected.sort_by(|&left, &right| oriented(keys[left].compare(&keys[right]).unwrap().unwrap()));
        assert_eq!(
            sorted(&[keys.clone().into(), is_reversed.into()]).to::<Vec<usize>>().unwrap(),
            expected,
            "{keys:?}"
        );
    }
}

#[test]
fn a_dict_is_a_list_of_pairs() {
    let mut apply = function(
        "lambda d, how, k, v: [lambda: d.update([(k, v)]), lambda: d.pop(k, 0), lambda: d and d.popitem()][how]()",
    );
    let (mut generator, dict, mut model) = (Generator(2), Value::dict([]).unwrap(), Vec::<(Value, Value)>::new());
    for step in 0..6000 {
        // It grows and shrinks by turns, so that it passes the size at which it gets an index.
        let how = if generator.below(10) < [8, 2][step / 150 % 2] { 0 } else { 1 + generator.below(2) };
        let (key, value) = (generator.key([2, 3, 4][step % 3]), Value::from(step));
        apply(&[dict.clone(), how.into(), key.clone(), value.clone()]);
        match (how, model.iter().position(|entry| entry.0.equals(&key).unwrap())) {
            (0, Some(position)) => model[position].1 = value,
            (0, None) => model.push((key, value)),
            (1, found) => drop(found.map(|position| model.remove(position))),
            _ => drop(model.drain(..model.len().min(1))),
        }
        assert_eq!(format!("{:?}", dict.entries().unwrap().unwrap()), format!("{model:?}"));
    }
}

#[test]
fn int_operators_agree_with_wide_arithmetic() {
    let mut apply =
        function("lambda a, b: [a + b, a - b, a * b, a // b, a % b, a & b, a | b, a ^ b, a << b % 60, a >> b % 90]");
    let mut generator = Generator(3);
    let mut int = || ((1i128 << generator.below(64)) + generator.below(3) as i128 - 1) * [1, -1][generator.below(2)];
    for (a, b) in (0..5000).map(|_| (int(), int())).filter(|&(_, b)| b != 0) {
        let quotient = if b > 0 { a.div_euclid(b) } else { (-a).div_euclid(-b) };
        let expected = [
            a + b,
            a - b,
            a * b,
            quotient,
            a - quotient * b,
            a & b,
            a | b,
            a ^ b,
            a << b.rem_euclid(60),
            a >> b.rem_euclid(90),
        ];
        assert_eq!(apply(&[a.into(), b.into()]).to::<Vec<i128>>().unwrap(), expected, "{a} {b}");
    }
}

#[test]
fn the_collector_keeps_all_that_is_held_and_nothing_else() {
    const NODES: usize = 12;
    let text = "
def closure(x):
    y = x
    return lambda: y
wrappers = [lambda x: x, lambda x: (x,), lambda x: {1: x}, lambda x: struct(a = x), lambda x: x.pop, closure, lambda x: set([closure(x)])]
lambda a, how, b: a.append(wrappers[how](b))";
    assert_frees_all(|| {
        let (mut link, mut generator) = (function(text), Generator(4));
        for _ in 0..300 {
            let mut nodes = Vec::from_iter((0..NODES).map(|number| Value::list([number.into()])));
            for _ in 0..generator.below(2 * NODES) {
                link(&[
                    nodes[generator.below(NODES)].clone(),
                    generator.below(7).into(),
                    nodes[generator.below(NODES)].clone(),
                ]);
            }
            nodes.retain(|_| generator.below(3) == 0);
            let before = format!("{nodes:?}");
            collect_cycles();
            assert_eq!(format!("{nodes:?}"), before);
            nodes.first().map(Value::share);
        }
    });
}
