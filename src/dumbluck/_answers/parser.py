"""A recursive-descent parser for questions, which are never run as code.

question := both ("or" both)*         both := negated ("and" negated)*
negated  := "not" negated | sum (comparison sum)*
sum      := product (("+" | "-") product)*         product := value (("*" | "/") value)*
value    := number | name | "-" value | "(" question ")"
"""

import math
import re
from collections.abc import Callable, Collection
from fractions import Fraction
from typing import NamedTuple

from .._base.errors import GameError, brief, unknown
from .._base.output import pointing_at
from .._solve.question import FINISHED, All, AtLeast, Not, Outcome, Question
from .names import Names

LONGEST = 2000
DEEPEST = 50

_TOKEN = re.compile(
    r"""(?P<number>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:_\d+)*)(?:\.\d+)?(?:[eE][+-]?\d\d?)?(?!\w)|\.\d+)
      | (?P<name>[^\W\d]\w*) | "(?P<quoted>[^"]+)" | '(?P<single>[^']+)'
      | (?P<sign>[<>=!]=|=[<>]|<>|&&|\|\||[-+*/()<>=≤≥≠!&|]) | (?P<stray>\w+|\S)""",
    re.VERBOSE,
)
_SPELLINGS = {"=": "==", "≤": "<=", "=<": "<=", "≥": ">=", "=>": ">=", "≠": "!=", "<>": "!="}
_SPELLINGS |= {"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not"}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

Sum = dict[str, Fraction]  # each counter's multiplier; the constant stands under ""


class Token(NamedTuple):
    """One word, number or sign of a question, with where it begins."""

    kind: str  # "number", "name", "end", "stray", or the sign or word itself
    text: str
    place: int


def parse(text: str, names: Names) -> Question:
    """Return the Question that the text asks. Raises a GameError that points at the first mistake."""
    if not isinstance(text, str):
        raise GameError(f'A question is text, such as "spins <= 20", not {brief(text)}.')
    if len(text) > LONGEST:
        raise GameError(f"The question has {len(text):,} characters. The most is {LONGEST:,}.")
    return _Parser(text, names).question()


def check_syntax(text: str) -> None:
    """Refuse a malformed question at once, before the game is solved to learn its names."""
    words = [token.text for token in map(_token, _TOKEN.finditer(str(text)[: LONGEST + 1]))]
    parse(text, Names(words, words))


def names_in(text: str) -> list[str]:
    return [token.text for token in map(_token, _TOKEN.finditer(text)) if token.kind == "name"]


def _token(found: re.Match[str]) -> Token:
    kind = found.lastgroup or ""
    text = found[kind]
    if kind == "sign" or (kind == "name" and text.lower() in ("and", "or", "not")):
        kind = _SPELLINGS.get(text, text.lower())
    return Token("name" if kind in ("quoted", "single") else kind, text, found.start())


class _Parser:
    """One method for each rule of the grammar. Each returns a Question, a Sum, or a name whose use is not yet clear."""

    def __init__(self, text: str, names: Names) -> None:
        self.text, self.names, self.depth = text, names, 0
        self.tokens = [
            Token("end", "", len(text.rstrip())),
            *reversed(list(map(_token, _TOKEN.finditer(text)))),
        ]

    def question(self) -> Question:
        question = self.truth(self.either())
        self.expect("end", "Expected and, or, or the end of the question")
        return question

    def error(self, problem: str, token: Token | None = None) -> GameError:
        return GameError(f"{problem} {pointing_at(self.text, (token or self.tokens[-1]).place)}")

    def take(self, *kinds: str) -> Token | None:
        return self.tokens.pop() if self.tokens[-1].kind in kinds else None

    def expect(self, kind: str, problem: str) -> None:
        if self.tokens[-1].kind != kind:
            raise self.error(problem)

    def nested(self, inner: Callable[[], Question | Sum | Token]) -> Question | Sum | Token:
        """Parse one level deeper, within the limit that keeps Python's stack from overflowing."""
        self.depth += 1
        if self.depth > DEEPEST:
            raise self.error(f"The question is more than {DEEPEST} levels deep")
        found = inner()
        self.depth -= 1
        return found

    def either(self) -> Question | Sum | Token:
        first, others = self.both(), []
        while self.take("or"):
            others.append(self.truth(self.both()))
        return Not(All(tuple(map(Not, [self.truth(first), *others])))) if others else first

    def both(self) -> Question | Sum | Token:
        first, others = self.negated(), []
        while self.take("and"):
            others.append(self.truth(self.negated()))
        return All((self.truth(first), *others)) if others else first

    def negated(self) -> Question | Sum | Token:
        if self.take("not"):
            return Not(self.truth(self.nested(self.negated)))
        left, parts = self.sum(), []
        while sign := self.take(*_COMPARISONS):
            right = self.sum()
            parts.append(_compare(_plus(self.number(left, sign), self.number(right, sign), -1), sign.kind))
            left = right
        return All(tuple(parts)) if parts else left

    def sum(self) -> Question | Sum | Token:
        left = self.product()
        while sign := self.take("+", "-"):
            left = _plus(
                self.number(left, sign), self.number(self.product(), sign), 1 if sign.kind == "+" else -1
            )
        return left

    def product(self) -> Question | Sum | Token:
        left = self.value()
        while sign := self.take("*", "/"):
            total, factor = self.number(left, sign), self.number(self.value(), sign)
            if sign.kind == "*" and any(factor):
                total, factor = factor, total
            if any(factor) or (sign.kind == "/" and not factor[""]):
                raise self.error("Multiply or divide by a plain number only, and never divide by 0", sign)
            left = _plus({}, total, factor[""] if sign.kind == "*" else 1 / factor[""])
        return left

    def value(self) -> Question | Sum | Token:
        """Return a number, a name, a negation or whatever stands in brackets: the grammar's innermost rule."""
        if token := self.take("number"):
            return {"": Fraction(re.sub("[,_]", "", token.text))}
        if token := self.take("name"):
            return token
        if token := self.take("-"):
            return _plus({}, self.number(self.nested(self.value), token), -1)
        if not self.take("("):
            raise self.error("Expected a counter, an outcome or a number")
        inside = self.nested(self.either)
        self.expect(")", "Expected a closing bracket")
        self.tokens.pop()
        return inside

    def truth(self, found: Question | Sum | Token) -> Question:
        """Return what was parsed as a Question. A bare name is an outcome."""
        if isinstance(found, dict) or (isinstance(found, Token) and self.only_a_counter(found.text)):
            raise self.error("Expected a comparison, such as >= 1")
        if not isinstance(found, Token):
            return found
        outcomes = self.names.outcomes
        if found.text == "finished" and found.text not in (outcomes or ()):
            return FINISHED
        if outcomes is not None and found.text not in outcomes:
            raise self.unknown("outcome or counter", found, [*outcomes, "finished", *self.names.counters])
        return Outcome(found.text)

    def only_a_counter(self, name: str) -> bool:
        return name in self.names.counters and name not in (self.names.outcomes or ())

    def number(self, found: Question | Sum | Token, sign: Token) -> Sum:
        """Return what was parsed as a Sum. A bare name is a counter."""
        if isinstance(found, dict):
            return found
        if not isinstance(found, Token):
            raise self.error(f"{sign.text} needs numbers or counters on both sides", sign)
        if found.text not in self.names.counters and not self.names.may_count(found.text):
            if found.text in (self.names.outcomes or ()):
                raise self.error(
                    f"{brief(found.text)} is an outcome: write it alone, with no comparison", found
                )
            raise self.unknown("counter", found, self.names.counters)
        return {found.text: Fraction(1)}

    def unknown(self, kind: str, token: Token, known: Collection[str]) -> GameError:
        return self.error(str(unknown(kind, token.text, known)).removesuffix("."), token)


def _plus(left: Sum, right: Sum, times: Fraction | int) -> Sum:
    return {name: left.get(name, Fraction(0)) + times * right.get(name, 0) for name in left | right}


def _compare(difference: Sum, sign: str) -> Question:
    """Return `difference <sign> 0`, with whole multipliers in lowest terms, the first of them positive."""
    terms = sorted((name, times) for name, times in difference.items() if name and times)
    unit = Fraction(
        math.gcd(*(t.numerator for _, t in terms)) or 1, math.lcm(*(t.denominator for _, t in terms))
    )
    if terms and terms[0][1] < 0:
        unit, sign = -unit, sign.translate(str.maketrans("<>", "><"))
    form = tuple((name, int(times / unit)) for name, times in terms)
    level = -difference.get("", 0) / unit

    def at_least(strict: bool) -> Question:
        fact = AtLeast(form, level, strict)
        return fact if form else FINISHED if fact.bound <= 0 else Not(FINISHED)

    reaches, exceeds = at_least(False), at_least(True)
    equal = All((reaches, Not(exceeds)))
    return {
        ">=": reaches,
        ">": exceeds,
        "<": Not(reaches),
        "<=": Not(exceeds),
        "==": equal,
        "!=": Not(equal),
    }[sign]
