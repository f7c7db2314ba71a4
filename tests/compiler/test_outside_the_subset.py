"""What the compiler does not take is named, and what goes wrong while running is never passed over."""

import itertools
import math
import runpy
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import dumbluck as dl
from dumbluck._jit import NotCompilable, WrongGuess, with_retries
from dumbluck._rules.referee import RuleError
from dumbluck._simulate.compiled import CompiledEngine

D2, RARE = dl.Die(2), dl.Die({0: 9999, 1: 1})
NOTES, TICKETS, BYTES = [], itertools.count(), np.array([100, 120], np.int8)


class Lopsided(NamedTuple):
    size: int

    def __eq__(self, other):
        return True

    def __hash__(self):
        return 0


def prints(state, move):
    print(end="")
    return 1


def decides(state, move):
    return move.choose([1, 2])


def tries(state, move):
    try:
        return 1 // (state + 1)
    finally:
        move.count("tries")


def takes_notes(state, move):
    NOTES.append(state)
    return move.end()


def draws_tickets(state, move):
    return next(TICKETS) * 0


def recurs(state, move):
    def down(n):
        yield from down(n - 1) if n else ()

    return sum(down(move.roll(dl.Die(9))))


def reuses_a_generator(state, move):
    faces = (move.roll(D2) for _ in range(2))
    return sum(faces) + sum(faces)


def loops_over_a_set(state, move):
    return next(face for face in set(move.roll_pool(D2, 2)))


def keys_by_flag_or_number(state, move):
    move.count("x", key=move.roll(D2) > 1 or state)
    return 1


def has_its_own_equality(state, move):
    return int(Lopsided(state) == Lopsided(move.roll(D2)))


def remakes_a_function(state, move):
    step = abs
    while step(state) != move.roll(dl.Die([0])):
        step = lambda n: n - state  # noqa: E731
    return 1


@pytest.mark.parametrize(
    ("rule", "line", "construct"),
    [
        (prints, "print(", "a call to print"),
        (lambda state, move: move.choose([1, 2]) > 1, "move.choose", "sometimes a bool"),
        (tries, "try:", "`finally`"),
        (takes_notes, "NOTES.append", "changing a list"),
        (draws_tickets, "next(TICKETS)", "an iterator from outside the rule"),
        (recurs, "down(n - 1)", "a recursive generator"),
        (reuses_a_generator, "sum(faces) + sum(faces)", "more than once"),
        (loops_over_a_set, "in set(", "a loop over a set"),
        (keys_by_flag_or_number, "key=", "a key that"),
        (has_its_own_equality, "Lopsided(state)", "a call to Lopsided"),
        (remakes_a_function, "while step(", "one turn of a loop makes for the next"),
        (lambda state, move: int(math.erf(state / 2)), "math.erf", "erf() of values that vary"),
    ],
)
def test_the_line_and_the_construct_are_named(rule, line, construct, refusal):
    reason = refusal(rule)
    assert reason.startswith("test_outside_the_subset.py, line ")
    assert line in reason and construct in reason.partition("`): ")[2]


@pytest.mark.parametrize(
    ("rule", "start"),
    [
        (lambda n, move: (n + 2**62) % 7 + 2**62, 0),
        (lambda n, move: n - 2**62, 0),
        (lambda n, move: n * 1000, 1),
        (lambda n, move: (n << 20) % 999 + (1 << n) % 2 + n, 40),
        (lambda n, move: n // -1 % 7, -(2**63)),
        (lambda n, move: abs(n) % 7, -(2**63)),
        (lambda n, move: 3**n % 5 + n + 1, 30),
    ],
)
@pytest.mark.slow
def test_numbers_beyond_64_bits_are_left_to_python(rule, start, refusal):
    assert "too large for 64 bits" in refusal(rule, start)


@pytest.mark.filterwarnings("ignore:overflow")
def test_small_numpy_integers_that_wrap_round_are_left_to_python(refusal):
    assert "int8" in refusal(lambda n, move: int(BYTES[move.roll(D2) - 1] + 20))


def test_decisions_are_not_played_without_a_policy():
    with pytest.raises(NotCompilable, match=r"move.choose\(\[1, 2\]\).* decisions"):
        CompiledEngine(dl.Game(decides, start=0))


def test_a_file_that_changed_after_loading_is_not_compiled(tmp_path):
    path = tmp_path / "mine.py"
    source = "import dumbluck as dl\ngame = dl.Game(lambda n, move: n - 1 or move.end(), start=9)\n"
    path.write_text(source)
    game = runpy.run_path(str(path))["game"]
    path.write_text(source.replace("n - 1", "n - 3"))
    with pytest.raises(NotCompilable, match="has changed since it was loaded"):
        CompiledEngine(game)


def play_with(slip):
    """Play a game whose slip no short trial would meet."""

    def rule(state, move):
        if rare := move.roll(RARE):
            return slip(rare, move)
        return move.end()

    return CompiledEngine(dl.Game(rule, start=(0, 0))).rows(np.random.SeedSequence(0), 200_000, ())


def ends_but_goes_on(one, move):
    move.end()
    return one, one


def reads_too_early(one, move):
    if not one:
        pair = 0, 0
    return pair


def complains(one, move):
    raise ValueError("No such square")


@pytest.mark.parametrize(
    ("slip", "problem"),
    [
        (lambda one, move: ((1, 2)[one + 1], 0), "IndexError"),
        (lambda one, move: ((one, 2)[-2 - one], 0), "IndexError"),
        (lambda one, move: ({0: 1}[one], 0), "KeyError"),
        (lambda one, move: (1 % (one - 1), 0), "ZeroDivisionError"),
        (lambda one, move: move.count("debt", -one << 60) or (0, 0), "at most"),
        (lambda one, move: move.roll_pool(D2, -one), "0 or more, not -1"),
        (lambda one, move: move.end() or move.end(), "called twice"),
        (lambda one, move: None, "returned nothing"),
        (ends_but_goes_on, "called move.end"),
        (reads_too_early, "UnboundLocalError"),
        (complains, "No such square"),
    ],
)
def test_a_rare_mistake_gives_the_usual_error(slip, problem):
    with pytest.raises(
        RuleError, match=rf"subset.py, line \d+ .*{problem}.* In state \(0, 0\), after rolling 1"
    ):
        play_with(slip)


def test_a_state_that_rarely_changes_length_is_compiled_again():
    job = partial(play_with, lambda one, move: (1, 2, 3)[: 2 + one])
    with pytest.raises(WrongGuess, match="changes the length"):
        job()
    assert len(with_retries(job).ending) == 200_000


def test_a_move_that_never_ends_comes_back():
    def spins(one, move):
        while one:
            pass

    with pytest.raises(NotCompilable, match="loops 1,000,000 times"):
        play_with(spins)


def test_every_obstacle_is_listed_with_its_line_and_a_remedy():
    def rule(state, move):
        faces = set(move.roll_pool(D2, 3))
        for face in faces:
            NOTES.append(face)
            NOTES.clear()
        ratio = (state / 2).as_integer_ratio()
        if ratio[0] > 1:
            print(end="")
        return move.end()

    with pytest.raises(NotCompilable) as caught:
        CompiledEngine(dl.Game(rule, start=0))
    lines = str(caught.value).split("\n")
    assert [line.split("`")[1] for line in lines] == [
        "for face in faces:",
        "NOTES.clear()",
        "ratio = (state / 2).as_integer_ratio()",
        'print(end="")',
    ]
    assert lines[0].endswith("Loop over sorted(...) of it.") and lines[1].endswith("keep it in the state.")
