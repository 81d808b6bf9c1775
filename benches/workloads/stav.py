"""Stav, through the command and through the Rust API."""

from collections.abc import Callable

from . import Job, Workloads

WORKLOADS = Workloads()

SCHEMA = """\
type Probe = off | http(path: Str = "/healthz", every: Int where 1..=300 = 10)

struct Service {
  image:  Str where nonEmpty
  port:   Int where 1..=65535 = 80
  weight: Float = 1.0
  args:   List<Str> = []
  env:    Map<Str, Str> = {}
  probe:  Probe = off
}

struct Root { services: Map<Str, Service> = {} block service }
"""


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(f"{line(index)}\n" for index in range(count))


def command(main: str, arguments: str = "eval main.stav", others: dict[str, str] | None = None) -> Job:
    return Job({"main.stav": main, **(others or {})}, f"staunch {arguments}", f"stav {arguments}")


def value(expression: str, declarations: str = "") -> Job:
    """A program whose result is one `Int`."""
    return command(f"{declarations}\nstruct Root {{ n: Int = {expression} }}\n")


def summed(rounds: int, term: str, declarations: str = "") -> Job:
    """Adds `term` up for each `i` below `rounds`."""
    return value(f"fold(range(0, {rounds}), 0, fn(sum: Int, i: Int) = sum + {term})", declarations)


def service(index: int) -> str:
    return f"""\
service svc-{index} {{
  image = "registry.test/app:{index}"
  port  = {1024 + index % 50_000}
  args  = ["--shard={index % 64}", "--quiet"]
  probe http {{ every = {1 + index % 300} }}
}}"""


def generated(count: int) -> str:
    """Services that take little time to make, and have strings to escape."""
    return f"""{SCHEMA}
services = {{for i in range(0, {count}) -> "svc-#{{i}}" = {{
  image = "registry.test/app:#{{i}}", port = 1 + i % 50_000, weight = toFloat(i) / 7.0,
  args = ["--name=\\"é#{{i}}\\"", "plain", "two\\nlines"], env = {{ MODE = "live" }}, probe = http(every = 1 + i % 300),
}}}}
"""


# The builtins: first many calls on small values, then a few on large ones.


@WORKLOADS.add
def numbers(size: int) -> Job:
    term = "min(i, 7) + max(abs(5 - i), 3) % 5 + toInt(max(toFloat(i) * 0.5, 1.5)) + (parseInt(toStr(i)) ?? 0)"
    return summed(30_000 * size, term)


@WORKLOADS.add
def interpolated_floats(size: int) -> Job:
    return summed(40_000 * size, 'len("#{toFloat(i) / 7.0} #{i % 2 == 0}")')


SEARCHES = """(
  if contains(s, "needle") || startsWith(s, "x") || endsWith(s, "y") || !nonEmpty(s) { 0 } else { len(s) }
)"""
CHANGES = 'len(upper(trim(s))) + len(lower(s)) + len(replace(s, "el", "EL")) + len(indent(s, 2))'
PIECES = 'len(join(split(s, ", "), ";")) + len(lines(s))'
SMALL_TEXT = r'let s = " Hello, wide world,\nhello again "'


def large_text(size: int) -> str:
    return rf'let s = join([for i in range(0, {5000 * size}) -> " Hello, world #{{i}}"], "\n")'


@WORKLOADS.add
def small_strings(size: int) -> Job:
    return summed(10_000 * size, f"{SEARCHES} + {CHANGES} + {PIECES}", SMALL_TEXT)


@WORKLOADS.add
def large_strings(size: int) -> Job:
    return summed(10, f"{SEARCHES} + {CHANGES} + {PIECES}", large_text(size))


@WORKLOADS.add
def literal_pattern(size: int) -> Job:
    return summed(40_000 * size, r'(if matches("user-#{i}@example.test", r"[\w-]+@\w+(\.\w+)+") { 1 } else { 0 })')


@WORKLOADS.add
def computed_patterns(size: int) -> Job:
    return summed(300 * size, '(if matches("user-#{i}", "[a-z]+-(#{i}|x+)") { 1 } else { 0 })')


LISTS = """len(map(l, fn(x: Int) = x + i)) + len(filter(l, fn(x: Int) = x % 2 == 0))
  + (if any(l, fn(x: Int) = x < 0) || all(l, fn(x: Int) = x >= 0) && contains(l, -1) { 1 } else { 0 })
  + len(flatten([l, reverse(l)])) + (first(l) ?? 0) + (last(l) ?? 0) + (get(l, 2) ?? 0) + l[1]"""
ORDERS = "len(sort(l)) + len(unique(l)) + len(toList(toSet(l)))"
MAPS = """len(keys(m)) + len(values(m)) + len(mapValues(m, fn(k: Str, v: Int) = v + i))
  + len(filterMap(m, fn(k: Str, v: Int) = v % 2 == 0)) + len(union(m, other))"""


def scattered(count: int, element: str = "n") -> str:
    return f"let l = [for i in range(0, {count}) -> let n = i * 7919 % {count // 2 + 3} in {element}]"


def two_maps(count: int) -> str:
    return f"""let m = {{for i in range(0, {count}) -> "key-#{{i}}" = i}}
let other = {{for i in range(0, {count}) -> "key-#{{2 * i}}" = i}}"""


@WORKLOADS.add
def small_lists(size: int) -> Job:
    return summed(8000 * size, f"({LISTS})", scattered(5))


@WORKLOADS.add
def large_lists(size: int) -> Job:
    return summed(5, f"({LISTS})", scattered(10_000 * size))


@WORKLOADS.add
def small_sorts(size: int) -> Job:
    return summed(15_000 * size, ORDERS, scattered(5))


@WORKLOADS.add
def large_sorts_of_ints(size: int) -> Job:
    return summed(1, ORDERS, scattered(30_000 * size))


@WORKLOADS.add
def large_sorts_of_strings(size: int) -> Job:
    return summed(1, ORDERS, scattered(10_000 * size, '"name-#{n}"'))


@WORKLOADS.add
def small_maps(size: int) -> Job:
    return summed(8000 * size, f"({MAPS})", two_maps(4))


@WORKLOADS.add
def large_maps(size: int) -> Job:
    return summed(5, f"({MAPS})", two_maps(5000 * size))


@WORKLOADS.add
def look_ups(size: int) -> Job:
    found = "m[k] + (get(other, k) ?? 0) + (if hasKey(other, k) { 1 } else { 0 })"
    return summed(10_000 * size, f'(let k = "key-#{{i * 7919 % len(m)}}" in {found})', two_maps(2000 * size))


# Growing a value in a `fold`. The peer copies it in each round, and runs into its limits.


def grown(rounds: int, ty: str, start: str, step: str) -> Job:
    fold = f"fold(range(0, {rounds}), start, fn(so_far: {ty}, i: Int) = {step})"
    job = value(f"len({fold})", f"let start: {ty} = {start}")
    job.peer = None
    return job


@WORKLOADS.add
def grow_a_list(size: int) -> Job:
    return grown(100_000 * size, "List<Int>", "[]", "so_far ++ [i]")


@WORKLOADS.add
def grow_a_string(size: int) -> Job:
    return grown(100_000 * size, "Str", '""', '"#{so_far},#{i}"')


@WORKLOADS.add
def prepend_to_a_list(size: int) -> Job:
    return grown(100_000 * size, "List<Int>", "[]", "[i] ++ so_far")


@WORKLOADS.add
def prepend_to_a_string(size: int) -> Job:
    return grown(100_000 * size, "Str", '""', '"#{i},#{so_far}"')


@WORKLOADS.add
def grow_a_map(size: int) -> Job:
    return grown(20_000 * size, "Map<Str, Int>", "{}", 'union(so_far, { "key-#{i}" = i })')


@WORKLOADS.add
def count_in_a_map(size: int) -> Job:
    count = f'let k = "key-#{{i % {500 * size}}}" in union(so_far, {{ "#{{k}}" = (get(so_far, k) ?? 0) + 1 }})'
    return grown(20_000 * size, "Map<Str, Int>", "{}", count)


# The notations.


@WORKLOADS.add
def output_json(size: int) -> Job:
    return command(generated(2000 * size))


@WORKLOADS.add
def output_canonical_json(size: int) -> Job:
    return command(generated(2000 * size), "eval main.stav --canonical")


@WORKLOADS.add
def output_toml(size: int) -> Job:
    return command(generated(2000 * size), "eval main.stav -o toml")


@WORKLOADS.add
def output_yaml(size: int) -> Job:
    return command(generated(2000 * size), "eval main.stav -o yaml")


@WORKLOADS.add
def why(size: int) -> Job:
    return Job({"main.stav": SCHEMA + lines(1000 * size, service)}, "staunch eval main.stav --why services")


# Thousands of one thing.


def tree_of_services(count: int) -> dict[str, str]:
    return {f"teams/{index % 50}/{index}.stav": f"{service(index)}\n" for index in range(count)}


def including(parts: dict[str, str]) -> str:
    return SCHEMA + "\n" + "".join(f'include "./{path}"\n' for path in parts)


@WORKLOADS.add
def part_files(size: int) -> Job:
    parts = tree_of_services(400 * size)
    return command(including(parts), others=parts)


@WORKLOADS.add
def libraries(size: int) -> Job:
    count = 400 * size
    files = {f"{n}.stav": f"let base = {n}\nfn twice(x: Int) -> Int = 2 * x + base\n" for n in range(count)}
    imports = lines(count, lambda n: f'import "./{n}.stav" as l{n}')
    calls = lines(count, lambda n: f"l{n}.twice(1)")
    return command(f"{imports}struct Root {{ all: List<Int> = [{calls}] }}\n", others=files)


@WORKLOADS.add
def check_a_tree(size: int) -> Job:
    parts = tree_of_services(400 * size)
    return Job({"main.stav": including(parts), **parts}, "staunch check .", "stav check main.stav")


@WORKLOADS.add
def fmt_a_tree(size: int) -> Job:
    parts = tree_of_services(400 * size)
    return command(including(parts), "fmt --check .", parts)


@WORKLOADS.add
def fields(size: int) -> Job:
    count = 1000 * size
    declared = lines(count, lambda n: f"f{n}: Int where 0.. = {f'self.f{n - 1} + 1' if n % 4 else n}")
    return command(f"struct Root {{\n{declared}}}\n" + lines(count // 2, lambda n: f"f{2 * n} = {n}"))


@WORKLOADS.add
def declarations(size: int) -> Job:
    def group(n: int) -> str:
        return f"""struct S{n} {{ a: Int = {n}, t: T{n} = off }}
type T{n} = off | on(level: Int)
fn f{n}(s: S{n}) -> Int = match s.t {{ off => s.a, on(level) => level }}
let v{n} = f{n}(S{n} {{ t = on({n}) }})"""

    return value("v0", lines(500 * size, group))


@WORKLOADS.add
def variants(size: int) -> Job:
    count = 300 * size
    kinds, arms = " | ".join(f"v{n}" for n in range(count)), lines(count, lambda n: f"v{n} => {n}")
    declared = f"type Kind = {kinds}\nfn code(k: Kind) -> Int = match k {{\n{arms}}}"
    return summed(1000, f"code(Kind.v{count - 1})", declared)


@WORKLOADS.add
def contributions_to_one_list(size: int) -> Job:
    loop = f"for i in range(0, {20_000 * size}) {{ l = [i], s = [i] }}"
    return command(f"struct Root {{ l: List<Int>, s: Set<Int> }}\n{loop}\n")


def mistakes(main: str, arguments: str = "eval main.stav") -> Job:
    job = command(main, arguments)
    job.statuses = (1,)
    return job


@WORKLOADS.add
def syntax_errors(size: int) -> Job:
    return mistakes(SCHEMA + lines(500 * size, lambda n: f"service s{n} {{ port = = {n} }}"))


@WORKLOADS.add
def type_errors(size: int) -> Job:
    return mistakes(SCHEMA + lines(250 * size, lambda n: f'service s{n} {{ port = "{n}", imgae = "a" }}'))


@WORKLOADS.add
def type_errors_as_json(size: int) -> Job:
    job = type_errors(size)
    return mistakes(job.files["main.stav"], "eval main.stav --message-format json")


@WORKLOADS.add
def conflicts(size: int) -> Job:
    return mistakes(SCHEMA + lines(400 * size, lambda n: f"service s{n // 2} {{ port = {1 + n} }}"))


# The Rust API. The example has the system's allocator.


def hosted(main: str, task: str, count: int) -> Job:
    return Job({"main.stav": main}, f"examples/stav_host {task} {count}")


REQUESTED = f"""import "host/request" as request
{SCHEMA}
service web {{ image = "web:#{{request.number}}", args = request.tags, probe http {{ every = 5 }} }}
service db {{ image = "db", port = 5432, env.OWNER = "tenant-#{{request.number}}" }}
"""


@WORKLOADS.add
def host_compiles(size: int) -> Job:
    return hosted(REQUESTED, "compile", 300 * size)


@WORKLOADS.add
def host_evaluates(size: int) -> Job:
    return hosted(REQUESTED, "evaluate", 2000 * size)


@WORKLOADS.add
def host_deserializes(size: int) -> Job:
    return hosted(generated(1000 * size), "deserialize", 10)


@WORKLOADS.add
def host_asks_for_origins(size: int) -> Job:
    return hosted(generated(1000 * size), "origins", 1000 * size)
