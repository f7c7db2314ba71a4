"""Reading dice as people type them, or paste them from a chat, a rulebook or AnyDice. They are parsed, never run.

Spellings with one meaning are rewritten as plain notation. For any other the error suggests spellings, each of
which has been parsed first, so that it is sure to work.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice

from ..._base.errors import GameError, brief
from ..._base.output import pointing_at
from .formula import LEFT, TooLarge
from .parser import OF_PLAY, Meanings, ParseError, Parser, Reading

LONGEST = 1000
MOST_SUGGESTED = 4
MOST_TRIES = 40

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNT = rf"(?:\d+|{'|'.join(_NUMBERS)})\b"
_END = r"(?:high(?:est|er)?|best|top|low(?:est|er)?|worst|bottom)\b"
_ONE_D20 = r"^\s*1?d20\b((?:[-+\d\s]|d[468]\b|d1[02]\b)*?),?\s*(?:with\s+|at\s+)?"
_PLAIN = r"([-+*!<=>%\ddx]|k[hl]?|(?<=d)[hlf]|r[or]|cs)*"
_DICE = r"(?i)(?<![a-z])d\s?(\d|%|\{|\(|f(?![a-z]{3}))|\d\s*d(ice|ie)?(?![a-ce-z]{2})"
_DICE += rf"|\dxd\d|\b{_COUNT}.*\bdi(c?e)\b"
_DICE += r"|^\s*\d+[wtkдк]\d+(?![a-z])|^\s*w\d+\b"  # as in other languages, and roll and keep
_FILE = r"(?i)\.[a-z]\w*$|^[^(]*[a-z][/\\].*[a-z]{3}|^[\w.~:-]*(?<![\d%])[/\\]"


def _figure(count: str | None) -> str:
    return str(_NUMBERS.index(count) + 1) if count in _NUMBERS else count or ""


def _keeping(found: re.Match[str]) -> str:
    verb = "d" if found["verb"] in ("drop", "discard") else "k"
    return f"{verb}{'h' if found['end'][:2] in ('hi', 'be', 'to') else 'l'}{_figure(found['before'] or found['after'])}"


def _best_of(found: re.Match[str]) -> str:
    return found["dice"] + _keeping(found)


def _rerolling(found: re.Match[str]) -> str:
    face = "1" if found[1] == "ones" else found[1]
    if found[2] and face != "1":
        return found[0]
    return f" {'ro' if found[3] else 'r'}{'<=2' if found[2] else face}"


def _label(found: re.Match[str]) -> str:
    return found[0] if re.search(OF_PLAY, found[0]) else ""


_Rewrite = str | Callable[[re.Match[str]], str]
# Each is padded to the length of what it replaces, so that an error can point at what was typed.
_REWRITES: list[tuple[str, _Rewrite]] = [
    (r"^\s*(/(gm|gm?|b|s|p|public|blind|self|private)?r(oll)?\b|[!.]r(oll)?\b|roll\b|output\b)", ""),
    (r"""^\s*["'`“]+(?!.*\bnamed\b)(.*?)["'`”]+\s*$""", lambda found: found[1].rjust(found.end(1))),
    (r"(?<!\.)\.\s*$", ""),
    (r'\bnamed\s+"[^"]*"\s*$', ""),
    (r"(?<=d)\[([-\d,.\s]*)\]", r"{\1}"),
    (r"\[\s*(h|l)(?:ighest|owest)\s+(\d+)\s+of\s+(\d+d\d+)\s*\]", r"(\3k\1\2)"),
    (r"\[\s*highest\s+of\b([^][]*)\band\b([^][]*)\]", r"max(\1,\2)"),
    (r"\[\s*lowest\s+of\b([^][]*)\band\b([^][]*)\]", r"min(\1,\2)"),
    (
        rf"^\s*(?P<verb>)(?:the\s+)?(?P<end>{_END})\s*(?P<before>{_COUNT})?(?P<after>)\s*of\s+(?P<dice>\d+d\d+)",
        _best_of,
    ),
    (r"(?<=[\d%!)}\]fhkl])(\s*\[(?=[^][]*[^\W\d])[^][]*\])+|(?<=\s)#.*", _label),
    (r"^\s*\[\[(?:\s*/r(?:oll)?\b)?([^][]*)\]\]\s*$", lambda found: found[1].rjust(found.end(1))),
    (r"\[\[", "("),
    (r"\]\]", ")"),
    (
        r",?\s*(?<![a-z])re-?roll(?:ing)?\s+(?:any\s+|all\s+)?(ones|\d+)(?:['’]?s)?\b"
        r"(?:(?<=[1s])\s+(?:and|or)\s+(twos|2)(?:['’]?s)?\b)?(\s+once\b)?",
        _rerolling,
    ),
    (r",?\s*\bexplod(?:e|es|ing)\s+on\s+(\d+)\+(?!\s*[\dd(])", r"!>=\1"),
    (r",?\s*\bexplod(?:e|es|ing)(?:\s+(?:on\s+)?(\d+)s?)?\b", r"!\1"),
    (
        rf"(?:,|(\())?\s*(?:and\s+)?(?<![a-z])(?P<verb>drop|discard|keep|take|pick|choose)(?:p?ing)?\s*(?:the\s+)?(?P<before>{_COUNT})?\s*"
        rf"(?P<end>{_END})(?:\s*(?P<after>{_COUNT})(?!\s*d\s*\d))?(?:\s+(?:die|dice|rolls?|results?)\b)?(?(1)\s*\))",
        _keeping,
    ),
    (r"[-−–]\s*([lh])(?![a-z\d])", r"d\1"),
    (rf"{_ONE_D20}adv(?:antage)?\b", r"2d20kh\1"),
    (rf"{_ONE_D20}dis(?:adv(?:antage)?)?\b", r"2d20kl\1"),
    (r"(?<=[*x×])\s*\d{1,3}(,000)+\b", lambda found: found[0].replace(",", "")),
    (r"\bplus\b", "+"),
    (r"\bminus\b", "-"),
]


def plain(text: str) -> str:
    """Return the dice in lower case and plain notation, with each part in the place where it was typed."""
    text = "".join(letter.lower()[0] for letter in text)
    if re.fullmatch(_PLAIN, text):  # most dice are, and compiling the other patterns takes milliseconds
        return text
    for pattern, new in _REWRITES:
        text = re.sub(pattern, partial(_padded, new), text)
    return text


def _padded(new: _Rewrite, found: re.Match[str]) -> str:
    return (found.expand(new) if isinstance(new, str) else new(found)).ljust(len(found[0]))


def looks_like_dice(text: str) -> bool:
    """Return whether a name is more like dice than like a file, so that a mistake in it is a mistake in dice."""
    bare = re.sub(r"^\s*/[a-z]+\s", "", text)  # a chat's command is no folder
    return bool(re.search(_DICE, bare)) and not re.search(_FILE, bare)


# Spellings from other tools and from rulebooks, which are too loose to take on trust: pattern, meaning, replacement.
_GUESSES = [
    (r"(^|[-+*(])\s*(\d+)\s*(?:d|dice|die)\s*(?=$|[-+*)])", "throw dice with 6 sides", r"\1\2d6"),
    (r"d00\b", "throw 1 to 100", "d%"),
    (r"^(\s*\d*)[wtд](?!666?\b)([1-9]\d*)", r"throw dice with \2 sides", r"\1d\2"),
    (r"^(\s*\d+)k([1-9]\d*)", "roll and keep d10s that explode", r"\1d10!!kh\2"),
    (r"^(\s*\d+)[kк](?!666?\b)([1-9]\d*)", r"throw dice with \2 sides", r"\1d\2"),
    (r"(?:1/2|½)\s*(d\d+)", r"halve a \1 and round up", r"ceil(\1/2)"),
    (r"(?<=\d)\s*[hb](?![a-z])", "keep the highest", "kh"),
    (r"(?<=\d)\s*[lw](?![a-z])", "keep the lowest", "kl"),
    (r"\b(?:keep|best)\s+(\d+)\s*(?=$|[-+)])", "keep the highest", r"kh\1"),
    (r"\bdrop\s+(\d+)\s*(?=$|[-+)])", "drop the lowest", r"dl\1"),
    (r"(?:-|\bless\b)\s*(?:the\s+)?(\d*)\s*l(?:owest(?:\s+die)?)?\b", "drop the lowest", r"dl\1"),
    (r"(?<=\d)\s*i?e(\d+)\b", r"explode on \1", r"x=\1"),
    (r"(?<=\d)\s*t(\d+)\b", r"count the dice that show \1 or more", r"cs>=\1"),
    (r"\bac(?:es?|ing)\b", "add each new throw to its own die", "!!"),
    (r"(?<=\d)mi(\d+)", r"take each die for at least \1", r"min\1"),
    (r"(?<=\d)ma(\d+)", r"take each die for at most \1", r"max\1"),
    (r"(?<=\d)s[ad]?\b", "leave out the sorting, which changes no total", ""),
    (
        r"\s+(?:(?:hit(?:s|ting)?|succeed(?:s|ing)?|success(?:es)?)\s+)?(?:on\s+)?(\d+)\+\s*$",
        r"count the dice that show \1 or more",
        r"cs>=\1",
    ),
    (r"^(.*?)[\s,(]+min(?:imum)?\s+(?:of\s+)?(\d+)\)?\s*$", r"make the total at least \2", r"max(\1,\2)"),
    (r"^(.*?)[\s,(]+round(?:ed|ing)?\s+down\)?\s*$", "round the total down", r"floor(\1)"),
    (r"^(.*?)[\s,(]+round(?:ed|ing)?\s+up\)?\s*$", "round the total up", r"ceil(\1)"),
    (r"^\s*\d+\s+\(([^()]*)\)", "leave out the average that comes first", r"\1"),
    (r"(?<=[\d)]) ?\((?=.*\d)", "multiply", "*("),
]


def _meanings(error: ParseError, text: str) -> Meanings:
    """Return what a faulty text may mean: by any of the `_GUESSES` that covers the fault, or else by the parser."""
    guessed = {
        found.expand(meaning): text[: found.start()] + found.expand(new) + text[found.end() :]
        for pattern, meaning, new in _GUESSES
        for found in re.finditer(pattern, text)
        if found.start() <= error.place <= found.end()
    }
    return guessed or error.meanings


def _suggestions(meanings: Meanings) -> Iterator[str]:
    """Yield a sentence for each meaning that can be spelled, or else the next fault that stands in the way.

    To mend one fault may uncover another, so this is a depth-first search. A fault that recurs keeps its meaning.
    """
    waiting = [([meaning], text) for meaning, text in reversed(meanings.items())]
    seen, obstacles = set(), []
    for _ in range(MOST_TRIES):
        if not waiting:
            break
        path, text = waiting.pop()
        try:
            reading = _parsed(text)
            reading.formula.budgeted(LEFT)
        except ParseError as error:
            further = _meanings(error, text)
            if not further and not error.problem.startswith("Expected"):
                obstacles.append(error.problem)
            again = [(path, further[meaning]) for meaning in further if meaning in path]
            waiting += reversed(again or [([*path, meaning], further[meaning]) for meaning in further])
        except TooLarge as problem:
            obstacles.append(f"It also {problem}")
        else:
            if reading.formula not in seen:
                seen.add(reading.formula)
                yield f"To {', and '.join(path)}, write {reading.text}"
    if not seen:
        yield from obstacles[:1]


def read(text: str) -> Reading:
    """Return the dice that the text stands for. An error points at the fault."""
    no_die = f"{brief(text)} is not a die"
    if len(text) > LONGEST:
        raise GameError(f"{no_die}: it has {len(text):,} characters, and the most is {LONGEST:,}.")
    try:
        return _parsed(text)
    except ParseError as error:
        problem, place, meanings = error.problem, error.place, _meanings(error, plain(text))
    advice = [*islice(_suggestions(meanings), MOST_SUGGESTED)]
    if "d" not in text.lower() and not advice:
        raise GameError(f"{no_die}. Write it like d6 or 2d6+3, or list its faces.")
    said = ". ".join(dict.fromkeys([no_die, problem, *advice]))
    raise GameError(f"{said} {pointing_at(text, place)}")


@lru_cache(maxsize=64)
def as_on_a_board(text: str) -> str:
    """Return a board's die, in a spelling with one meaning.

    Stored boards rely on these readings: d66 has 66 sides, ! is !!, cs counts, and < and > are strict.
    """
    while len(text) <= LONGEST:
        try:
            _parsed(text)
            break
        except ParseError as error:
            if error.on_a_board is None:
                break
            text = list(error.meanings.values())[error.on_a_board]
    return text


def _parsed(text: str) -> Reading:
    return Parser(text, plain(text)).reading()
