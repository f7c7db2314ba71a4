"""Questions in everyday words, such as "no chutes", translated into the language that the parser reads."""

import re
from collections.abc import Collection

_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SIGNS = {
    "at least": ">=",
    "no fewer than": ">=",
    "no less than": ">=",
    "at most": "<=",
    "no more than": "<=",
    "within": "<=",
    "up to": "<=",
    "more than": ">",
    "over": ">",
    "above": ">",
    "fewer than": "<",
    "less than": "<",
    "under": "<",
    "below": "<",
    "exactly": "==",
}
_SIGN = f"(?P<sign>{'|'.join(_SIGNS)})"
_NUMBER = r"(?P<number>-?\d+(?:,\d{3})*(?:\.\d+)?)"
_NAME = r"(?P<name>.+?)"
# Each pattern with the comparison that it means, unless it has its own.
_PHRASES = {
    f"(?:no|without(?: any| a)?) {_NAME}(?: at all)?": ("==", "0"),
    f"(?:an?|any|some) {_NAME}": (">=", "1"),
    f"(?:(?:over|done|end(?:s|ing)?|finish(?:es|ed|ing)?) )?(?:in )?{_SIGN} {_NUMBER} {_NAME}": ("", ""),
    f"{_NUMBER} {_NAME}": ("==", ""),
    f"{_NAME} (?:is |are |of )?{_SIGN} {_NUMBER}": ("", ""),
    f"{_NAME} (?:is|are|of) {_NUMBER}": ("==", ""),
}


_COMPARED = {"more": ">", "fewer": "<", "less": "<", "as many": "==", "at least as many": ">="}
_COMPARISON = f"(?P<sign>{'|'.join(_COMPARED)}) {_NAME} (?:than|as) (?P<other>.+)"
# Words that open a question or a clause, and add nothing to it.
_CHANCE = r"(?:what(?: is|['’]s| are) )?(?:the )?(?:chances?|odds|probability)"
_LIKELY = r"how (?:likely|often)(?: is it| am i| are we| do(?:es)?)?"
_OPENING = re.compile(rf"^\s*(?:{_CHANCE}|{_LIKELY})(?: of| that| to)?\s+", re.IGNORECASE)
_WHO = r"(?:i|we|you|it|(?:the|a) (?:game|player))(?: will| is)?"
_DOING = r"(?:get|hit|have|take|climb|need|last|land)s?(?: on)?|(?:gett|hitt|hav|tak|climb|need|last|land)ing(?: on)?"
_FILLER = re.compile(rf"^(?:{_WHO} )?(?:(?:{_DOING}) )?")
_WINNING = r"win(?:s|ning)?"


def is_in_words(text: str) -> bool:
    return not re.search(r"""[<>=≤≥≠!&|"']""", _OPENING.sub("", text))


def readings(text: str) -> list[str]:
    """Return what a question may mean. "In 20 spins" is within 20 to some people, and exactly 20 to others."""
    bare = re.compile(
        rf"\bin (?=\d|(?:{'|'.join(_COUNTS)})\b)(?!.*\bor (?:more|fewer|less)\b)", re.IGNORECASE
    )
    if not (is_in_words(text) and bare.search(text)):
        return [text]
    return [bare.sub(sign, text) for sign in ("within ", "in exactly ")]


def translated(text: str, counters: Collection[str], outcomes: Collection[str]) -> str:
    """Return a question in the parser's language. A clause that is not understood stays, for the parser to refuse."""
    names = {_tidied(name): name for name in (*counters, *outcomes)}
    if "chutes" in names and "snakes" not in names:
        text = re.sub(r"\bsnake", "chute", text, flags=re.IGNORECASE)
    if not is_in_words(text):
        return _OPENING.sub("", text)
    text, countable = _OPENING.sub("", text), set(counters) - set(outcomes)
    plain = " ".join(
        str(_COUNTS.index(word)) if word in _COUNTS else word for word in text.rstrip("?. ").split()
    )
    for more, sign in (("more", "at least"), ("fewer|less", "at most")):  # this "or" joins no clauses
        plain = re.sub(rf"(-?\d[\d,.]*)( \w+)? or (?:{more})\b", rf"{sign} \1\2", plain, flags=re.IGNORECASE)
    pieces = re.split(r"(\b(?:and|or|not)\b|[()])", plain, flags=re.IGNORECASE)
    pieces[::2] = (_clause(piece.strip(), names, countable) for piece in pieces[::2])
    return " ".join(filter(None, pieces))


def _tidied(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").split())


def _named(words: str, names: dict[str, str]) -> str | None:
    usual = _tidied(words).removeprefix("the ")
    return names.get(usual) or names.get(f"{usual}s")


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f'"{name}"'


def _clause(text: str, names: dict[str, str], countable: set[str]) -> str:
    """Translate one clause by the first phrase that fits it. `names` maps each tidied name to the game's own."""
    plain = _FILLER.sub("", text.lower())
    if name := _named(text, names) or _named(plain, names) or _named(plain.removesuffix(" wins"), names):
        keyed = name in countable and re.search(r"_\d+$", name)  # "ladder 28" asks if it is taken
        return _quoted(name) + " >= 1" * bool(keyed)
    if re.fullmatch(_WINNING, plain) and "win" in names:
        return "win"
    if won := re.fullmatch(f"{_WINNING} (.+)", plain):
        has_outcomes = len(names) > len(countable)  # with none, to finish is to win
        if "win" in names or not has_outcomes:
            return (
                f"(win and {rest})" if (rest := _clause(won[1], names, countable)) and has_outcomes else rest
            )
    if found := re.fullmatch(_COMPARISON, plain):
        one, other = (_named(found[side], names) for side in ("name", "other"))
        if one in countable and other in countable:
            return f"{_quoted(str(one))} {_COMPARED[found['sign']]} {_quoted(str(other))}"
    for pattern, (sign, number) in _PHRASES.items():
        if (found := re.fullmatch(pattern, plain)) and (name := _named(found["name"], names)) in countable:
            parts = found.groupdict()
            return f"{_quoted(str(name))} {_SIGNS.get(parts.get('sign', ''), sign)} {parts.get('number', number)}"
    return text
