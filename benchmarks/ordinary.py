"""Big games in ordinary Python, as they were first written. U is the whole run of `stats chutes-and-ladders`."""

import math
import sys
from itertools import pairwise

from bench import BIN, HERE, Row, best, check, once, unit_seconds

RULES = HERE / "rules" / "first_tries"
NAMES = "beggar birthday cant_stop dnd dominion ludo machi war warhammer yahtzee zombie"
GAMES = 100_000
MOST_UNITS = 20
PYTHON_SECONDS = 150  # a compiled rule is timed on the games that Python would play in so long
SHORTEST = 0.1  # seconds; a smaller difference between two runs is noise


def simulated(name, games, *flags, times=1, limit=0):
    words = [RULES / f"{name}.py", "--policy", "random", "-n", games, "--seed", 1, "--json", *flags]
    return best([BIN / "dumbluck", "simulate", *words], times, limit=limit)


def compiled_rate(name, games):
    """Games a second on one core, from a run of so many more than another; and that longer run's JSON."""
    # A difference of single runs is mostly noise, and the first may have to compile.
    few, many = (
        simulated(name, games // 10 + more, "--workers", 1, times=2, limit=60) for more in (0, games)
    )
    if math.isinf(few.seconds + many.seconds):
        return 0, None
    return games / max(many.seconds - few.seconds, SHORTEST), many.json


def first_try(bench, name, unit):
    bench.empty_cache()
    cold = simulated(name, GAMES, limit=1.25 * MOST_UNITS * unit).seconds
    measured = f"{cold:.1f} s; U {unit:.2f} s" if cold < math.inf else "stopped, well past the target"
    yield Row(f"{name}.py, 100,000 games, cold cache", measured, cold / unit, "U", ceiling=MOST_UNITS)
    python = once([sys.executable, HERE / "plain_loop.py", RULES / f"{name}.py"]).json
    engine, plain = python["engine"], python["plain"]
    fast = compiled_rate(name, round(PYTHON_SECONDS * engine))[0] if cold < math.inf else 0
    yield Row("Once compiled, one core", f"{fast:,.0f} games/s", fast / engine, "× the Python engine", 50)
    rates = f"{engine:,.0f} games/s; plain loop {plain:,.0f}"
    yield Row("The Python engine", rates, plain / engine, "× the plain loop's time", ceiling=2)


def ludo(bench):
    theirs, first_seat, rolls, captures = map(
        float, once([bench.built(HERE / "peers" / "ludo.c"), 3 * GAMES]).printed.split()
    )
    ours, found = compiled_rate("ludo", 2 * GAMES)
    if found:  # each tolerance is at least five standard errors of the difference
        check(found["outcomes"]["seat_1"], first_seat, 0.025)
        check(found["counters"]["rolls"]["mean"], rolls, 0.005)
        check(found["counters"]["captures"]["mean"], captures, 0.01)
    rates = f"{ours:,.0f} games/s; C {theirs:,.0f}"
    return Row("ludo.py, once compiled, one core", rates, ours / theirs, "× C", 0.5)


def more_games(bench):
    """The worst step as the games double, across the number at which the rule comes to be compiled."""

    def cold(games):
        bench.empty_cache()
        return simulated("dnd", games, "--workers", 1).seconds

    times = {games: min(cold(games), cold(games)) for games in (7500, 15_000, 30_000, 60_000)}
    worst = min(more / fewer for fewer, more in pairwise(times.values()))
    measured = "; ".join(f"{games:,} in {seconds:.1f} s" for games, seconds in times.items())
    # Once compiled, all take about as long as each other, so the floor leaves room for noise.
    return Row("dnd.py, twice the games, cold cache", measured, worst, "× the time, at least", 0.9)


def ordinary(bench):
    unit = unit_seconds()
    for name in NAMES.split():
        yield from first_try(bench, name, unit)
    yield ludo(bench)
    yield more_games(bench)
