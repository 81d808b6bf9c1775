load("assert.star", "assert")

Io = error_tags("Busy", "Gone")

def give(result)!:
    return result

def test_an_error_never_vanishes():
    signal = [give][0]
    assert.fails(lambda: signal(Io.Busy), "unhandled error Busy")
    assert.fails(lambda: signal(Io.Gone(message = "why")), "unhandled error Gone: why")
    assert.fails(lambda: max([Io.Busy], key = signal), "unhandled error Busy")
    assert.fails(lambda: signal(signal(Io.Busy)) catch 0, "unhandled error Busy")
    assert.fails(lambda: signal(result = Io.Busy), "unhandled error Busy")

def test_a_plain_function_may_be_guarded_through_a_value():
    assert.eq([f(Io.Busy) catch "caught" for f in (lambda x: x, give, str)], [Io.Busy, "caught", "Busy"])

def test_a_catch_block_changes_no_operand_that_was_read():
    x = 1
    x += give(Io.Busy) catch e:
        x = 100
        recover 2
    y = x * give(Io.Busy) catch e:
        x = 0
        recover 5
    assert.eq((x, y), (0, 15))

def test_catch_blocks_nest():
    x = give(Io.Busy) catch outer:
        recover give(Io.Gone(cause = outer)) catch inner:
            for _ in [1]:
                recover (inner.tag, inner.cause.tag)
    assert.eq(x, (Io.Gone, Io.Busy))

def test_details():
    error = Io.Busy(message = "m", extra = [1])
    assert.eq((error.message, error.extra, error.cause, error == Io.Busy(), error == Io.Busy), ("m", [1], None, True, False))
    assert.fails(lambda: Io.Busy(cause = Io.Gone), "for parameter cause: got error_tag, want error")
    assert.fails(lambda: Io.Busy(message = 1), "for parameter message: got int, want string")
    assert.eq(str(Io | error_tags("A")), "error_tags(A, Busy, Gone)")

def test_deferred_calls_run_after_loops_end():
    items = [1]

    def work()!:
        defer items.append(3)
        errdefer items.append(2)
        for _ in items:
            try give(Io.Busy)

    work() catch None
    assert.eq(items, [1, 2, 3])

def test_each_call_has_its_own_deferred_calls():
    log = []

    def inner(n):
        defer log.append(n)

    def outer():
        defer inner(1)
        inner(2)
        defer inner(n = 3)

    outer()
    assert.eq(log, [2, 3, 1])
