"""Reading the values of settings, whether they come as Python objects or as typed text."""

import ast
import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from .errors import GameError, brief, unknown

_FLAGS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")


@dataclass(frozen=True)
class Setting:
    """One setting, described well enough to list it and to build a form for it."""

    name: str
    kind: str  # "whole", "number", "flag", "text", "list", "jumps", "special" or "any"
    default: Any
    help: str = ""
    choices: tuple[str, ...] = ()


def whole(value: Any, what: str, least: int | None = None, most: int | None = None) -> int:
    """Return a whole number from 4, 4.0, "1e9", "1_000_000" or "1,000,000"."""
    exact = value
    if isinstance(value, str):
        text = value.strip()
        text = re.sub("[,_]", "", text) if re.fullmatch(r"\d{1,3}(,\d{3})+|\d+(_\d+)+", text) else text
        exact = Decimal(text) if len(text) < 100 and _NUMBER.fullmatch(text) else None
    is_number = isinstance(exact, numbers.Real | Decimal) and not isinstance(exact, bool)
    if not is_number or exact != exact or abs(exact) == math.inf or exact != int(exact):
        raise GameError(f"{what} must be a whole number, not {brief(value)}.")
    if least is not None and exact < least:
        raise GameError(f"{what} must be at least {least:,}, not {int(exact):,}.")
    if most is not None and exact > most:
        raise GameError(f"{what} must be at most {most:,}, not {brief(value)}.")
    return int(exact)


def fraction(value: Any, what: str) -> Fraction:
    """Return a number from 0.1, "0.1", "1/10" or "10%". A float is what it stands for, or else its printed decimal."""
    if isinstance(value, float) and (meant := stands_for(value)) is not None:
        return meant
    text = str(value).strip()
    top, _, bottom = (f"{text[:-1]}/100" if text.endswith("%") else text).partition("/")
    parts = (top.strip(), bottom.strip() or "1")
    if len(text) > 400 or not all(_NUMBER.fullmatch(part) for part in parts) or not Fraction(parts[1]):
        readings = f" Write {text.replace(',', '')} or {text.replace(',', '.')}."
        hint = readings if re.fullmatch(r"-?\d{1,3},\d{3}", text) else ""
        raise GameError(f"{what} must be a number, not {brief(value)}.{hint}")
    return Fraction(parts[0]) / Fraction(parts[1])


@lru_cache(maxsize=1024)
def stands_for(number: float) -> Fraction | None:
    """Return the short decimal or simple fraction whose nearest float this is, or None if it came from rounding.

    So 0.1 and 1/3 are what they seem, and 0.1 + 0.2 is unknown: it cannot be told from 0.3 and a hair.
    """
    if not math.isfinite(number):
        return None
    decimal = Decimal(str(number)).normalize()
    digits = "".join(map(str, decimal.as_tuple().digits))
    # A hair beside a short decimal, as in 0.500000000000001, is long only by its 0s or 9s.
    is_hair = round(decimal, 15) == decimal if abs(decimal) < 10 else False
    if (
        len(digits) <= 12
        or number.is_integer()
        or (is_hair and len(digits) <= 15 and re.search("0{5}|9{5}", digits))
    ):
        return Fraction(decimal)
    simple = Fraction(number).limit_denominator(10**6)
    return simple if float(simple) == number and abs(simple.numerator) <= 10**6 else None


def is_rounded(number: Fraction) -> bool:
    """Return whether this is the decimal of a float that stands for nothing shorter."""
    return Fraction(str(float(number))) == number and stands_for(float(number)) is None


def plain(number: Fraction) -> int | float | str:
    """Return a fraction as JSON and TOML can hold it without loss: 2, 0.1 or "1/3"."""
    if number.denominator == 1:
        return number.numerator
    return float(number) if abs(number) < 1e300 and Fraction(str(float(number))) == number else str(number)


def ratio(fraction: Fraction) -> str:
    """Return "p/q". Decimal is used because `str` refuses integers of more than 4,300 digits."""
    return f"{Decimal(fraction.numerator)}/{Decimal(fraction.denominator)}"


def flag(value: Any, what: str) -> bool:
    word = str(value).strip().lower()
    if word not in _FLAGS:
        raise GameError(f"{what} must be true or false, not {brief(value)}.")
    return _FLAGS[word]


def items(value: Any) -> list[Any]:
    """Return a list from [5, 6], "5,6", "[5, 6]" or a lone 6."""
    if isinstance(value, str):
        entries = re.split(r"[,;\s]+", value.strip().strip("[](){}"))
        return [] if value.strip().lower() == "none" else [entry for entry in entries if entry]
    if value is None:
        return []
    return list(value) if hasattr(value, "__iter__") else [value]


def split_at_commas(pieces: Iterable[str]) -> tuple[list[str], bool]:
    """Return the text between the commas that lie outside all brackets, and whether the brackets pair up.

    The `pieces` are the text's characters. A longer piece, such as a quoted word, is kept whole.
    """
    entries, depth, is_paired = [""], 0, True
    for piece in pieces:
        depth += (piece in "([{") - (piece in ")]}")
        is_paired &= depth >= 0
        if piece == "," and not depth:
            entries.append("")
        else:
            entries[-1] += piece
    return [entry for entry in entries if entry.strip()], is_paired and not depth


def literal(text: str) -> Any:
    """Return what typed text most likely means, where no type is known. It is parsed, never run."""
    words = {"true": True, "false": False, "none": None}
    try:
        return (
            words[text.strip().lower()] if text.strip().lower() in words else ast.literal_eval(text.strip())
        )
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def read_setting(setting: Setting, value: Any) -> Any:
    """Return a value as the kind that its setting takes."""
    name = setting.name
    if setting.default is None and (
        value is None or (isinstance(value, str) and value.lower() in ("none", ""))
    ):
        return None
    if setting.choices:
        spelled = {choice.lower(): choice for choice in setting.choices}
        if str(value).strip().lower() not in spelled:
            raise unknown(name, value, setting.choices)
        return spelled[str(value).strip().lower()]
    if setting.kind == "whole":
        return whole(value, name)
    if setting.kind == "flag":
        return flag(value, name)
    if setting.kind == "number":
        number = fraction(value, name)
        return value if not isinstance(value, str) else number if "/" in value else float(number)
    if not isinstance(value, str) or setting.kind == "text":
        return value
    if setting.kind == "list":
        parsed = literal(value)
        entries = parsed if isinstance(parsed, list | tuple) else [literal(entry) for entry in items(value)]
        return tuple(entries) if isinstance(setting.default, tuple) else list(entries)
    return literal(value)
