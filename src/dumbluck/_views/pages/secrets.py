"""The choices of a game with secrets, in what the chooser sees: "card=2, Facing a bet: call 1 time in 3"."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from ..._answers.names import natural
from ..._answers.strategy.secrets import SecretAdvice, SecretChoice, SecretMistake
from ..._answers.strategy.sights import Sights
from ..._base.errors import cli_hint, plural
from ..._rules.fields import written
from ..._rules.game import Game
from ..._rules.policy import named, names_of
from ..._rules.sight import EVERYTHING
from .. import words
from ..page import Block, Text, table_of
from ..words import number

FEW_ROWS, MOST_ROWS = 60, 30  # all are listed if they are few, and otherwise so many
LARGEST_DENOMINATOR = 20  # of a share that is said as a fraction

Row = tuple[SecretChoice, str]  # a choice, and what it recalls if that matters


def choice_blocks(advice: SecretAdvice, everything: bool) -> Iterator[Block]:
    """Yield a table of best play, with a row for each thing that is seen: all, or those that matter most."""
    rows = list(_rows(advice, advice.decisions))
    heading, total, rivals = "The choices", len(rows), len(advice.seats.free) > 1
    if not everything and total > FEW_ROWS:
        # Where play mixes, the options are worth the same, so the gain says nothing of how much a choice matters.
        rows.sort(key=lambda row: -row[0].frequency * (1 if rivals else row[0].gain))
        del rows[MOST_ROWS:]
        heading = f"The {MOST_ROWS} {'commonest choices' if rivals else 'choices that matter most'}"
    order = {about: at for at, about in enumerate(dict.fromkeys(str(one.about) for one in advice.decisions))}
    rows.sort(key=lambda row: (row[0].seat or 0, order[str(row[0].about)], natural(_seen(advice, row[0]))))
    choices = [choice for choice, _ in rows]
    columns = _moments(advice, rows) | {
        "best play": list(map(mixture, choices)),
        "gain": [words.worth(advice, choice.gain, 3) * (not rivals) for choice in choices],
        "times a game": [number(choice.frequency, 3) for choice in choices],
    }
    yield Text(heading, "heading")
    yield table_of(columns, ("gain", "times a game"))
    notes = [] if rivals else [words.GAIN]
    if any(max(choice.weights) < 1 for choice in choices):
        notes.append(
            "Mix by a die or a coin, so that the rival cannot guess. Other mixes may be as good, but none can do "
            "better against the best reply."
        )
    if not all(choice.frequency for choice in choices):
        notes.append("A choice that comes up 0 times is for a rival who does not play its best.")
    if note := " ".join(notes) + cli_hint(f" --all lists all {total:,}.") * (len(rows) < total):
        yield Text(note.strip(), "note")


def opening_blocks(advice: SecretAdvice, choices: Sequence[SecretChoice]) -> Iterator[Block]:
    """Yield each option's worth in the first move, and how often it is taken."""
    lines = [(row, at) for row in _rows(advice, choices) for at in range(len(row[0].options))]
    columns = {
        name: [cell * (not at) for cell, (_, at) in zip(cells, lines, strict=True)]
        for name, cells in _moments(advice, [row for row, _ in lines]).items()
    }
    columns["option"] = [names_of(choice.options)[at] for (choice, _), at in lines]
    columns[advice.measure] = [words.worth(advice, choice.values[at], 6) for (choice, _), at in lines]
    columns["taken"] = [_share(choice.weights[at]) for (choice, _), at in lines]
    yield table_of(columns, [advice.measure])


def seen(game: Game, sights: Sights, one: SecretChoice | SecretMistake, seat: int | None) -> str:
    """Return what a chooser sees in words. For one who sees everything, that is the state and the rolls."""
    if one.sees is not EVERYTHING:
        return sights.words(one.sees, one.about, seat)
    rolled = f", after {' '.join(map(written, one.rolls))}" * bool(one.rolls)
    return f"everything: {words.state(game, one.state)}{rolled}"


def _seen(advice: SecretAdvice, choice: SecretChoice) -> str:
    return seen(advice.game, advice.sights, choice, choice.seat)


def mixture(choice: SecretChoice) -> str:
    """Return how a choice is made, as in "call 1 time in 3, or else fold"."""
    shares = [pair for pair in zip(choice.weights, names_of(choice.options), strict=True) if pair[0]]
    if len(shares) == 2:
        (share, rarer), (_, usual) = sorted(shares, key=lambda pair: round(pair[0], 9))
        return f"{_how_often(rarer, share)}, or else {usual}"
    return ", ".join(_how_often(name, share) for share, name in shares) if shares[1:] else shares[0][1]


def _how_often(name: str, share: float) -> str:
    """Return an option with its share. After a number that goes in brackets, or the two would run together."""
    return f"{name} ({_share(share)})" if name[-1:].isdigit() else f"{name} {_share(share)}"


def _share(share: float) -> str:
    simple = Fraction(share).limit_denominator(LARGEST_DENOMINATOR)
    if share in (0, 1):
        return "always" if share else "never"
    if abs(simple - share) < 1e-9 and 0 < simple < 1:
        return f"{plural(simple.numerator, 'time')} in {simple.denominator}"
    return words.percent(share)


def _rows(advice: SecretAdvice, choices: Sequence[SecretChoice]) -> Iterator[Row]:
    """Yield one row for the decisions that look alike now, unless their play differs by what the chooser recalls."""
    alike: dict[Hashable, list[SecretChoice]] = {}
    for one in choices:
        key = one.seat, str(one.about), tuple(names_of(one.options)), _seen(advice, one)
        alike.setdefault(key, []).append(one)
    for group in alike.values():
        if len(set(map(mixture, group))) > 1:
            yield from zip(group, _recalled(advice, group), strict=True)
            continue
        frequency = sum(one.frequency for one in group)
        gain = sum(one.gain * one.frequency for one in group) / (frequency or 1)
        yield replace(group[0], frequency=frequency, gain=gain), ""


def _recalled(advice: SecretAdvice, group: Sequence[SecretChoice]) -> list[str]:
    """Return what tells these decisions apart: the chooser's earlier options, with what it saw then if need be."""
    chosen = [" ".join(map(named, one.earlier)) for one in group]
    if len(set(chosen)) == len(chosen):
        return chosen
    return [
        "; ".join(
            f"{advice.sights.words(sees, one.about, one.seat)}: {named(option)}"
            for sees, option in zip(one.seen, one.earlier, strict=True)
        )
        for one in group
    ]


def _moments(advice: SecretAdvice, rows: Sequence[Row]) -> dict[str, list[str]]:
    """Return the columns that say what each chooser knows. The options are among them where nothing else differs."""
    sights = [(choice.seat, str(choice.about), _seen(advice, choice), recalled) for choice, recalled in rows]
    offered = [" ".join(names_of(choice.options)) for choice, _ in rows]
    matter = len(set(zip(sights, offered, strict=True))) > len(set(sights))
    return {
        "seat": [str(choice.seat or "") for choice, _ in rows],
        "sees": [sight[2] for sight in sights],
        "choice": [str(choice.about or "") for choice, _ in rows],
        "options": [text * matter for text in offered],
        "after": [recalled for _, recalled in rows],
    }
