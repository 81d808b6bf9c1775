"""Stav, through the command and through the Rust API."""

import json
from collections.abc import Callable
from dataclasses import replace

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


def without_peer(job: Job) -> Job:
    return replace(job, peer=None)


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
    return without_peer(value(f"len({fold})", f"let start: {ty} = {start}"))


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


# Whole projects: libraries with little data, layers of `Data`, and tables.


BASE_LIBRARY = """\
type Level = debug | info | warn
fn clamp(x: Int, low: Int, high: Int) -> Int = max(low, min(x, high))
"""


def library(n: int, group: int) -> str:
    """One group of the declarations of library `n`, which builds on the library `base`."""
    return f"""
## How a part of component {n} is started.
type Mode{group} = off | manual | every(seconds: Int where 1..=3600 = 60) | cron(spec: Str, zone: Str = "UTC")

struct Retry{group} {{
  attempts: Int where 0..=10 = {1 + n % 5}
  backoff:  Float = 1.5
  codes:    Set<Int> = [502, 503]
}}

struct Options{group} {{
  name:    Str where nonEmpty
  mode:    Mode{group} = manual
  level:   base.Level = info
  retry:   Retry{group} = {{}}
  timeout: Option<Int>
  labels:  Map<Str, Str> = {{}}
  ports:   List<Int where 1..=65535> = [{8000 + n}]
  title:   Str = "#{{self.name}} ({n}.{group})"
}}

fn period{group}(mode: Mode{group}) -> Int = match mode {{
  off | manual                   => 0
  every(seconds) if seconds < 10 => 10
  every(seconds)                 => seconds
  cron(spec, ..)                 => 60 * len(split(spec, " "))
}}

# The longest that all attempts can take together.
fn budget{group}(options: Options{group}, slack: Int = {group}) -> Int =
  let each  = (options.timeout ?? 30) + slack,
      waits = [for i in range(0, options.retry.attempts) if i > 0 -> i * period{group}(options.mode)]
  in base.clamp(fold(waits, each, fn(sum: Int, wait: Int) = sum + wait + each), 1, limit{group})

fn flags{group}(options: Options{group}) -> List<Str> =
  ["--name=#{{options.name}}", "--log=#{{options.level}}"]
    ++ [for key, text in options.labels -> "--label=#{{key}}:#{{lower(text)}}"]
    ++ (if len(options.ports) > 1 && options.mode != off {{ ["--shared"] }} else {{ [] }})

fn preset{group}(name: Str, is_busy: Bool = false) -> Options{group} = {{
  name   = name,
  mode   = if is_busy {{ every(seconds = 5) }} else {{ cron("0 * * * *") }},
  labels = {{ team = "team-{n % 17}", tier = "{group}" }},
}}

let limit{group} = {1000 + n} * 60
"""


@WORKLOADS.add
def typed_libraries(size: int) -> Job:
    count, groups = 60 * size, 8
    files = {"lib/base.stav": BASE_LIBRARY}
    for n in range(count):
        declared = "".join(library(n, group) for group in range(groups))
        files[f"lib/area-{n % 12}/component-{n}.stav"] = f'import "../base.stav" as base\n{declared}'
    imports = lines(count, lambda n: f'import "./lib/area-{n % 12}/component-{n}.stav" as c{n}')
    uses = lines(count, lambda n: f'budgets.c{n} = c{n}.budget{n % groups}(c{n}.preset{n % groups}("c{n}"))')
    return command(f"{imports}\nstruct Root {{ budgets: Map<Str, Int> }}\n\n{uses}", others=files)


def settings(app: int, layer: int) -> str:
    """What one layer says of an app. The layers share their keys down to the fourth level."""
    return f"""\
values.app-{app} = {{
  kind = "Deployment"
  metadata = {{
    labels = {{ app = "app-{app}", layer-{layer} = "on" }}, annotations = {{ "example.test/{layer}" = true }}
  }}
  spec = {{
    template = {{
      args = ["--layer={layer}", {app % 100}]
      env = {{ LAYER_{layer} = {{ value = "{app * layer}", secret = false }}, TZ = {{ value = "UTC" }} }}
      resources = {{ limits = {{ pool-{layer} = {0.25 * (1 + app % 8)} }}, requests = {{ cpu = {100 + app % 9} }} }}
    }}
    ports = [{{ name = "port-{layer}", number = {8000 + layer}, protocol = "TCP" }}]
  }}
}}
"""


@WORKLOADS.add
def layers_of_data(size: int) -> Job:
    apps = 400 * size
    parts = {
        f"layer-{layer}/{start}.stav": "".join(settings(app, layer) for app in range(start, start + 100))
        for layer in range(4)
        for start in range(0, apps, 100)
    }
    includes = "".join(f'include "./{path}"\n' for path in parts)
    return command(f"struct Root {{ values: Map<Str, Data> }}\n\n{includes}", others=parts)


@WORKLOADS.add
def computed_layers_of_data(size: int) -> Job:
    return command(f"""\
struct Root {{ values: Data }}

fn route(tenant: Int, layer: Str, i: Int) -> Data = {{
  "match" = {{ prefix = "/t#{{tenant}}/r#{{i}}", headers = {{ "x-#{{layer}}" = "on" }} }},
  retry = {{ attempts = 1 + i % 3, on = [layer] }},
  weights = {{ "#{{layer}}" = tenant % 100 }},
}}

for layer in ["base", "region", "stage", "team"] {{
  values = {{
    tenants = {{for t in range(0, {300 * size}) -> "tenant-#{{t}}" = {{
      id = t, owners = ["#{{layer}}@example.test"],
      routes = {{for i in range(0, 4) -> "route-#{{i}}" = route(t, layer, i)}},
    }}}},
  }}
}}
""")


HOSTS = """\
type Role = web | db | cache | batch

struct Host {
  name:   Str where nonEmpty
  ip:     Str
  role:   Role
  rack:   Int where 0..1000
  cores:  Int = 8
  load:   Float = 0.0
  spare:  Bool = false
  tags:   List<Str> = []
}
"""


def host(n: int) -> str:
    role = ("web", "db", "cache", "batch")[n % 4]
    address = f"10.{n >> 16}.{n >> 8 & 255}.{n & 255}"
    known = f'name = "host-{n}.example.test", ip = "{address}", role = {role}, rack = {n * 7 % 1000}'
    return f'  {{ {known}, load = {n % 97 / 100}, tags = ["os-{n % 5}", "zone-{n % 3}"] }},'


@WORKLOADS.add
def table_of_rows(size: int) -> Job:
    rows = f"hosts = [\n{lines(2800 * size, host)}]\n"
    return command(f"{HOSTS}\nstruct Root {{ hosts: List<Host> }}\n\n{rows}")


@WORKLOADS.add
def joined_tables(size: int) -> Job:
    count = 2000 * size
    rows = f'import "./types.stav" as types\n\nlet rows: List<types.Host> = [\n{lines(count, host)}]\n'
    owners = lines(count, lambda n: f'  "host-{n * 7919 % count}.example.test" = "team-{n % 40}"')
    prices = lines(1000, lambda n: f"  [{', '.join(str((n * 31 + k * 17) % 900) for k in range(10 * size))}],")
    main = """\
import "./hosts.stav" as hosts
import "./owners.stav" as owners
import "./prices.stav" as prices

struct Bill { owner: Str, ip: Str, cents: Int }
struct Root { bills: Map<Str, Bill>, total: Int = fold(values(self.bills), 0, fn(sum: Int, b: Bill) = sum + b.cents) }

bills = {for h in hosts.rows if h.role != batch -> "#{h.name}" = {
  owner = owners.by_host[h.name], ip = h.ip, cents = h.cores * prices.by_rack[h.rack][len(h.ip) % 10],
}}
"""
    files = {"types.stav": HOSTS, "hosts.stav": rows, "owners.stav": f"let by_host = {{\n{owners}}}\n"}
    return command(main, others={**files, "prices.stav": f"let by_rack = [\n{prices}]\n"})


@WORKLOADS.add
def computed_tables(size: int) -> Job:
    count = 4000 * size
    return command(f"""\
struct Row {{ name: Str, zone: Str, score: Int }}
struct Root {{ names: List<Str>, zones: Map<Str, Int>, best: Map<Str, Row>, total: Int }}

fn name(i: Int) -> Str = "customer-number-#{{i}}"

let rows = [for i in range(0, {count}) -> Row {{
  name = name(i * 7919 % {count}), zone = "zone-#{{i % 8}}", score = i * 31 % 1000,
}}]
let by_name = {{for r in rows -> "#{{r.name}}" = r}}
let zones = unique([for r in rows -> r.zone])

names = sort([for r in rows -> r.name])
zones = {{for zone in zones -> "#{{zone}}" = len(filter(rows, fn(r: Row) = r.zone == zone))}}
best  = filterMap(by_name, fn(key: Str, r: Row) = r.score >= 500)
total = fold(range(0, {2 * count}), 0, fn(sum: Int, i: Int) = sum + (get(by_name, name(i))?.score ?? 0))
""")


# What the peer lacks: printed forms, data files, encodings and JSON Schema.


def alone(main: str, arguments: str = "eval main.stav", others: dict[str, str] | None = None) -> Job:
    return Job({"main.stav": main, **(others or {})}, f"staunch {arguments}")


PODS = """\
alias Port = Int where 1..=65535
untagged type Target = number(value: Port) | named(value: Str)
struct Container { type: Str = "app", port: Port, target: Target, command?: List<Str>, script?: Str }
struct Pod { "$schema"?: Str, containers: Map<Str, Container> listed by name }
"""


def pods(count: int, key: str = "pod-#{i}") -> str:
    return rf"""{PODS}
let pods: Map<Str, Pod> = {{for i in range(0, {count}) -> "{key}" = {{ containers = {{
  app = {{ port = 1 + i % 50_000, target = named("http"), script = "cd /srv/#{{i}}\nexec ./run\n" }},
  proxy = {{ port = 9090, target = number(9090), command = ["proxy", "--id=#{{i}}"] }},
}} }}}}
"""


@WORKLOADS.add
def printed_forms(size: int) -> Job:
    return alone(pods(3000 * size) + "struct Root { all: Map<Str, Pod> = pods }")


@WORKLOADS.add
def output_yaml_stream(size: int) -> Job:
    main = pods(3000 * size) + "struct Root { all: List<Pod> = values(pods) }"
    return alone(main, "eval main.stav --path all -o yaml-stream --yaml-blocks")


@WORKLOADS.add
def output_text(size: int) -> Job:
    return alone(f"{large_text(4 * size)}\nstruct Root {{ all: Str = s }}", "eval main.stav --path all -o text")


@WORKLOADS.add
def out_dir(size: int) -> Job:
    main = pods(100 * size, "#{i % 10}/pod-#{i}.yaml") + "struct Root { all: Map<Str, Pod> = pods }"
    return alone(main, "eval main.stav --path all --out-dir out")


def pods_as_data(count: int, extension: str) -> str:
    def container(n: int) -> dict[str, object]:
        return {"name": "app", "port": 1 + n, "target": "http" if n % 2 else 80, "command": ["run", f"--id={n}"]}

    def fields(n: int, layout: str) -> str:
        return "".join(layout.format(key, json.dumps(item)) for key, item in container(n).items())

    if extension == "toml":
        return lines(count, lambda n: f"[[all.pod-{n}.containers]]\n" + fields(n, "{} = {}\n"))
    if extension == "yaml":
        return "all:\n" + lines(count, lambda n: f"  pod-{n}:\n    containers:\n    -" + fields(n, "\n      {}: {}"))
    return json.dumps({"all": {f"pod-{n}": {"containers": [container(n)]} for n in range(count)}}, indent=1)


def with_data(size: int, extension: str, statement: str = "", overlay: str = "") -> Job:
    main = f"{PODS}struct Pods {{ all: Map<Str, Pod> }}\nstruct Root {{ all: Map<Str, Pod> }}\n{statement}\n"
    return alone(main, f"eval main.stav {overlay}", {f"pods.{extension}": pods_as_data(1500 * size, extension)})


@WORKLOADS.add
def yaml_overlay(size: int) -> Job:
    return with_data(size, "yaml", overlay="pods.yaml")


@WORKLOADS.add
def included_toml(size: int) -> Job:
    return with_data(size, "toml", 'include "./pods.toml"')


@WORKLOADS.add
def decoded_json(size: int) -> Job:
    return with_data(size, "json", "let read: Pods = decode(./pods.json)\nall = read.all")


@WORKLOADS.add
def text_files(size: int) -> Job:
    files = {f"conf/{n}.conf": f"listen {n};\n" * 50 for n in range(200 * size)}
    texts = "".join(f"text(./{path})\n" for path in files)
    return alone(f"struct Root {{ all: List<Str> = [{texts}] }}\n", others=files)


@WORKLOADS.add
def encodings(size: int) -> Job:
    term = "len(base64(toJson(p))) + len(sha256(toYaml(p)))"
    return without_peer(summed(4000 * size, f'(let p = pods["pod-#{{i % 100}}"] in {term})', pods(100)))


@WORKLOADS.add
def slices_and_keys(size: int) -> Job:
    term = 'len(toMap(slice(sortBy(l, fn(x: Int) = i - x), 1, len(l)), fn(x: Int) = slice("key-#{x}", 2, 20)))'
    return without_peer(summed(10, term, f"let l = range(0, {3000 * size})"))


@WORKLOADS.add
def schema_export(size: int) -> Job:
    count = 150 * size
    declared = "".join(library(0, group) for group in range(count)).replace("base.", "")
    fields = lines(count, lambda n: f"options{n}: Options{n}")
    return alone(f"{BASE_LIBRARY}{declared}struct Root {{\n{fields}}}\n", "schema main.stav")


@WORKLOADS.add
def schema_import(size: int) -> Job:
    def definition(n: int) -> dict[str, object]:
        properties = {
            "name": {"type": "string", "pattern": "^[a-z]+$", "description": f"The name of thing {n}."},
            "port": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "string"}]},
            "mode": {"enum": ["on", "off"]},
            "parts": {"type": "array", "items": {"$ref": f"#/$defs/Thing{n // 2}"} if n else {}},
        }
        return {"type": "object", "properties": properties, "required": ["name"]}

    schema = {"$defs": {f"Thing{n}": definition(n) for n in range(300 * size)}}
    return Job({"schema.json": json.dumps(schema)}, "staunch schema --from schema.json")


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
