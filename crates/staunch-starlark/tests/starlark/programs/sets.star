# option:set
load("assert.star", "assert", "freeze")

def test_any_number_of_operands():
    s = set([4, 3, 2, 1])
    assert.eq(list(s.difference([1], {2: 0})), [4, 3])
    assert.eq(list(s.intersection([1, 2, 3], set([2, 3]))), [3, 2])
    for copy in (s.difference(), s.intersection()):
        copy.add(5)
        assert.eq((len(copy), len(s)), (5, 4))

def test_isdisjoint():
    assert.eq([set([1, 2]).isdisjoint(other) for other in ([], [3], range(2), set([2.0]))], [True, True, False, False])

def test_updates_in_place():
    s = set(range(40))
    alias = s
    assert.eq(s.difference_update(range(5, 30), [0]), None)
    s.intersection_update(range(32), [31, 2, 1, 99])
    s.symmetric_difference_update([7, 2, 7, 2])
    assert.eq(list(alias), [1, 31, 7])

def test_a_set_as_its_own_operand():
    for method, length in (("difference_update", 0), ("intersection_update", 2), ("symmetric_difference_update", 0)):
        s = set([1, 2])
        getattr(s, method)(s)
        assert.eq(len(s), length)

def test_what_an_update_refuses():
    for method in ("difference_update", "intersection_update", "symmetric_difference_update"):
        s = set([1])
        assert.fails(lambda: getattr(s, method)([1, []]), "unhashable")
        assert.fails(lambda: getattr(s, method)(1), "iterable")
        assert.fails(lambda: [getattr(s, method)([]) for _ in s], "during iteration")
        assert.fails(lambda: getattr(freeze(s), method)([]), "frozen")
        assert.eq(list(s), [1])
