"""A recursive-descent parser of dice notation. A spelling with two meanings is an error that holds both.

sum     := product (("+" | "-") product)*        product := value (("*" | "x" | "/") value)*
value   := ("-" | "+") value | atom | [atom] "d" faces modifier*
atom    := number | ["floor" | "ceil"] "(" sum ")" | ("max" | "min") "(" sums ")" | "{" sums "}" ("kh" | "kl")
faces   := number | "%" | "f" | "{" face [".." face] ("," face [".." face])* "}"
modifier:= ("ro" | "rr" | "cs") which | ("!" | "!!" | "x") [which] | ("min" | "max") face
           | ("kh" | "kl" | "dh" | "dl") [number]
which   := [comparison] face

Whatever the order of its modifiers, a die is thrown again, held to its limits, explodes, and is kept or counted.
"""

import itertools
import math
import re
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from ..._base.errors import listing, plural
from . import formula as tree
from . import pools
from .formula import Formula, Span
from .pools import Exploding, FaceRun, Single

MOST_DIGITS = 15
DEEPEST = 50

_LETTERS = r"(?:max|min|floor|ceil|[kd][hl]|r[or]|cs|c(?=\s+s)|[dfkrx])+(?![a-z])"
_TOKEN = re.compile(
    rf"(?P<word>(?<![a-z])(?!{_LETTERS})[a-z]{{3,}})|(?P<decimal>\d*(?<!\.)\.\d+)|(?P<number>\d+)"
    r"|max|min|floor|ceil|[kd]\s*[hl]|r\s*[or]|c\s*s|[<>=]\s*=|!\s*!|\.\.|\S"
)
_SYNONYMS = {"−": "-", "–": "-", "×": "*", "÷": "/", "≤": "<=", "≥": ">=", "k": "kh"}
# Words with one of these may change the throw, so they are never passed over as a label.
OF_PLAY = (
    r"d[\d%]|\b([kd][hl]\d*\b|drop|keep|take|discard|re-?roll|explod|(dis)?adv(antage)?\b|high|low|best|worst"
    r"|half|halved|doubled?\b|twice|times|plus|minus|min(imum)?\b|max(imum)?\b|round(ed|ing)?\b|again|success"
    r"|count|per\b|each|or\b|x ?\d)"
)
COMPARISONS = ("<", "<=", ">", ">=", "=", "==")
KEEPS = ("kh", "kl", "dh", "dl")
_STAGES = {"ro": "again", "rr": "again", "min": "min", "max": "max"}
_STAGES |= dict.fromkeys(("!", "!!", "x"), "explode") | dict.fromkeys((*KEEPS, "cs"), "pool")
_TWICE = {
    "again": "Dice are thrown again by one rule, which may cover several faces, as in ro<=2",
    "min": "One min is enough",
    "max": "One max is enough",
    "explode": "Dice explode by one rule, which may cover several faces, as in x>=5",
    "pool": "Dice are kept, dropped or counted by one rule",
}
_VERBS = {"ro": "throw again any", "cs": "count the dice that show", "!": "explode on", "!!": "explode on"}
_WORDS = "These words are not understood"
_EXAMPLES = (
    "Dice are kept as in 4d6kh3, thrown again as in 2d6ro<=2, explode as in 3d6x, are counted as in 8d10cs>=7, "
    "and are halved as in floor(8d6/2)"
)

Meanings = dict[str, str]  # from what a text may mean, in words that follow "To", to a spelling of just that


class DiceToken(NamedTuple):
    """A number, a word or a sign, which lies from `place` to `end` in the text."""

    kind: str  # "number", "decimal", "word", "end", or the sign or letters themselves
    text: str
    place: int
    end: int


class ParseError(Exception):
    """A fault at a token. `on_a_board` is the index of the meaning that a board's die has, if it has one."""

    def __init__(
        self, problem: str, token: DiceToken, meanings: Meanings | None = None, on_a_board: int | None = None
    ):
        self.problem, self.place = problem, token.place
        self.meanings, self.on_a_board = meanings or {}, on_a_board


class Reading(NamedTuple):
    """What a dice expression was understood to mean."""

    formula: Formula
    text: str  # with no spaces, and in the usual case
    sentences: tuple[str, ...]  # what each throw in it means


def _token(found: re.Match[str]) -> DiceToken:
    text = "".join(found[0].split())
    return DiceToken(found.lastgroup or _SYNONYMS.get(text, text), text, *found.span())


class Cursor:
    """The tokens of an expression, and a place among them."""

    def __init__(self, text: str) -> None:
        self.text, self.at, end = text, 0, len(text.rstrip())
        self.all = [*map(_token, _TOKEN.finditer(text)), DiceToken("end", "", end, end)]

    @property
    def next(self) -> DiceToken:
        return self.all[self.at]

    @property
    def last(self) -> DiceToken:
        return self.all[self.at - 1]

    def ahead(self, steps: int) -> DiceToken:
        return self.all[min(self.at + steps, len(self.all) - 1)]

    def at_words(self) -> bool:
        """Return whether prose or a label comes next, such as "fire", "gp" or "(slashing)"."""
        words = re.match(r"\s[a-z]{2}\b|.\([a-z ]+\)", self.text[self.next.place - 1 :])
        return self.next.kind in ("word", "[", "#") or bool(words)

    def take(self, *kinds: str) -> DiceToken | None:
        """Return the next token and move past it, if it is of one of these kinds."""
        if self.next.kind not in kinds:
            return None
        self.at += 1
        return self.last

    def number(self, problem: str = "Expected a number") -> int:
        if not (token := self.take("number")):
            raise ParseError(problem, self.next)
        if len(token.text) > MOST_DIGITS:
            raise ParseError("That number is too large", token)
        return int(token.text)

    def signed(self, problem: str) -> int:
        return -self.number(problem) if self.take("-") else self.number(problem)

    def spelled(self, start: int = 0) -> str:
        """Return the text from a token up to the cursor, with no spaces and in the usual case."""
        return "".join(token.text for token in self.all[start : self.at]).replace("df", "dF")

    def respelled(self, parts: Meanings, first: DiceToken, last: DiceToken | None = None) -> Meanings:
        """Return for each meaning the whole expression, with its part in place of these tokens."""
        before, after = self.text[: first.place], self.text[(last or first).end :]
        return {meaning: f"{before} {part} {after}" for meaning, part in parts.items()}


class Parser(Cursor):
    """Reads `text`, which is what was `typed` in plain notation, with each part in the same place."""

    def __init__(self, typed: str, text: str) -> None:
        super().__init__(text)
        self.typed, self.depth, self.rounding = typed, 0, 0
        self.sentences: dict[str, None] = {}

    def reading(self) -> Reading:
        formula = self.sum()
        if self.next.kind != "end":
            raise self.unexpected("Expected +, -, * or the end")
        if not self.sentences:
            raise ParseError("It has no dice in it", self.all[0])
        return Reading(formula, self.spelled(), tuple(self.sentences))

    def unexpected(self, problem: str) -> ParseError:
        """Return the error for the next token, which is out of place."""
        token, after = self.next, self.ahead(1)
        if token.kind in COMPARISONS:
            return ParseError(_asking(token.kind, after.text if after.kind == "number" else "7"), token)
        is_modifier = token.kind in (*KEEPS, "ro", "rr", "cs", "r", "!", "!!") and after.kind != "word"
        if is_modifier and self.sentences:
            return ParseError("That goes straight after the dice that it changes, as in 4d6kh3+2", token)
        words = re.match(r"\[[^]]*\]?|\([^)]*\)?|#.*|[^-+*/(),]*", self.text[token.place :])
        if not (words and self.at_words()):
            return ParseError(problem, token)
        if target := re.match(r"(?:(?:vs|versus|against|[ad]c)\W*)+(\d+)", words[0]):
            return ParseError(_asking(">=", target[1]), token)
        if re.search(rf"{OF_PLAY}|\d", words[0]) or not self.sentences:
            return ParseError(f"{_WORDS}. {_EXAMPLES}", token)
        label = token._replace(end=token.place + words.end())
        return ParseError(_WORDS, token, self.respelled({"leave them out": " " * words.end()}, label))

    def nested(self, inner: Callable[[], Formula]) -> Formula:
        self.depth += 1
        if self.depth > DEEPEST:
            raise ParseError(f"It is more than {DEEPEST} levels deep", self.next)
        found = inner()
        self.depth -= 1
        return found

    def sum(self) -> Formula:
        """Parse the grammar's `sum`. A trailing "x 5" may multiply the last term or all of them, and is refused."""
        first, terms = self.next, [self.product()]
        while sign := self.take("+", "-"):
            added, times, by, after = map(self.ahead, range(4))
            if added.kind == by.kind == "number" and times.text in ("x", "×") and after.kind != "d":
                # Rulebooks write 2d6+6 x 5 for five times the whole sum.
                so_far = self.text[first.place : added.end]
                parts = {"multiply the sum": f"({so_far})*", f"multiply the {added.text} alone": f"{so_far}*"}
                raise ParseError(
                    f"This {times.text} has two meanings", times, self.respelled(parts, first, times), 1
                )
            terms.append(self.product() if sign.kind == "+" else tree.negative(self.product()))
        return tree.DiceSum.of(terms) if terms[1:] else terms[0]

    def product(self) -> Formula:
        factors = [self.value()]
        while sign := self.take("*", "x", "/"):
            if sign.kind == "x":
                if isinstance(factors[-1], tree.Given) and "d" in (self.next.kind, self.ahead(1).kind):
                    problem = "This x may multiply one throw, or make so many, as 6d6 does"
                    raise ParseError(problem, sign, self.respelled({"multiply": "*"}, sign))
                self.all[self.at - 1] = sign._replace(text="*")  # so that it is never taken for exploding
            factors.append(self.reciprocal(sign) if sign.kind == "/" else self.value())
        return tree.product(*factors)

    def reciprocal(self, sign: DiceToken) -> Formula:
        divisor = self.value()
        self.need_rounding(sign)
        bounds = self.bounds(divisor, sign)
        if bounds.true.least <= 0 <= bounds.true.most or bounds.exploding:
            raise ParseError("What is divided by must not explode, and must keep to one side of 0", sign)
        return tree.Reduction(tree.divide, (tree.number(1), divisor))

    def need_rounding(self, token: DiceToken) -> None:
        if not self.rounding:
            problem = "Totals are whole numbers, so division and decimals go inside floor or ceil"
            meanings = {
                "round the total down": f"floor({self.text})",
                "round the total up": f"ceil({self.text})",
            }
            raise ParseError(problem, token, meanings)

    def bounds(self, formula: Formula, token: DiceToken) -> tree.DieBounds:
        with suppress(tree.TooLarge):
            return formula.bounds(tree.LEFT).checked()
        raise ParseError("That is too many dice", token)

    def value(self) -> Formula:
        """Parse the grammar's `value`: a number or an atom, which may turn out to be the count of a throw."""
        if sign := self.take("+", "-"):
            return self.nested(self.value) if sign.kind == "+" else tree.negative(self.nested(self.value))
        start, first = self.at, self.next
        count = 1 if first.kind == "d" else self.number() if first.kind == "number" else self.atom()
        if not self.take("d"):
            return tree.number(count) if isinstance(count, int) else count
        if not isinstance(count, int):
            bounds = self.bounds(count, first)
            if bounds.true.least < 0 or not bounds.whole:
                raise ParseError("The number of dice must be whole, and never below 0", first)
            count = count if bounds.true.width else int(bounds.true.least)
        return self.throw(start, count)

    def throw(self, start: int, count: int | Formula) -> Formula:
        if count == 0:
            raise ParseError("It takes at least one die with one side", self.all[start])
        throw = ThrowParser(self, self.all[start], count)
        # In "2d6+2d8 drop lowest", the words may be about all four dice.
        if re.search(r"d\s*\d+[-+\d\s]*[-+]\s*$", self.text[: throw.first.place]):
            for token, *_ in throw.modifiers.values():
                if self.typed[token.place : token.end].lower() != self.text[token.place : token.end]:
                    problem = "That may be about all the dice, but each kind of dice has its own rules"
                    raise ParseError(problem, token, {"change the last dice alone": self.text})
        self.sentences[f"{self.spelled(start)}: {'; '.join(throw.said)}."] = None
        return throw.formula

    def atom(self) -> Formula:
        """Parse the grammar's `atom`, other than a whole number."""
        if token := self.take("decimal"):
            self.need_rounding(token)
            return tree.number(int(value) if (value := Fraction(token.text)).denominator == 1 else value)
        if brace := self.take("{"):  # Roll20 and Foundry write max(d8,d6) as {d8,d6}kh1
            parts, keep = self.sums("}", brace), self.take("kh", "kl")
            if not keep or (self.next.kind == "number" and self.number() != 1):
                raise ParseError("One of several totals may be kept, as in {d8,d6}kh1", keep or self.next)
            return tree.Reduction(max if keep.kind == "kh" else min, parts)
        name = self.take("max", "min", "floor", "ceil")
        if not self.take("("):
            raise self.unexpected("Expected (" if name else "Expected dice or a number, as in 2d6+3")
        if name and name.kind in ("max", "min"):
            return tree.Reduction(max if name.kind == "max" else min, self.sums(")", name))
        self.rounding += bool(name)
        inner = self.nested(self.sum)
        self.rounding -= bool(name)
        self.close(")")
        if not name:
            return inner
        return tree.Reduction(
            tree.floor_divide if name.kind == "floor" else tree.ceil_divide, (inner, tree.number(1))
        )

    def close(self, bracket: str) -> None:
        if not self.take(bracket):
            raise self.unexpected(f"Expected +, -, * or {bracket}")

    def sums(self, bracket: str, first: DiceToken) -> tuple[Formula, ...]:
        parts = [self.nested(self.sum)]
        while self.take(","):
            parts.append(self.nested(self.sum))
        self.close(bracket)
        if not parts[1:]:
            problem = "That picks among two or more totals, as in max(d8,d6)"
            raise ParseError(f"{problem}. The best die of one kind is as in 3d6kh1", first)
        return tuple(parts)


class Modifier(NamedTuple):
    """Something that is done to the dice of a throw."""

    token: DiceToken
    last: DiceToken
    faces: Span | None  # those that it applies to, if it names any
    number: int  # how many dice are kept or dropped, or the limit


class ThrowParser:
    """Reads one throw, from just after its d. `count` is how many dice, or the formula that throws for that."""

    def __init__(self, tokens: Cursor, first: DiceToken, count: int | Formula) -> None:
        self.tokens, self.first, self.count = tokens, first, count
        self.said: list[str] = []  # each step, in words
        self.modifiers: dict[str, Modifier] = {}  # by stage
        self.die = self._faces()
        while self.tokens.next.kind in _STAGES and not self._is_times():
            self._modifier()
        if not tokens.at_words() and (error := self._unknown_modifier()):
            raise error
        self.formula = self._formula()

    def _faces(self) -> Single:
        """Parse what follows the d, and return one such die."""
        if self.tokens.take("%"):
            runs, kind = [FaceRun(1, 100)], "with 100 sides"
        elif self.tokens.take("f"):
            runs, kind = [FaceRun(-1, 1)], "showing -1, 0 or 1"
        elif self.tokens.take("{"):
            runs = self._listed()
            kind = f"showing {listing((_in_words(Span(*run[:2])) for run in runs), last='or')}"
        else:
            runs = [FaceRun(1, self._sides())]
            kind = f"with {plural(runs[0].most, 'side')}"
        if isinstance(self.count, int):
            self.said.append(f"throw {self.count:,} {'dice' if self.count > 1 else 'die'} {kind}")
        else:
            self.said.append(f"throw for how many dice, and then that many {kind}")
        return Single.of(*runs)

    def _sides(self) -> int:
        """Parse a number of sides. 66 and 666 are refused, since they may mean a d6 for each digit."""
        tokens, token = self.tokens, self.tokens.next
        sides = tokens.number("Expected the number of sides, %, F or faces such as {0,1,1}")
        if not sides:
            raise ParseError("It takes at least one die with one side", token)
        if sides in (66, 666):
            dice = tokens.text[self.first.place : token.place]
            parts = {
                "throw a d6 for each digit": self._by_digits(dice, len(str(sides))),
                f"throw a die with {sides} sides": f"{dice}{{1..{sides}}}",
            }
            raise ParseError(
                f"d{sides} has two meanings", token, tokens.respelled(parts, self.first, token), 1
            )
        return sides

    def _by_digits(self, dice: str, digits: int) -> str:
        """Return a spelling of a d6 for each digit: a sum if it can be one, or else a list of the faces."""
        after = self.tokens.next.kind
        if isinstance(self.count, int) and after in ("end", "+", "-", "*", "/", ")", ","):
            total = "+".join([*(f"{dice}6*{10**place}" for place in range(digits - 1, 0, -1)), f"{dice}6"])
            return total if self.first == self.tokens.all[0] and after == "end" else f"({total})"
        leads = map("".join, itertools.product("123456", repeat=digits - 1))
        return f"{dice}{{{','.join(f'{lead}1..{lead}6' for lead in leads)}}}"

    def _listed(self) -> list[FaceRun]:
        """Return the runs of faces in a list such as `{1, 3..6}`, whose opening brace has been taken."""
        tokens, runs = self.tokens, list[FaceRun]()
        while not runs or tokens.take(","):
            tokens.take("+")
            least = tokens.signed("Expected a face, which is a whole number")
            runs.append(
                FaceRun(least, tokens.signed("Expected the last face") if tokens.take("..") else least)
            )
            if runs[-1].most < least:
                raise ParseError("A range of faces goes upwards", tokens.last)
        if not tokens.take("}"):
            raise ParseError("Expected a comma or }", tokens.next)
        return runs

    def _is_times(self) -> bool:
        """Return whether an x multiplies, as in 3d6x10, where the number is no face that could explode."""
        after = self.tokens.ahead(1)
        return (
            self.tokens.next.kind == "x" and after.kind == "number" and int(after.text) > self.die.span.most
        )

    def _modifier(self) -> None:
        """Parse one modifier into `modifiers`, where each stage may have only one."""
        tokens, token, after = self.tokens, self.tokens.next, self.tokens.ahead(1)
        if token.kind == "x" and after.kind in ("number", "d", "("):
            parts = {"multiply": "*", f"explode on {after.text}": "x="}
            raise ParseError("This x has two meanings", token, tokens.respelled(parts, token))
        if (stage := _STAGES[token.kind]) in self.modifiers:
            raise ParseError(_TWICE[stage], token)
        tokens.take(token.kind)
        faces, number = None, 1
        if stage in ("min", "max"):
            number = tokens.signed("Expected the limit, as in min2")
        elif token.kind in KEEPS:
            number = tokens.number() if after.kind == "number" else 1
        elif stage != "explode" or after.kind in ("number", *COMPARISONS):
            faces = self._which(token)
        self.modifiers[stage] = Modifier(token, tokens.last, faces, number)

    def _which(self, modifier: DiceToken) -> Span:
        """Return the faces that a modifier applies to, unless Roll20 and Foundry read them differently."""
        tokens = self.tokens
        first, sign = tokens.next, (tokens.take(*COMPARISONS) or modifier).kind
        face = tokens.signed("Expected a face, as in 1, <=2 or >=8")
        # Roll20 marks the top face anyway, so nobody writes that to mark several dice.
        may_mark = sign in ("cs", "=") and (self.count == 1 or face != self.die.span.most)
        # Roll20 has no rr and no x.
        if modifier.kind not in _VERBS or not (sign in ("<", ">") or (modifier.kind == "cs" and may_mark)):
            return _compared(sign, face)
        meanings = tokens.respelled(_comparisons(sign, face, modifier.kind), first, tokens.last)
        if modifier.kind != "cs":
            raise ParseError(f"Roll20 reads {sign} as {sign}=, and Foundry does not", first, meanings, 1)
        meanings = dict([meanings.popitem()]) | self._unmarked(modifier)
        raise ParseError(
            "Foundry counts with this cs, but Roll20 only marks a roll with it", modifier, meanings, 0
        )

    def _unmarked(self, token: DiceToken) -> Meanings:
        """Return the expression without Roll20's marks on critical hits and failures, if they begin here."""
        marks = re.compile(r"(\s*c\s*[sf]\s*[<>=]?\s*\d+)+").match(self.tokens.text, token.place)
        meaning = (
            "take the roll itself, which Roll20 only marks" if token.kind == "cs" else "leave out the cf"
        )
        return self.tokens.respelled({meaning: ""}, token._replace(end=marks.end())) if marks else {}

    def _unknown_modifier(self) -> ParseError | None:
        """Return the error for what comes next, if it is another tool's modifier or one on which they disagree."""
        tokens, token, after = self.tokens, self.tokens.next, self.tokens.ahead(1)
        if token.kind == "r":
            face = "" if after.kind in ("number", *COMPARISONS) else str(self.die.span.least)
            which = f"throw any {face} again" if face else "throw again"
            parts = {
                f"{which} once, as Foundry does": f"ro{face}",
                f"{which} until the face is gone, as Roll20 does": f"rr{face}",
            }
            return ParseError(
                "Tools disagree on r, so it is ro or rr here", token, tokens.respelled(parts, token)
            )
        if token.kind == "d" and after.kind != "f":
            dice = tokens.text[self.first.place : token.place]
            parts = {"drop the lowest": f"{dice}dl"}
            if after.text not in ("1", "2"):
                parts["add more dice"] = f"{dice}+d"
            if self.count == 1 and after.kind == "number":  # as AnyDice reads it
                parts["throw for how many dice"] = f"({dice})d"
            problem = "A second d may drop dice or throw more"
            return ParseError(problem, token, tokens.respelled(parts, self.first, token))
        if token.kind in COMPARISONS and after.kind == "number" and "pool" not in self.modifiers:
            parts = _comparisons(token.kind, int(after.text), "cs", prefix="cs")
            problem = f"Tools disagree on {token.kind}. {_asking(token.kind, after.text)}"
            return ParseError(problem, token, tokens.respelled(parts, token, after))
        if token.kind == "c" and (meanings := self._unmarked(token)):
            problem = (
                "Foundry counts with cf, but Roll20 only marks a roll with it. Dice are counted with cs here"
            )
            return ParseError(problem, token, meanings)
        if token.kind in ("f", "d"):
            problem = "Failures are not taken off. List what each face scores, as in 5d{-1,0,0,0,1,1}"
            return ParseError(problem, token)
        if (
            len(token.kind) == 1
            and token.kind.isalpha()
            and token.kind != "x"
            and token.place == tokens.last.end
        ):
            return ParseError("After dice may come kh, kl, dh, dl, x, !, !!, ro, rr, min, max or cs", token)
        return None

    def _formula(self) -> Formula:
        """Return the throw's formula, with the modifiers applied in their fixed order."""
        die = self._limited(self._thrown_again(self.die))
        pool, explode = self.modifiers.get("pool"), self.modifiers.get("explode")
        if not explode:
            return self._pooled(die, pool)
        stops, goes = self._exploded(die, explode, pool)
        if explode.token.kind != "x" or not pool:
            return self._pooled(pools.exploding(stops, goes), pool)
        if not pool.faces:
            return self._grown(stops, goes, explode, pool)
        self.said.append(f"count those that show {_in_words(pool.faces)}")
        scored = stops.scored(pool.faces), goes.scored(pool.faces)
        if isinstance(self.count, int):
            return pools.exploding(*scored, self.count)
        return self._total(pools.exploding(*scored))

    def _thrown_again(self, die: Single) -> Single:
        if not (again := self.modifiers.get("again")) or not again.faces:
            return die
        once = again.token.kind == "ro"
        self.said.append(
            f"throw any {_in_words(again.faces)} again, {'once' if once else 'until it is gone'}"
        )
        if not (die := die.thrown_again_once(again.faces) if once else die.outside(again.faces)).runs:
            raise ParseError("Every face would be thrown again, for ever", again.token)
        return die

    def _limited(self, die: Single) -> Single:
        for stage, sign, word in (("min", ">=", "less"), ("max", "<=", "more")):
            if limit := self.modifiers.get(stage):
                if "explode" in self.modifiers:
                    problem = f"On an exploding die, {stage} may limit each throw or their total"
                    raise ParseError(problem, limit.token)
                self.said.append(f"take any that shows {word} than {limit.number:,} for {limit.number:,}")
                die = die.held_to(_compared(sign, limit.number), limit.number)
        return die

    def _exploded(self, die: Single, explode: Modifier, pool: Modifier | None) -> tuple[Single, Single]:
        """Return the faces that stop, and those that go on."""
        tokens, token, faces = self.tokens, explode.token, explode.faces or _compared("=", self.die.span.most)
        if token.kind == "!" and pool:
            has_no_sign = tokens.all[tokens.all.index(token) + 1].kind == "number"
            parts = {
                "make each new throw a new die, as Roll20 does": "x=" if has_no_sign else "x",
                "add each new throw to its own die": "!!",
            }
            problem = f"Tools disagree on ! where dice are {'counted' if pool.faces else 'kept'}"
            raise ParseError(f"{problem}, so it is x or !! here", token, tokens.respelled(parts, token), 1)
        stops, goes = die.outside(faces), die.within(faces)
        if not stops.runs:
            raise ParseError("Every face explodes, so it would never stop", token)
        if not goes.runs:
            raise ParseError("The face that explodes never stays on the die", token)
        if goes.span.least < 0:
            raise ParseError("A face below 0 cannot explode", token)
        then = "throw a new die as well" if token.kind == "x" else "throw that die again and add"
        self.said.append(f"on a {_in_words(faces)} {then}, without limit")
        return stops, goes

    def _total(self, die: Formula) -> Formula:
        return (
            tree.several(die, self.count) if isinstance(self.count, int) else tree.Repeated(self.count, die)
        )

    def _pooled(self, die: Formula, pool: Modifier | None) -> Formula:
        """Return the total of a pool whose size does not grow, once dice are kept or counted."""
        if not pool:
            return self._total(die)
        if not pool.faces:
            return pools.keeping(die, *self._kept(pool))
        self.said.append(f"count those that come to {_in_words(pool.faces)}")
        assert isinstance(die, Single | Exploding)
        return self._total(die.scored(pool.faces))

    def _kept(self, pool: Modifier, grows: bool = False) -> tuple[int, int, bool]:
        """Return how many dice are thrown, how many of them are kept, and whether those are the highest."""
        n, kind = self.count, pool.token.kind
        if not isinstance(n, int):
            raise ParseError("Dice are kept or dropped only where their number is fixed", pool.token)
        kept, highest = pool.number if kind[0] == "k" else n - pool.number, kind in ("kh", "dl")
        if not 1 <= kept <= n:
            problem = "That leaves no dice" if kept < 1 else f"That keeps more dice than the {n:,} thrown"
            raise ParseError(problem, pool.token)
        if kind[0] == "d" and grows:
            self.said.append(f"drop the {'lowest' if highest else 'highest'} {pool.number:,}")
        else:
            self.said.append(f"keep the {'highest' if highest else 'lowest'} {kept:,}")
        return n, kept, highest

    def _grown(self, stops: Single, goes: Single, explode: Modifier, pool: Modifier) -> Formula:
        """Return what is kept of a pool to which exploding faces add dice."""
        if pool.token.place < explode.token.place:
            text = self.tokens.text
            swapped = text[pool.last.end : explode.last.end] + text[pool.token.place : pool.last.end]
            meanings = self.tokens.respelled({"explode first": swapped}, pool.token, explode.last)
            raise ParseError(
                "Dice explode before any are kept or dropped, never after", explode.token, meanings
            )
        if goes.span.least <= max(stops.span.most, 0):
            problem = "Where new dice are kept or dropped, the faces that explode must be the highest"
            raise ParseError(problem, explode.token)
        n, kept, highest = self._kept(pool, grows=True)
        if pool.token.kind[0] == "d":
            return pools.GrownDropped(Exploding(stops, goes, n), pool.number, highest)
        return (
            pools.GrownKept(Exploding(stops, goes, n), kept)
            if highest
            else pools.keeping(stops, n, kept, False)
        )


def _compared(sign: str, face: int) -> Span:
    """Return the faces for which a comparison holds. Any other sign means equality."""
    least = {"<": -math.inf, "<=": -math.inf, ">": face + 1}.get(sign, face)
    return Span(least, {">": math.inf, ">=": math.inf, "<": face - 1}.get(sign, face))


def _comparisons(sign: str, face: int, modifier: str, prefix: str = "") -> Meanings:
    """Return a plain spelling for each meaning of a comparison. Roll20's < and > take in the face itself."""
    cases = [(sign if len(sign) == 2 and sign in COMPARISONS else "==", face, "")]
    if sign in ("<", ">"):
        cases = [(f"{sign}=", face, ", as Roll20 does"), (f"{sign}=", face + (1 if sign == ">" else -1), "")]
    return {
        f"{_VERBS[modifier]} {_in_words(_compared(s, end))}{who}": f"{prefix}{s}{end}"
        for s, end, who in cases
    }


def _asking(sign: str, number: str) -> str:
    """Return the advice for someone who compares the total."""
    question = f"total {'==' if sign == '=' else sign} {number}"
    return f'To compare the total, leave that out and ask for the odds of "{question}"'


def _in_words(faces: Span) -> str:
    if faces.least == -math.inf:
        return f"{faces.most:,} or less"
    if faces.most == math.inf:
        return f"{faces.least:,} or more"
    return f"{faces.least:,} to {faces.most:,}" if faces.width else f"{faces.least:,}"
