# Ints and floats on both sides of each boundary of their layout.
load("assert.star", "assert")

def opaque(x):
    return x

EDGES = [sign * ((1 << bits) + step) for bits in (0, 31, 53, 61, 62, 63, 64, 130) for step in (-1, 0, 1) for sign in (1, -1)]

def test_arithmetic_agrees_with_itself():
    for a in EDGES:
        assert.eq(int(str(a)), a)
        assert.eq(int("%x" % a, 16), a)
        assert.eq(-a - 1, ~a)
        assert.eq({a: 1}[a + (1 << 200) - (1 << 200)], 1)
        for shift in (0, 1, 61, 62, 63, 64):
            assert.eq(a << shift, a * (1 << shift))
            assert.eq(a >> shift, a // (1 << shift))
        for b in EDGES:
            assert.eq(a + b - b, a)
            assert.eq((a | b) - (a & b), a ^ b)
            assert.eq(a < b, b - a > 0)
            if b:
                assert.eq(a * b // b, a)
                assert.eq(a // b * b + a % b, a)
                assert.true(a % b == 0 or (a % b < 0) == (b < 0))

def test_known_values():
    assert.eq(str(opaque(1 << 62) * -2), "-9223372036854775808")
    assert.eq([-7 // 2, -7 % 2, 7 // -2, 7 % -2], [-4, 1, -4, -1])
    assert.eq([opaque(-5) >> (1 << 70), opaque(5) >> 1000], [-1, 0])
    assert.eq([-7.5 // 2, -7.5 % 2, 1 / 4], [-4.0, 0.5, 0.25])

def test_ints_and_floats_compare_exactly():
    assert.true((1 << 53) + 1 > float(1 << 53))
    assert.true((1 << 62) - 1 < float(1 << 62))
    assert.true(float("nan") > 1 << 200 and -(1 << 200) > float("-inf"))
    assert.eq(len({1: 0} | {1.0: 0} | {1 << 70: 0} | {float(1 << 70): 0} | {0.0: 0} | {-0.0: 0} | {0: 0}), 3)

def test_floats_of_any_size():
    x = 1.0
    for _ in range(1100):
        assert.eq(float(str(x)), x)
        assert.true({x: 1}[opaque(x) * 1.0] == 1 and x / 2 <= x)
        x /= 2
    assert.eq([str(f) for f in (x, 1e6, 999999.5, 1e-5, 0.0001, 1e100)], ["0.0", "1e+06", "999999.5", "1e-05", "0.0001", "1e+100"])
    assert.eq("%e %F %G" % (1234.5, 0.5, 1e-7), "1.234500e+03 0.500000 1E-07")

def test_ranges_of_any_size():
    top = (1 << 63) - 1
    assert.eq([n for n in range(top - 2, top)], [top - 2, top - 1])
    assert.eq([n for n in range((1 << 62) - 1, (1 << 62) + 1)], [(1 << 62) - 1, 1 << 62])
    assert.eq(list(range(-top, top, top)[::-1]), [0, -top])
    assert.eq((range(top)[-1], 2.0 in range(3), 1.5 in range(3), 1 << 70 in range(3)), (top - 1, True, False, False))
    assert.fails(lambda: range(-top, top), "too many")
    assert.fails(lambda: [n for n in range(1, 2, 0)], "range: step argument must not be zero")
    assert.fails(lambda: [n for n in range()], "range: got 0 arguments, want at least 1")
