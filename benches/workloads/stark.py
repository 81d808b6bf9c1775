"""STARK, through the command, a script and the Rust API."""

from pathlib import Path

from . import Job, Workloads

WORKLOADS = Workloads()
TANK = (Path(__file__).parents[1] / "stark/tank.stark").read_text()

# What makes a model of `x` something to ask about.
QUESTIONS = """
penalty height = x
perturbation shove = [x <- x + 0.1]@0;
distance rise = < height;
"""


def command(model: str, arguments: str) -> Job:
    name, rest = arguments.split(maxsplit=1)
    return Job({"m.stark": model}, f"staunch {name} m.stark {rest} -o csv", statuses=(0, 4, 5))


def stepping(model: str, samples: int, steps: int) -> Job:
    """Almost all of its time goes into steps: it measures once, after the last."""
    flags = f"--applied-at {steps} --at {steps} --samples {samples} --scale 1 --bootstrap 0"
    job = command(model + QUESTIONS, f"distance rise --perturbation shove {flags}")
    job.files["m.script"] = (
        f'load "m.stark"\nset size = {samples}\nset scale = 1\ncompute rise after shove at {steps} at {steps}\n'
    )
    job.peer, job.agrees = "stark-java ./m.script", False
    return job


def environment(update: str, more: str = "") -> str:
    """The Java tool needs a component."""
    return f"""{more}
variables {{ real x range [-100, 100] = 1.0; }}
component Idle {{ variables {{ }} controller {{ state S {{ step S; }} }} init S }}
environment {{ x' = {update}; }}
"""


@WORKLOADS.add
def one_trajectory_csv(size: int) -> Job:
    return command(TANK, f"simulate --steps {100_000 * size}")


@WORKLOADS.add
def one_trajectory_unseen(size: int) -> Job:
    steps = 100_000 * size
    flags = f"--applied-at {steps} --at {steps} --samples 1 --scale 1"
    return command(TANK, f"distance mean_penalty --perturbation to_zero {flags}")


@WORKLOADS.add
def ensemble_csv(size: int) -> Job:
    return command(TANK, f"simulate --steps 100 --samples {2000 * size}")


@WORKLOADS.add
def ensemble_table(size: int) -> Job:
    return Job({"m.stark": TANK}, f"staunch simulate m.stark --steps 100 --samples {1000 * size}")


@WORKLOADS.add
def ensemble_summary(size: int) -> Job:
    return command(TANK, f"simulate --steps 100 --samples {10_000 * size} --summary")


@WORKLOADS.add
def tank_with_heater(size: int) -> Job:
    model = TANK.replace("level / CAPACITY", "level / CAPACITY + 0 * (temp + alarms)")
    flags = f"--applied-at 200 --at 200 --samples {20_000 * size} --scale 1 --bootstrap 0"
    return command(model, f"distance mean_penalty --perturbation to_zero {flags}")


def scattered(states: int, samples: int) -> Job:
    state = """state S{0} {{
        if (R < 0.5) {{ x' = x * 0.9 + {0}.0 / 100.0; step S{1}; }} else {{ x' = x * 0.8 - R; step S{2}; }}
    }}"""
    code = "\n".join(state.format(index, (2 * index + 1) % states, (7 * index + 3) % states) for index in range(states))
    model = f"""variables {{ real x range [-100, 100] = 0.0; }}
component C {{ variables {{ }} controller {{ {code} }} init S0 }}
environment {{ x' = x * 0.99; }}"""
    return stepping(model, samples, 200)


@WORKLOADS.add
def scattered_over_23_states(size: int) -> Job:
    return scattered(23, 3000 * size)


@WORKLOADS.add
def scattered_over_211_states(size: int) -> Job:
    return scattered(211, 3000 * size)


@WORKLOADS.add
def more_states(size: int) -> Job:
    return scattered(300 * size + 1, 2000)


def ring(count: int, samples: int) -> Job:
    names = ["x", *(f"v{index}" for index in range(1, count))]
    variables = " ".join(f"real {name} range [-100, 100] = 0.0;" for name in names)
    updates = "\n".join(
        f"{name}' = ({name} * 0.5) + (({names[index - 1]} + {names[(index + 1) % count]}) * 0.24) + R[0, 0.1];"
        for index, name in enumerate(names)
    )
    idle = "component Idle { variables { } controller { state S { step S; } } init S }"
    return stepping(f"variables {{ {variables} }}\n{idle}\nenvironment {{ {updates} }}", samples, 100)


@WORKLOADS.add
def ring_of_500_variables(size: int) -> Job:
    return ring(500, 300 * size)


@WORKLOADS.add
def more_variables(size: int) -> Job:
    return ring(500 * size, 256)


@WORKLOADS.add
def exp_log_pow(size: int) -> Job:
    return stepping(
        environment("exp(0.0 - abs(x)) + log(1.0 + abs(x)) * 0.5 + pow(abs(x) + R, 0.3)"), 10_000 * size, 200
    )


@WORKLOADS.add
def gaussians(size: int) -> Job:
    return stepping(environment("x * 0.9 + N[0, 1] + N[0, 2] + N[1, 0.5]"), 10_000 * size, 200)


@WORKLOADS.add
def angles(size: int) -> Job:
    return stepping(
        environment("atan2(sin(x) + R, cos(x)) + tan(x * 0.1) + atan(x) + hypot(x, 1.0) * 0.1"), 2000 * size, 200
    )


@WORKLOADS.add
def real_remainder(size: int) -> Job:
    return stepping(environment("(x + R[0, 50]) % 6.283"), 10_000 * size, 200)


@WORKLOADS.add
def wide_choice(size: int) -> Job:
    return stepping(
        environment(f"x * 0.5 + U[{', '.join(f'{index}.5' for index in range(100))}] * 0.1"), 5000 * size, 200
    )


@WORKLOADS.add
def tables(size: int) -> Job:
    table = f"const T = [{', '.join(f'{index % 17}.5' for index in range(10_000))}];"
    job = stepping(environment("x * 0.5 + T[time % 24] - T[floor(R[0, 10000])]", table), 10_000 * size, 200)
    job.peer = None
    return job


def nested(formula: str, flags: str) -> Job:
    return command(environment("x * 0.9 + R[-1, 1]") + QUESTIONS + formula, f"verify f {flags}")


@WORKLOADS.add
def nested_always(size: int) -> Job:
    formula = rf"""distance d = \G[0, 100] \F[0, 100] rise;
formula f = \G[0, {20 * size}] \G[0, {10 * size}] \D[d, shove] <= 9;"""
    return nested(formula, "--samples 1000")


@WORKLOADS.add
def nested_until(size: int) -> Job:
    formula = rf"""distance d = rise \U[0, 20] (\G[0, 10] rise);
formula safe = \D[d, shove] <= 9; formula far = \D[d, shove] > 9;
formula f = \G[0, {50 * size}] !(safe \U[0, {50 * size}] (safe \U[0, {50 * size}] far));"""
    return nested(formula, "--samples 1000")


@WORKLOADS.add
def long_windows(size: int) -> Job:
    formula = rf"distance d = \G[0, {5000 * size}] (rise \U[0, {5000 * size}] rise); formula f = \D[d, shove] <= 9;"
    return nested(formula, "--samples 10 --scale 2")


@WORKLOADS.add
def one_large_atom(size: int) -> Job:
    return nested(r"formula f = \D[rise, shove] <= 9;", f"--samples {200_000 * size}")


THRESHOLD = TANK.replace("<= 0.45", "<= LIMIT").replace("param LAST", "param LIMIT = 0.45;\nparam LAST")


@WORKLOADS.add
def single_verdict(size: int) -> Job:
    return command(THRESHOLD, f"verify --samples {1000 * size}")


@WORKLOADS.add
def default_verdict_from_many_starts(size: int) -> Job:
    formula = rf"formula always = \G[0, {30 * size}] \D[worst_overfill, low_reading] <= 0.45;"
    return command(TANK + formula, "verify always --set LAST=99")


@WORKLOADS.add
def sweep_of_100_thresholds(size: int) -> Job:
    return command(THRESHOLD, f"verify --samples {1000 * size} --sweep LIMIT=0.01..=1:0.01")


@WORKLOADS.add
def search_that_never_decides(size: int) -> Job:
    """Its pairs move both ways, so every round sorts them, and fits a function."""
    model = r"""variables { real x = 0; bool spare = false; }
environment { if (spare) x' = N[0, 1]; else x' = N[0, 1]; }
penalty level = x;
perturbation switch = [spare <- true]@0;
distance worst = \G[1, 20] <> level;
formula f = \D[worst, switch] <= 0.00001;"""
    return command(model, f"verify --max-samples {100_000 * size}")


@WORKLOADS.add
def margin_of_a_threshold(size: int) -> Job:
    return command(THRESHOLD, f"margin tolerates_bias --param LIMIT=0..=1 --max-samples {5000 * size}")


@WORKLOADS.add
def sweep_of_a_late_perturbation(size: int) -> Job:
    flags = f"--applied-at 5000 --at 5010 --sweep BIAS=1..={10 * size}"
    return command(TANK, f"distance overfill --perturbation low_reading {flags}")


@WORKLOADS.add
def sweep_of_tiny_runs(size: int) -> Job:
    return command(TANK, f"verify --samples 8 --scale 2 --set LAST=10 --sweep INLET=1..={500 * size}")


@WORKLOADS.add
def report(size: int) -> Job:
    return command(THRESHOLD, f"verify --samples 1000 --sweep LIMIT=0..={size}:0.001 --report r.html --plot p.svg")


@WORKLOADS.add
def check_a_long_model(size: int) -> Job:
    functions = "\n".join(
        f"const C{n} = {n}.5;\nfunction f{n}(real a) {{ return a * C{n} + 1.0; }}" for n in range(10_000 * size)
    )
    return Job({"m.stark": functions}, "staunch check m.stark")


def script(body: str) -> Job:
    text = f'def main()!:\n    model = try stark.open("m.stark")\n    {body}\n\ntry main()\n'
    return Job({"m.stark": TANK, "s.star": text}, "staunch run s.star")


@WORKLOADS.add
def script_rows(size: int) -> Job:
    return script(f"print(len(csv.encode(try model.simulate(100, samples = {300 * size}))))")


@WORKLOADS.add
def script_tiny_calls(size: int) -> Job:
    call = 'try model.verify(samples = 8, scale = 2, params = {"LAST": 10, "INLET": n})'
    return script(f"print(len([{call} for n in range({500 * size})]))")


@WORKLOADS.add
def host_follows_a_trajectory(size: int) -> Job:
    return Job({}, f"examples/stark_host follow {300_000 * size}")


@WORKLOADS.add
def host_asks_small_questions(size: int) -> Job:
    return Job({}, f"examples/stark_host ask {500 * size}")
