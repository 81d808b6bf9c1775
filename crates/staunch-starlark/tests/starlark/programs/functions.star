load("assert.star", "assert")

def takes(a, b = 2, *rest, c, d = 4, **others):
    return a, b, rest, c, d, others

def test_every_form_of_argument():
    for spread in (tuple, list):
        assert.eq(takes(c = 3, *spread([1, 5, 6]), **{"z": 0}), (1, 5, (6,), 3, 4, {"z": 0}))
    assert.eq(takes(d = 0, c = 1, a = 2), (2, 2, (), 1, 0, {}))
    assert.eq(takes(c = 0, *tuple(range(70000)))[2][-1], 69999)
    assert.eq(len(takes(1, c = 0, e = 1, f = 1, g = 1, h = 1, i = 1, j = 1, k = 1, l = 1)[-1]), 8)
    assert.eq(struct(f = takes).f(1, c = 3)[3], 3)

def test_wrong_arguments():
    assert.fails(lambda: takes(), r"takes missing 2 arguments \(a, c\)")
    assert.fails(lambda: takes(1, a = 1), 'multiple values for parameter "a"')
    assert.fails(lambda: takes(1, **{1: 1}), "keywords must be strings, not int")
    assert.fails(lambda: takes(**[]), "must be a mapping, not list")
    assert.fails(lambda: (lambda x, y = 1: 0)(1, 2, 3), r"accepts at most 2 positional arguments \(3 given\)")
    assert.fails(lambda: (lambda *, x: 0)(1), r"accepts 0 positional arguments \(1 given\)")
    assert.fails(lambda: (lambda count: 0)(cuont = 1), r"did you mean count\?")

def test_names_in_and_out_of_order():
    plain = lambda a, b = [2], c = 3: (a, b, c)
    assert.eq([plain(a = 1), plain(1, b = 5), plain(a = 1, c = 5), plain(a = 1, c = 5, b = 4)], [(1, [2], 3), (1, 5, 3), (1, [2], 5), (1, 4, 5)])
    assert.eq(plain(a = [1], **{"c": 0}), ([1], [2], 0))
    assert.eq(takes(a = 1, b = 5, c = 6, z = 0), (1, 5, (), 6, 4, {"z": 0}))
    assert.fails(lambda: plain(a = [1], *([2],)), 'multiple values for parameter "a"')
    assert.fails(lambda: plain(a = [1], **{"a": 2}), 'multiple values for parameter "a"')
    assert.fails(lambda: plain(a = [1], z = [2], c = [3]), 'unexpected keyword argument "z"')
    assert.fails(lambda: (lambda a, b: 0)(a = [1]), r"missing 1 argument \(b\)")

def test_builtins_with_names():
    items = [3, 1]
    assert.eq([dict(a = items), struct(f = dict).f(a = 1), "{a}{}".format(1, a = 2), max(items, key = lambda n: -n)], [{"a": [3, 1]}, {"a": 1}, "21", 1])
    assert.fails(lambda: items.pop(index = items), "^pop: unexpected keyword")

def test_a_variable_is_written_last():
    x, y = 1, [2]
    x = [x, x and x + 1, x]
    y = [n + len(y) for n in y + y]
    x, y = y, x
    assert.eq((x, y), ([3, 3], [1, 2, 1]))

def test_closures_share_variables():
    def counter(start, step):
        get = lambda: lambda: (start, step)
        start += step
        return get()

    assert.eq(counter(1, 2)(), (3, 2))
    rounds = [[lambda: n for n in range(last)] for last in (2, 3)]
    assert.eq([[f() for f in round] for round in rounds], [[1, 1], [2, 2, 2]])

def test_no_variable_is_left_from_an_earlier_call():
    def perhaps(bind):
        if bind:
            x = 1
        elif bind == None:
            return 0
        return x

    assert.eq(perhaps(True), 1)
    assert.fails(lambda: [perhaps(True), perhaps(False)], "local variable x referenced before assignment")
    assert.fails(lambda: [[y for x in [1] for y in (y if again else [1])] for again in (False, True)], "variable y referenced")

def test_types():
    assert.eq([type(x) == "list" for x in ([], ())] + [type(None) != type(len), type({}) == "dict"], [True, False, True, True])
    values = [1, 1 << 70, None, "int", len]
    assert.eq([x for x in values if type(x) == "int" or not type(x) != "NoneType"], values[:3])
    assert.eq([x for x in values if type(x) != "in" and type(x) != 1 and type(x) != "NoneTypes"], values)
---
# option:recursion
def depth(n):
    return sorted([n], key = lambda n: depth(n - 1))[0] if n else 0

depth(300)
---
def again(n):
    return max([n], key = again)  ### "^function again called recursively"

again(1)
---
# A failure is on the line of its operator.
x = ("a"
     .upper()
     .nonesuch())  ### "no .nonesuch field"
---
x = (1  # one
     + "a")  ### "unknown binary op"
