# option:set
load("assert.star", "assert", "freeze")

def test_a_sum_changes_no_list_that_is_seen():
    a = [1]
    b = a
    a = a + [2]
    a = a + [3]
    a += a
    assert.eq((a, b), ([1, 2, 3, 1, 2, 3], [1]))
    frozen = freeze([1])
    frozen = frozen + [2]
    frozen.append(3)
    assert.eq(frozen, [1, 2, 3])

def test_a_container_with_itself():
    items, table, members = [1], {1: 2}, set([1])
    items.extend(items)
    table.update(table)
    table |= table
    members.update(members)
    assert.eq((items, table, members), ([1, 1], {1: 2}, set([1])))
    assert.fails(lambda: table.update({table: 1}), "unhashable")
    assert.fails(lambda: table.pop(table), "unhashable")

def test_a_copy_of_a_table_is_its_own():
    for size in (3, 16, 17, 28, 100):
        for gaps in (0, 1):
            table = {n: n for n in range(-gaps, size)}
            table.pop(-1, None)
            copy = dict(table)
            copy.update([(n, 0) for n in range(size, 2 * size)])
            copy.pop(0)
            assert.eq([n for n in range(2 * size) if n in table], list(range(size)))
            assert.eq([n for n in range(2 * size) if n in copy], list(range(1, 2 * size)))

def test_an_update_with_what_cannot_be_in_a_set_adds_nothing():
    members = set([1])
    assert.fails(lambda: members.update([2, []]), "unhashable")
    assert.eq(list(members.union((3, 1), {4: 0}, members)), [1, 3, 4])

def test_equal_lists():
    long, nan = list(range(100)), float("nan")
    assert.eq([long == other for other in (long, [float(n) for n in long], long[:-1] + [0], long[:-1])], [True, True, False, False])
    assert.eq([[nan] == [-nan], [0.0] == [-0.0], [True] == [1], (1 << 53) + 1 == float(1 << 53)], [True, True, False, False])
    long.append(long)
    assert.fails(lambda: long == long, "maximum recursion")

def test_a_cycle_through_a_key_is_freed():
    table, members = {}, set()
    table[lambda: table] = 1
    members.add(lambda: members)

def test_set_operators_keep_the_left_order():
    left, right = set([1, 2, 3]), set([4, 3, 1])
    assert.eq([list(s) for s in (left & right, left | right, left ^ right, left - right)], [[1, 3], [1, 2, 3, 4], [2, 4], [2]])
    assert.eq((left < right, left >= right, not left < right), (False, False, True))

def test_a_loop_lets_go_however_it_ends():
    items = [1, 2]

    def leaves(how)!:
        for _ in items:
            for _ in items:
                if how == "return":
                    return None
                if how == "break":
                    break
                try (lambda: 1 // 0)() if how == "fail" else try signals()

    def signals()!:
        return error_tags("E").E

    for how in ("return", "break", "error"):
        leaves(how) catch None
        items.append(items.pop())
    assert.fails(lambda: leaves("fail") catch None, "division by zero")
    assert.true(any(items) and max(items, key = str) == 2)
    items.append(3)
    assert.fails(lambda: sorted(items, key = items.append), "during iteration")

def test_long_literals():
    n = 7
    items = [n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n + 1, 9]
    pairs = (n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n + 1, 9)
    assert.eq((items, pairs), ([7] * 32 + [8, 9], (7,) * 32 + (8, 9)))

def test_a_constant_list_is_new_each_time():
    make = lambda: [1, 2]
    make().append(3)
    assert.eq(make(), [1, 2])

def test_structs_and_modules():
    shapes = [struct(a = 1, long_field_name = 2), struct(long_field_name = 3), struct(**{"long_field" + "_name": 4, "z": 0})]
    assert.eq([s.long_field_name for s in shapes * 2], [2, 3, 4] * 2)
    assert.eq(struct(b = 1, a = 2) + struct(b = 3), struct(a = 2, b = 3))
    assert.eq({struct(a = (1,)): 5}[struct(a = (1.0,))], 5)
    assert.fails(lambda: struct(a = 1, **{"a": 2}), "duplicate keyword")
    assert.fails(lambda: shapes[0].long_feild_name, "did you mean .long_field_name")
    assert.eq((str(module("m", x = 1)), module("m", x = 1).x), ('<module "m">', 1))

def test_one_place_calls_methods_of_several_types():
    assert.eq([c.pop() for c in ([1], set([2]), struct(pop = lambda: 3), [4])], [1, 2, 3, 4])
    log = []
    for sink in (log, struct(append = lambda x: log.append(-x))):
        sink.append(1)
    assert.eq(log, [1, -1])

def test_a_sum_of_lists_changes_no_list_that_is_seen_elsewhere():
    items, box = list(range(40)), [list(range(40))]
    read, before = lambda: items, items
    items = items + [1]
    items = items + [2]
    items = items + items
    assert.eq((len(before), len(read())), (40, 84))
    box[0] = box[0] + box
    box[0] = box[0] + [box]
    assert.eq((len(box[0]), len(box[0][40])), (42, 40))

def test_a_superset_looks_at_every_element():
    assert.eq([set([1, 2]).issuperset(other) for other in ([], [2, 1.0], (1, 3), {1: 0})], [True, True, False, True])
    assert.fails(lambda: set([1]).issuperset([3, []]), "unhashable")
