"""Starlark, through the command and through the Rust API."""

from dataclasses import dataclass
from textwrap import dedent, indent

from . import Job, Workload, Workloads

WORKLOADS = Workloads()


def script(text: str, peer: str | None = "starlark-rust", flags: str = "") -> Job:
    """The peers print on stderr, which the runner does not compare."""
    return Job({"s.star": dedent(text)}, f"staunch run s.star {flags}", peer and f"{peer} s.star", agrees=False)


def function(body: str, peer: str | None = "starlark-rust") -> Job:
    return script(f"def main():\n{indent(dedent(body), '    ')}\nmain()\n", peer)


@dataclass
class Operations:
    """Statements, parted by `;`, on values of about `n` elements. Each leaves those values as it found them."""

    setup: str
    statements: str
    # The turns of size 1 with `n = 8`, and those of any size with `n = 5000 * size`.
    small_turns: int
    large_turns: int = 0
    peer: str | None = "starlark-rust"

    def job(self, n: int, turns: int) -> Job:
        """`n` is a parameter, so that no compiler takes the values for constants."""
        loop = "for i in range(turns):\n" + "".join(f"    {line.strip()}\n" for line in self.statements.splitlines())
        return script(f"def main(n, turns):\n{indent(self.setup + loop, '    ')}\nmain({n}, {turns})\n", self.peer)


TEXT = """
words = ["w%dord" % (k * 7919 % n) for k in range(n)]
text, lines, letters, digits = " ".join(words), "\\n".join(words), "ab" * n, "12" * n
twin, padded, loud, titled, blank = text[:-1] + "d", " " * n + "x" + " " * n, text.upper(), text.title(), " " * n
accented = "é" + text
"""
ITEMS = """
ints = [k * 7919 % n for k in range(n)]
twin, fixed, floats, words = list(ints), tuple(ints), [k + 0.5 for k in ints], ["word number %d" % k for k in ints]
pairs, other_pairs, zeros, ones = zip(words, ints), zip(words, ints), [0] * n, [1] * n
"""
TABLES = (
    ITEMS
    + """table, by_int, by_pair = dict(pairs), dict(zip(ints, words)), {pair: 0 for pair in pairs}
copy, members, evens, word = dict(table), set(ints), set(range(0, 2 * n, 2)), words[-1]
"""
)
DOCUMENT = """
rows = [{"identifier": k, "name": "row %d" % k, "share": k / 8, "tags": ["a", 'b"c'], "owner": None} for k in range(n)]
text = json.encode(rows)
"""
FORMATS = """
rows = [dict(identifier = k, name = "row %d" % k, share = k / 8, note = 'b"c') for k in range(n)]
value = dict(rows = rows) if "{library}" == "toml" else rows
text = {library}.encode(value)
"""
CALLEES = """
def plain(a, b): return a
def optional(first, second = 1, third_parameter = 2): return first
def starred(*args, **kwargs): return args
record, pair, named = struct(call = plain, count = n, long_field_name = n), (1, 2), {"second": 2}
"""
TYPES = """
Level = enum(*["level%d" % k for k in range(n)])
Row = record(identifier = int, name = str, level = field(Level, Level[0]), owner = field(str | None, None))
ints, rows = list(range(n)), [Row(identifier = k, name = "row %d" % k, level = Level[k]) for k in range(n)]
by_name, fixed, last, Numbers = {row.name: row for row in rows}, tuple(ints), "level%d" % (n - 1), list[int | float]
def scalar(a: int, b: str | None = None) -> int: return a
def nested(items: list[int], table: dict[str, Row]) -> list[int]: return items
def starred(*args: int, **kwargs: str) -> None: pass
"""

OPERATIONS = {
    "string_searches": Operations(
        TEXT,
        """text.find("x"); text.find("ordx"); text.rfind("x"); text.rfind("wx"); text.index("d")
        text.rindex("w"); text.count("o"); text.count("ord"); "zz" in text; text.startswith(twin)
        text.endswith(("x", "d")); text == twin; text < twin; hash(text)""",
        30_000,
        40,
    ),
    "string_cuts": Operations(
        TEXT,
        """text.split(); text.split(" "); text.split("d w"); text.rsplit(" ", 2); lines.splitlines()
        text.partition(" "); text.rpartition(" "); padded.strip(); padded.lstrip(" "); padded.rstrip()
        text.removeprefix("w"); text.removesuffix("d"); text[1:]; text[::-1]; text[n]
        list(text.elems()); list(text.codepoints())""",
        8000,
        8,
    ),
    "string_cases": Operations(
        TEXT,
        """text.upper(); loud.lower(); accented.upper(); text.title(); text.capitalize(); letters.isalpha()
        letters.isalnum(); digits.isdigit(); blank.isspace(); text.islower(); loud.isupper(); titled.istitle()""",
        10_000,
        10,
    ),
    "string_making": Operations(
        TEXT,
        """",".join(words); text.replace("o", "0"); text.replace("ord", ""); text + twin; "ab" * n; repr(text)
        str(words); "%s=%d" % (text, i); "<%s>" % text; "{}={}".format(text, i)
        "{key}={value}".format(key = text, value = i)""",
        15_000,
        20,
    ),
    "lists": Operations(
        ITEMS,
        """ints == twin; ints < twin; pairs == other_pairs; -1 in ints; "no such word" in words; ints.index(ints[-1])
        ints + twin; ints * 2; fixed + fixed; fixed * 2; ints[1:]; ints[::-1]; fixed[1:]; ints.append(i); ints.pop()
        ints.insert(0, -1); ints.remove(-1); spare = []; spare.extend(ints); spare += fixed; spare.clear()""",
        20_000,
        40,
    ),
    "sequence_builtins": Operations(
        ITEMS,
        """list(fixed); tuple(ints); list(range(n)); reversed(ints); enumerate(ints); zip(ints, words); any(zeros)
        all(ones); min(ints); max(floats); max(words); max(words, key = len); str(ints); str(floats)""",
        10_000,
        12,
    ),
    "sorting": Operations(
        ITEMS,
        """sorted(ints); sorted(floats, reverse = True); sorted(words); sorted(pairs); sorted(ints + floats)
        sorted(ints, key = lambda k: -k)""",
        10_000,
        4,
    ),
    "comprehensions": Operations(
        TABLES,
        """[k + 1 for k in ints]; [k for k in ints if k % 2]; [k for _, k in pairs]; [k for k, _ in enumerate(ints)]
        [a for a, _ in zip(ints, words)]; [k for k in table]; [k for _, k in table.items()]; {k: k for k in ints}""",
        10_000,
        15,
    ),
    "dicts": Operations(
        TABLES,
        """dict(table); dict(pairs); table | copy; table == copy; table.items(); table.keys(); table.values()
        table.update(copy); table[word]; by_int[3]; by_pair[(word, ints[-1])]; table.get("none"); word in table
        table.setdefault(word, 0); table["new"] = i; table.pop("new")
        spare = dict(by_int); spare.popitem(); spare.clear()""",
        15_000,
        10,
    ),
    "sets": Operations(
        TABLES,
        """set(ints); members | evens; members & evens; members - evens; members ^ evens; members.union(ints)
        members.intersection(ints); members.difference(evens); members.symmetric_difference(evens); i in members
        members.issubset(members); members.issuperset(ints); members.update(ints); members.add(-1); members.remove(-1)
        members.discard(-1); spare = set(members); spare.pop(); spare.clear()""",
        10_000,
        6,
    ),
    "json_encode": Operations(DOCUMENT, "json.encode(rows)", 8000, 10),
    "json_decode": Operations(DOCUMENT, "json.decode(text)", 5000, 6),
    "json_indent": Operations(DOCUMENT, "json.indent(text); json.encode_indent(rows)", 1500, 2, "starlark-go"),
    "scalars": Operations(
        'real, word, numeral, letter = n / 3, "a longer word", str(n * 1234), chr(n + 90)\n',
        """abs(-i); bool(i); chr(n); ord(letter); int(real); int(numeral); int(numeral, 16); float(i); float(numeral)
        str(i); str(real); repr(word); len(word); type(i); type(i) == "int"; type(word) == type(real); min(i, n)
        max(real, i); range(i); "%x" % i; "%f" % real; "%e" % real; word == letter; real == i; not word; i // 3
        real % 2; bytes(word)""",
        15_000,
    ),
    "calls": Operations(
        CALLEES,
        """plain(i, n); optional(i); plain(a = i, b = n); optional(i, third_parameter = n); record.call(i, n)
        starred(i, n); starred(i, key = n); plain(*pair); optional(i, **named); (lambda: i)()""",
        50_000,
    ),
    "structs": Operations(
        CALLEES,
        """struct(a = i, b = n); struct(**named); record.count; record.long_field_name; getattr(record, "count")
        hasattr(record, "none"); record == record; dir(record); dict(a = i, b = n); {"a": i, "b": n}; a, b = pair""",
        40_000,
    ),
    "ords": Operations(
        TEXT,
        "list(text.elem_ords()); list(accented.codepoint_ords()); list(bytes(text).elems())",
        5000,
        6,
        "starlark-go",
    ),
    "printing": Operations(ITEMS, "print(i, words[0]); print(ints)", 20_000, 60),
    "libraries": Operations(
        "when, real = time.time(year = 2020, month = n, day = 3), n / 3\n",
        """math.sqrt(real); math.pow(real, i); math.floor(real); math.sin(i); math.log(real); math.hypot(real, i)
        time.parse_duration("1h30m"); time.parse_time("2021-03-04T05:06:07Z"); when + time.hour * i; when.year
        when.format("2006-01-02 15:04"); when.in_location("Europe/Paris"); str(when)""",
        4000,
        peer="starlark-go",
    ),
    "annotations": Operations(
        TYPES,
        """scalar(i); scalar(i, last); nested(ints, by_name); starred(a = last, *ints); isinstance(ints, Numbers)
        isinstance(fixed, tuple[int, ...]); isinstance(i, int | None); eval_type(list[Row])
        checked: list[Row] = rows""",
        20_000,
        60,
        None,
    ),
    "records": Operations(
        TYPES,
        """[Row(identifier = k, name = last) for k in ints]; [row.identifier for row in rows]; rows[0] in rows[1:]
        {row: 0 for row in rows}; str(rows); json.encode(rows)""",
        2500,
        4,
        None,
    ),
    "enums": Operations(
        TYPES,
        "Level(last); Level[n - 1]; Level.level1; [level.value for level in Level]; Level.values(); len(Level)",
        30_000,
        100,
        None,
    ),
    "f_strings": Operations(
        TEXT + "def only(a, /, b): return a\n",
        """f"{text}={i}"; f"<{n}>"; f"{text!r} and {words}"; only(i, b = n)""",
        50_000,
        100,
        None,
    ),
    "set_updates": Operations(
        TABLES,
        """members.isdisjoint([-1]); members.isdisjoint(words); members.difference(evens, ints); spare = set(members)
        members.intersection(evens, ints); spare.symmetric_difference_update(evens); spare.intersection_update(ints)
        spare.difference_update(evens)""",
        15_000,
        12,
        None,
    ),
    **{
        f"{library}_{action}": Operations(FORMATS.format(library=library), statement, turns, turns // 500, None)
        for library, turns in [("yaml", 1000), ("toml", 1000), ("csv", 3000)]
        for action, statement in [("encode", f"{library}.encode(value)"), ("parse", f"{library}.parse(text) catch 0")]
    },
    "json_parse": Operations(DOCUMENT, "json.parse(text) catch 0", 3000, 6, None),
}


def on_small_values(operations: Operations) -> Workload:
    return lambda size: operations.job(8, operations.small_turns * size)


def on_large_values(operations: Operations) -> Workload:
    return lambda size: operations.job(5000 * size, operations.large_turns)


for name, operations in OPERATIONS.items():
    WORKLOADS.by_name[f"{name}_small"] = on_small_values(operations)
    if operations.large_turns:
        WORKLOADS.by_name[f"{name}_large"] = on_large_values(operations)


def growing(start: str, statement: str, size: int) -> Job:
    """It has no peer, since starlark-rust copies the string each time and keeps every copy."""
    return function(f"{start}\nfor i in range({100_000 * size}):\n    {statement}", None)


@WORKLOADS.add
def grow_a_local(size: int) -> Job:
    return growing('text, items = "", []', 'text += "line %d" % i; items = items + [i]', size)


@WORKLOADS.add
def grow_by_several(size: int) -> Job:
    return growing('text = ""', 'text = text + "line " + str(i) + ";"', size)


@WORKLOADS.add
def grow_a_captured_variable(size: int) -> Job:
    start = 'text, items = "", []\nread = lambda: (text, items)'
    return growing(start, 'text += "line %d" % i; items = items + [i]', size)


@WORKLOADS.add
def grow_an_element(size: int) -> Job:
    return growing('box, table = [""], {"text": ""}', 'box[0] += "line %d" % i; table["text"] += "line"', size)


@WORKLOADS.add
def grow_a_global(size: int) -> Job:
    return script(
        f'text = ""\nfor i in range({100_000 * size}):\n    text += "line %d" % i\n', None, "--globalreassign"
    )


@WORKLOADS.add
def queues(size: int) -> Job:
    return function(
        f"""
        table, members = {{k: k for k in range({3000 * size})}}, set(range({3000 * size}))
        for i in range({100_000 * size}):
            table.popitem(); table[-1 - i] = i; members.pop(); members.add(-1 - i)
    """,
        "starlark-go",
    )


@WORKLOADS.add
def big_int_products(size: int) -> Job:
    return function(f"""
        for _ in range({10 * size}):
            product = 1
            for k in range(1, 3000):
                product *= k
            int(str(product)) // (product >> 500)
    """)


@WORKLOADS.add
def ints_of_two_words(size: int) -> Job:
    return function(f"""
        state = 1
        for i in range({100_000 * size}):
            state = ((state ^ i) * 6364136223846793005 + 1442695040888963407) & 0xffffffffffffffff
    """)


@WORKLOADS.add
def errors(size: int) -> Job:
    return function(
        f"""
        tags = error_tags("Odd")
        def check(k)!:
            return tags.Odd(message = "odd") if k % 2 else k
        def relay(k)!:
            return try check(k)
        for i in range({100_000 * size}):
            relay(i) catch 0
            relay(i) catch error:
                recover error.message
    """,
        "starlark-go",
    )


@WORKLOADS.add
def defers(size: int) -> Job:
    return function(
        f"""
        log, tags = [], error_tags("Odd")
        def work(k)!:
            defer log.clear()
            errdefer log.append(k)
            return tags.Odd if k % 2 else k
        def hoard():
            for i in range({50_000 * size}):
                defer work(0)
                work(i) catch 0
        hoard()
    """,
        "starlark-go",
    )


@WORKLOADS.add
def return_traces(size: int) -> Job:
    """An error passes through forty calls, each of which adds to its trace."""
    relays = "".join(f"def relay{index + 1}()!:\n    return try relay{index}()\n" for index in range(40))
    loop = f"def main():\n    for _ in range({3000 * size}):\n        relay40() catch 0\nmain()\n"
    return script(f'tags = error_tags("Odd")\ndef relay0()!:\n    return tags.Odd\n{relays}{loop}', "starlark-go")


@WORKLOADS.add
def read_files(size: int) -> Job:
    job = script("[len(files.read(name) catch '') for name in args for _ in range(10)]", None)
    names = [f"f{index}.txt" for index in range(100 * size)]
    job.files |= dict.fromkeys(names, "a line of text\r\n" * 200)
    job.ours += " ".join(["--", *names])
    return job


@WORKLOADS.add
def live_heap(size: int) -> Job:
    return function(f"""
        nodes = []
        for i in range({40_000 * size}):
            node = {{"name": "node number %d" % i, "edges": [], "span": (i, i + 1)}}
            nodes.append(node)
            node["edges"].append(nodes[i // 2])
    """)


@WORKLOADS.add
def cycles_beside_a_live_heap(size: int) -> Job:
    return function(f"""
        live = [[str(k)] for k in range({30_000 * size})]
        for i in range({100_000 * size}):
            ring = [live]
            ring.append(ring)
    """)


def library(index: int) -> str:
    """What build files hold: a macro, and a call of it."""
    return f'''
def rule_{index}(name, sources = [], **attributes):
    """Describes a target."""
    outputs = [source.replace(".c", ".o") for source in sources if source.endswith(".c")]
    if not outputs:
        fail("%s has no sources" % name)
    return dict(attributes, name = name, outputs = outputs)

target_{index} = rule_{index}(
    name = "target_{index}",
    sources = ["main.c", "util_{index}.c", "util_{index}.h"],  # The header is left out.
    flags = {{"level": {index % 4}, "defines": ["NDEBUG", "INDEX={index}"]}},
    visibility = ["//visibility:public"],
)
'''


def loading(parents: list[list[int]]) -> Job:
    job = script("".join(f'load("m{index}.star", "target_{index}")\n' for index in reversed(range(len(parents)))))
    for index, others in enumerate(parents):
        loads = "".join(f'load("m{other}.star", "rule_{other}")\n' for other in others)
        job.files[f"m{index}.star"] = loads + library(index)
    job.peer = "starlark-go s.star"
    return job


@WORKLOADS.add
def modules(size: int) -> Job:
    return loading([sorted({index // 2, index // 3, 0} - {index}) for index in range(100 * size)])


@WORKLOADS.add
def chain_of_modules(size: int) -> Job:
    return loading([[index - 1] if index else [] for index in range(40 * size)])


def on_a_large_file(command: str, size: int) -> Job:
    return Job({"s.star": "".join(map(library, range(1000 * size)))}, f"staunch {command} s.star", statuses=(0, 1))


@WORKLOADS.add
def run_a_large_file(size: int) -> Job:
    return script(on_a_large_file("run", size).files["s.star"])


@WORKLOADS.add
def eval_a_large_file(size: int) -> Job:
    return on_a_large_file("eval", size)


@WORKLOADS.add
def check_a_large_file(size: int) -> Job:
    return on_a_large_file("check", size)


@WORKLOADS.add
def fmt_a_large_file(size: int) -> Job:
    return on_a_large_file("fmt --check", size)


@WORKLOADS.add
def eval_to_many_files(size: int) -> Job:
    text = f'out = {{"f%d.yaml" % k: {{"port": k, "script": "a\\nb\\n"}} for k in range({100 * size})}}\n'
    return Job({"s.star": text}, "staunch eval s.star --path out --out-dir out --yaml-blocks")


@WORKLOADS.add
def check_types_across_loads(size: int) -> Job:
    """Each file has a record and an annotated function, which use those of the file before it."""

    def typed(index: int) -> str:
        if index == 0:
            return "Row0 = record(name = str)\ndef make0(name: str) -> Row0:\n    return Row0(name = name)\n"
        return dedent(f"""
            load("m{index // 2}.star", "Row{index // 2}", "make{index // 2}")
            Row{index} = record(name = str, parent = Row{index // 2}, sizes = field(list[int], []))
            def make{index}(name: str, sizes: list[int] = []) -> Row{index}:
                parent = make{index // 2}(name + "/")
                return Row{index}(name = parent.name, parent = parent, sizes = [size + 1 for size in sizes])
        """)

    return Job({f"m{index}.star": typed(index) for index in range(200 * size)}, "staunch check .")


def on_build_files(command: str, size: int) -> Job:
    """A tree of Bazel's `BUILD` files, with a stub for its globals."""
    targets = "".join(f'library(\n    name = "t{k}",\n    srcs = glob(["t{k}/*.c"]),\n)\n' for k in range(20))
    files = {f"p{index}/BUILD": targets for index in range(100 * size)}
    files["staunch.toml"] = '[starlark]\nglobals = ["host.star"]\n'
    files["host.star"] = dedent("""
        def library(name: str, srcs: list[str] = []): pass
        def glob(patterns: list[str]) -> list[str]: pass
    """)
    return Job(files, f"staunch {command} .", statuses=(0, 1))


@WORKLOADS.add
def check_build_files(size: int) -> Job:
    return on_build_files("check", size)


@WORKLOADS.add
def fmt_build_files(size: int) -> Job:
    return on_build_files("fmt --check", size)


ASSERT = 'load("assert.star", "assert")\n'


@WORKLOADS.add
def test_many_functions(size: int) -> Job:
    tests = (f"def test_{index}():\n    assert.eq([{index}] * 2, [{index}, {index}])\n" for index in range(3000 * size))
    return Job({"s.star": ASSERT + "".join(tests)}, "staunch test s.star")


@WORKLOADS.add
def test_with_a_filter_and_a_report(size: int) -> Job:
    return Job(test_many_functions(size).files, "staunch test s.star --filter 1 --junit report.xml")


@WORKLOADS.add
def test_large_differences(size: int) -> Job:
    """Each failed assertion says where two large values differ."""
    values = f'def rows(last):\n    return [{{"id": k}} for k in range({20_000 * size})] + [last]\n'
    test = "def test_rows():\n    left, right = rows(1), rows(2)\n" + "    assert.eq(left, right)\n" * 10
    return Job({"s.star": ASSERT + values + test}, "staunch test s.star", statuses=(1,))


@WORKLOADS.add
def test_many_chunks(size: int) -> Job:
    chunks = (f'{ASSERT}assert.true({index + 1})\n{index} // 0 ### "division by zero"\n' for index in range(300 * size))
    return Job({"s.star": "---\n".join(chunks)}, "staunch test s.star")


def embedded(job: str, count: int) -> Job:
    return Job({}, f"examples/crossings {job} {count}")


@WORKLOADS.add
def calls_from_the_host(size: int) -> Job:
    return embedded("in", 200_000 * size)


@WORKLOADS.add
def calls_to_the_host(size: int) -> Job:
    return embedded("out", 200_000 * size)


@WORKLOADS.add
def fresh_threads(size: int) -> Job:
    return embedded("threads", 50_000 * size)


@WORKLOADS.add
def fresh_expressions(size: int) -> Job:
    return embedded("eval", 3000 * size)
