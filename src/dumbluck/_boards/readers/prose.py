"""Lines of words: the house rules that they state, the jumps in them, and titles and asides.

A sentence or a key that speaks of play is reduced to word stems, which must match one of our patterns in full.
In a line of notes, such as "a snake from 16 down to 6", each number takes its role from the words before it, and
the numbers are then paired off. One unknown word makes the line no jump, since "2 to 4 players" is not a ladder.
"""

import re
from typing import Any, NamedTuple

from ..._base.errors import brief
from ..._base.tables import naming
from ..settings import DEFAULTS, read_settings
from ..squares import effect_in, in_figures, label_in, read_effect
from . import lexicon as lex
from .draft import SKIP, Draft, Entry, Located, Tone, error_at, not_understood
from .lexicon import ARROW, FILLERS, FROM, PARTNER, TO, kind_of, says, vocabulary, words

# One of the ACTS is enough to speak of play. The PIECES do so with a condition, or in a sentence that is not
# about the board's LOOKS or its making.
_ACTS = vocabulary("""roll reroll turn again double miss skip lose forfeit bounce exact overshoot swap capture
    bump knock share opponent backward optional allow forbidden banned twice penalty handicap immune immunity
    overtake overtaking collide collision freeze frozen subtract multiply multiplier wrap reverse würfeln
    aussetzen rejouer relance turno""")
_PIECES = vocabulary("""die player people token square ladder snake slide start finish win move go land climb
    back wait forward home count lives you everyone nobody whoever leader rule stay stop extra card coin
    ones twos threes fours fives 6""")
_LIMITS = vocabulary("if unless only once twice must may cannot except until instead even odd")
_CONDITIONS = _LIMITS | vocabulary("both chain safe extra worth condition")
LOOKS = vocabulary("""made drawn drew paint print copy copied counted check bought design colour color picture
    photo image box wooden numbered edition version classic family favourite favorite fun luck thank hope enjoy
    animation animate sound show display theme style icon speed delay timeout message current""")
_IN_COLOUR = r"\b(is|are|in) (red|green|blue|yellow|orange|purple|pink|brown|black|white|gold)\b"
_SAME = {
    "roll": "throw thrown spin spinning",
    "die": "dice spinner",
    "extra": "additional bonus free",
    "token": "counter piece pawn",
    "square": "space cell tile",
    "snake": "chute",
    "start": "begin beginning enter entry",
    "finish": "end goal",
    "last": "final",
    "win": "winner winning won",
    "land": "reach",
    "exact": "exactly",
    "6": "sixes",
}
_FILLERS = vocabulary("""a an the if when whenever on onto at to for of in and then we you your their it its s is are
    be each every all any everyone player token game board rule must need require allow enable get give earn
    grant take have has will condition normal standard usual ordinary apply""")
_STEMS = {word: word for word in {*_ACTS, *_PIECES, *_CONDITIONS, *LOOKS, *_FILLERS, "send", "use"}}
_STEMS |= lex.meanings(_SAME)
_STEMS |= {
    form: stem
    for word, stem in _STEMS.items()
    for form in (f"{word}s", *(word.removesuffix("e") + ending for ending in ("es", "ed", "ing")))
    if word[1:] and form not in _STEMS
}
_SOME = r"\d{1,9}(?:\+|\s*(?:[-–]|to|or)\s*\d+)?"
_NOT_PLAY = rf"{_SOME} (players?|people)|\bage[sd]?:? {_SOME}|^\W*players:|\w+s (and|&) ladders(?! are| do)"
_SWITCH = re.compile(r"(?i)[:=,;|\t][ '\"]*(?:(true|yes|on|enabled)|false|no|off|0|disabled|none|null)\W*$")
# A key with these words changes the game even when it is false: it is a denial, or a part of the usual game.
_NEEDED = r"(^no|disable(?!d\W*$)|ignore|ladder|snake|chute|overshoot|exact|exceed)(?!.*(none|null)\W*$)"

# The patterns are for tidied words, each of which is followed by a space.
_FACES = r"(roll \d |(roll )?(6 |(\d )+or \d ))"
_AGAIN = "((roll|go|play) (die )?again |(extra|another) (roll|turn|go) )"
_END = r"(roll |land |number |win |finish |home |last |square |\d\d+ )*"
_PAST = f"{_END}(overshoot|(go )?(past|over|beyond)|too (high|far)) {_END}"
_EXACT, _STAY = f"{_END}exact {_END}", "(stays? (put |where )?|(do not|don t) move )"
_OTHERWISE = f"({_EXACT}(or |otherwise )?|(do not|don t) {_EXACT}|{_PAST})"
_RULES = (  # a setting, its value with {} for the numbers among the words, and the words
    ("again_on", "{}", f"{_FACES}(move )?{_AGAIN}|{_AGAIN}{_FACES}"),
    ("enter_on", "{}", f"{_FACES}(leave |move off )?start (move )?|start (?=roll){_FACES}"),
    ("start", "{}", "start (from )?(square )?[01] "),
    ("die", "{}d6", "(roll|use|play with) [2-9] die (add (them )?(up |together )?)?"),
    ("die", "d{}", r"(roll|use|play with) (d\d+ (die )?|\d+ sided die )"),
    ("finish", "exact", f"{_EXACT}|{_OTHERWISE}{_STAY}"),
    ("finish", "bounce", f"{_OTHERWISE}?(bounce (back )?|count back )((from )?finish |{_PAST})?"),
    ("bump", "true", "land (another|opponent) (square )?(send them|they go) (back )?(home|start) "),
)
_CLAUSES = (  # of the rules that every board has
    r"(roll |use )?(1 |single )?(6 sided )?die (1 - 6 )?|turn |(may |can )?share square ",
    "move (forward |along )?((by )?(that many |that number |number )(square )?(shown |roll )?(die )?)?",
    "(land )?(bottom |foot )?(ladder )?(climb (up )?|(go |move )?up )(top )?(ladder (top )?)?",
    "(land )?(head |top )?(snake (head )?)?(slide (down )?|(go |move )?down )(tail |bottom )?(snake (tail )?)?",
    "((young|old|high)est |1 |who |whoever |roll |die |number |see )+((go|play) first|start) ",
    "(2 )?tie roll again |(play )?(go )?clockwise |start off |puts? start |avoid snake ",
    r"(aim |race |first (1 )?|who |whoever |land |finish |home |(last )?square |\d\d+ |win )+",
)
_CONTENTS = r"(t?here|these|this|our|my|big|small|long|short|with|(\d+ )?(ladder|snake|square|x \d+)|grid) "
_USUAL = re.compile(f"(?>{'|'.join(_CLAUSES)})*|({_CONTENTS})*")
_HINTS = {  # the setting to suggest for a rule that has these words, but is not understood
    "restart_after=3": "(3|triple|consecutive) 6 .|6 row ",
    "again_on=6": rf"^(?=.*\d).*({_AGAIN}|reroll)",
    "enter_on=6": r"^(?!.*back)(.*\b\d (\w+ )?start|.*start (\w+ )?6 )",
    "finish=bounce": "bounce|count back",
    "finish=pass": "exact|overshoot|exceed",
    "die=2d6": r"([2-9]|pair) (\w+ ){0,2}die |die [2-9]|(\b|\d)d\d|sided",
    "bump=true": "capture|bump|knock|land (another|opponent)",
    "follow_jumps=true": "chain|cascad",
    "optional_ladders=true": "^(?=.*ladder).*(optional|choose|decline)",
}


def _stems(text: str) -> list[str]:
    """Return the stem of each word, with the numbers and any sign that changes what a number means."""
    text = re.sub(_NOT_PLAY, " ", in_figures(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text[:1000])).lower())
    text = re.sub(r"(?<=\d) ?(–|to|-) ?(?=\d)", "-", re.sub(_IN_COLOUR, "colour", text))
    said = re.findall(r"\d*d\d+|\d+|[^\W\d_]+|(?<=\d)-(?=\d)|[+%<>≠≤≥]", text)
    return [_STEMS.get(word, word) for word in said]


def _tidied(text: str) -> str:
    return "".join(f"{word} " for word in _stems(_SWITCH.sub("", text)) if word not in _FILLERS)


def _setting_in(tidied: str) -> tuple[str, str] | None:
    numbers = ",".join(re.findall(r"\d+", tidied))
    return next(((key, to.format(numbers)) for key, to, words in _RULES if re.fullmatch(words, tidied)), None)


def tone_under(heading: str) -> Tone:
    return Tone.RULE if says(heading, ["rules"]) else Tone.SENTENCE


def speaks_of_play(text: str, tone: Tone = Tone.LABEL) -> bool:
    """Return whether text may state a rule. The higher its `tone`, the fewer words of the game it takes."""
    said, switch = set(_stems(text)), _SWITCH.search(text)
    if tone == Tone.TITLE and not (switch or "6" in said):
        return bool(_setting_in(_tidied(text)))
    stated = (switch or tone >= Tone.SENTENCE) and not said & LOOKS
    about_pieces = (said & _PIECES or tone == Tone.RULE) and (stated or said & _CONDITIONS)
    return bool(said & _ACTS or about_pieces or _hints(text) or _setting_in(_tidied(text)))


def narrows(text: str) -> bool:
    """Return whether words beside a jump may make it less than a plain one, as "first time only" does."""
    return not (_LIMITS | vocabulary("roll turn again double optional")).isdisjoint(_stems(text))


def _hints(text: str) -> list[str]:
    return [setting for setting, words in _HINTS.items() if re.search(words, _tidied(text))]


def apply_rules(draft: Draft, own: dict[str, Any]) -> None:
    """Add the rules that are given in words to a file's `own` settings, and refuse those not understood."""
    for text, place in draft.rules:
        tidied, off = _tidied(text), (switch := _SWITCH.search(text)) and not switch[1]
        key, value = _setting_in(tidied) or ("", "")
        if off and key:
            key, value = (key, "pass") if value == "exact" else ("", "")
        elif not key and (off or not _USUAL.fullmatch(tidied)):
            _leave_out(text, place, draft, needless=bool(off and not re.search(_NEEDED, text.lower())))
        if key and key not in draft.given and (value, own.get(key)) != ("exact", "bounce"):
            setting = read_settings({key: value})[key]
            if own.get(key, setting) != setting:
                raise error_at(place, f"This says {key}={value}, but the file also says otherwise. Keep one.")
            if setting != DEFAULTS[key]:
                own[key] = setting
                draft.remarks.append(f"{brief(text)} is taken as {key}={value}.")


def _leave_out(text: str, place: str, draft: Draft, needless: bool) -> None:
    """Refuse an unknown rule, unless it is `needless` or the user has given the setting that it hints at."""
    hints = _hints(text)
    if not (needless or (hints and all(hint.split("=")[0] in draft.given for hint in hints))):
        ways = [f"Put a setting in its place, such as `{hint}`." for hint in hints[:1]]
        raise error_at(place, f"{text[:200]!r} may be a house rule, but not one that we know.", *ways, SKIP)
    draft.leave_out(text, place)


LONGEST_LINE = 20_000
_BACK = r"<[-–—=]{1,4}(?![-=>])|[←⇐⟵⬅]"
_NUMBER = r"(?:(?<![^\s(\[,;:=>|])[-−+](?=\d))?\d+(?:\.\d+)?"
_AN_END = r"(?:(?<=[>→] )|(?<=[>→])|(?<=\bto ))(?:the )?(?i:start|finish|end|goal)\b"
_TOKEN = re.compile(
    rf"(?P<back>{_BACK})|(?P<arrow>{ARROW})|(?P<number>{_NUMBER}|{_AN_END})|(?P<word>[^\W\d_]+)"
    r"|(?P<dash>[-–—−]+)|(?P<link>[:=]+)|(?P<stop>[,;|\t()\[\]{}])|(?P<odd>[+/×÷±^¬~?%$€£&<\u2200-\u22ff]|\.\.| \* )"
)
_BULLET_OR_COMMENT = re.compile(r"^\s*(?:[-*+•>]\s+)*(?:\[[ xX]\]\s*)?|\s(?:#|//)(?!\d).*$")
_COUNTED = re.compile(r"^([^\W\d_]{0,12} ?#?)\(?\d{1,4}(?:[.)]\s+|:\s+(?=\D*\d+\s*[^\d\s]))")  # "Ladder 3: "
_STATED_LENGTH = re.compile(r"\s*\([^()\d]{0,12}(\d{1,9})[^()\d]{0,12}\)\W{0,3}$")
_NO_JUMP = lex.DROPPED | vocabulary("player players age ages die dice spinner numbered not remove was used")
_SQUARES = r"(?:(?:if|when|you|land|landing|on|at|special|squares?|spaces?|tiles?|cells?)\b\W{0,3})*"
_SQUARES += r"(?P<squares>\d{1,9}(?:(?:, ?|,? (?:and|or|&) )\d{1,9})*)"
_THEN_EFFECT = re.compile(rf"(?i)\W*{_SQUARES}(?P<link>(?:\W|\b(?:and|then|says)\b)+)(?P<said>[^\W\d].*)")
_AFTER_EFFECT = re.compile(rf"(?i)(?P<said>\D.*?)(?:[:=,;|\t(]\W*|\b(?=on |at |if |when )){_SQUARES}[^\w+]*")


class _Number(NamedTuple):
    """A number in a line of notes, with what the words before it say of it."""

    text: str
    role: str | None
    before: set[str]  # the words and sorts of mark since the number before it
    kind: str | None


def read_note(text: str, place: str, kind: str | None = None, roles: tuple[str, ...] = ()) -> list[Entry]:
    """Return a line's entries, or none if a number is left over. `kind` and `roles` come from its header."""
    text = _BULLET_OR_COMMENT.sub("", text) if len(text) <= LONGEST_LINE else ""
    stated, counted = _STATED_LENGTH.search(text[-40:]), _COUNTED.sub(r"\1 ", text)
    for attempt in (counted,) if re.match(r"\d+[.)]\s", text) else (text, counted):
        if found := _effects(attempt, place) or _jumps(attempt, place, kind, roles):
            return found
        found = _jumps(attempt.removesuffix(stated[0]), place, kind, roles) if stated else []
        if stated and found and abs((found[-1].value or 0) - found[-1].origin) == int(stated[1]):
            return found
    return []


def _effects(text: str, place: str) -> list[Entry]:
    """Return the effects in "7, 12: miss a turn" or "miss a turn on 7 and 12", or in several such clauses."""
    for pattern in (_THEN_EFFECT, _AFTER_EFFECT) if len(text) < 300 and words(text) else ():
        if found := pattern.fullmatch(text):
            said, squares = found["said"].strip(' ,;|"'), [*map(int, re.findall(r"\d+", found["squares"]))]
            known = None if said.startswith("to ") else effect_in(said)  # "4 to 14" is a plain jump
            if pattern is _THEN_EFFECT and label_in(said):
                sure = not squares[1:] and not re.search(ARROW, found["link"])
            elif known and known.kind == "again" and pattern is _AFTER_EFFECT:
                sure = max(squares) > 6 or says(text, lex.SQUARE_WORDS)  # or it may be a face of the die
            else:
                sure = known is not None and not (squares[1:] and known.kind == "go to")
            if sure:
                return [lex.effect(square, said, place) for square in squares]
    parts = re.split(r"[,;.] ?(?=\D{0,8}\d+\W+[^\W\d])", text) if len(text) < 2000 else []
    each = [_effects(part, place) for part in parts if parts[1:]]
    return [entry for part in each for entry in part] if all(each) else []


def _jumps(text: str, place: str, kind: str | None, order: tuple[str, ...]) -> list[Entry]:
    """Return a line's jumps, by pairing off its numbers; or none if any word or number does not fit."""
    tail = effect_in(re.split(r"[\d,;(]", text[-80:])[-1])  # "4 -> 14, miss a go" is more than a jump
    others = " ".join(word for word in words(text) if word not in FILLERS)
    if says(text, _NO_JUMP) or (others and narrows(others)) or (tail and tail.end(0) is None):
        return []
    named, text = kind_of(text), re.sub(r"\([^()\d]*\)", " ", text)
    sure = re.search(f"{ARROW}|{_BACK}", text) is not None
    numbers = _numbers(text, lenient=sure or named not in (None, "jumps"))
    if not numbers or len(numbers) % 2 or (numbers[0].kind == "jumps" and "and" in words(text) and not sure):
        return []
    # With no link, one mark must stand within each pair and another between: "3,12 8,18". "4,0 1,000" is one pair.
    gaps = [gap.strip(" ") for gap in re.split(_NUMBER, text)[1:-1]]
    decimal = gaps[:1] == [","] and all(re.fullmatch(r"0+|\d{3}", end.text) for end in numbers[1::2])
    apart = len(numbers) == 2 or (len(set(gaps[::2])) == 1 and gaps[0] not in gaps[1::2] and not decimal)
    jumps: list[Entry] = []
    for first, second in zip(numbers[::2], numbers[1::2], strict=True):
        roles = _roles(first, second, order, bare=len(order) in (0, 2) and (apart or "(" in first.before))
        origin, end = lex.number(first.text), lex.number(second.text)
        unlinked = sure and len(numbers) > 2 and not second.before & {"ARROW", "BACK", "to"}
        if not roles or origin is None or unlinked or (jumps and first.before & {"ARROW", "BACK"}):
            return []  # "ladder 1: 4 7 -> 14" is not 1:4 and 7->14
        if end is None:
            jumps.append(lex.effect(origin, f"go to the {label_in(second.text)}", place))
        else:
            own = (second.kind if named == "jumps" else named) or kind
            jumps.append(lex.jump(dict(zip(roles, (origin, end), strict=True)), own, place, second.text))
    return jumps


def _numbers(text: str, lenient: bool) -> list[_Number]:
    """Return each number with what leads up to it. If `lenient`, unknown words may stand between the pairs."""
    numbers, before, kind = list[_Number](), list[str](), None
    for token in _TOKEN.finditer(text):
        sort, piece = str(token.lastgroup), token[0]
        if sort == "odd" or (sort == "number" and not (lex.is_number(piece) or label_in(piece))):
            return []
        if sort == "number":
            kind = lex.kind_among(before) or kind
            roles = [lex.ROLES[word] for word in before if word in lex.ROLES]
            numbers.append(_Number(piece, roles[-1] if roles else None, set(before), kind))
            before = []
        elif sort == "word":
            known = all(word in FILLERS or word in lex.ROLES or kind_of(word) for word in words(piece))
            glued = text[token.start() - 1 : token.start()].isdigit() and piece.lower() != "to"
            if glued or not (known or (lenient and not len(numbers) % 2)):
                return []
            before += words(piece)
        else:
            before.append("(" if piece in "([{" else sort.upper())
    return numbers


def _roles(first: _Number, second: _Number, order: tuple[str, ...], bare: bool) -> tuple[str, ...]:
    """Return the roles of two numbers, or none if they are no jump. If `bare`, they need no sign between them."""
    before, linked = second.before, second.before & {"LINK", "DASH"}
    ends = first.text in ("0", "1") and {"and", "finish"} <= before  # "start on 1 and finish on 100"
    a_range = ("squares" in first.before or ends) and not first.kind  # "squares 1-100"
    if lex.LENGTH in (first.role, second.role) or ("ARROW" in before and linked) or a_range:
        return ()
    if "BACK" in before:
        return TO, FROM
    if "ARROW" in before:
        return () if first.role == TO or before & lex.NEEDS_TO else (FROM, TO)
    if second.role:
        return (PARTNER[second.role], second.role) if first.role in (None, PARTNER[second.role]) else ()
    listed = "and" in before and "between" not in first.before  # "snakes on 16 and 47"
    if before & lex.NEEDS_TO or listed or not (linked or (bare and not first.role)):
        return ()
    usual = (FROM, TO if "DASH" in before else lex.EITHER)
    return (first.role, PARTNER[first.role]) if first.role else order[:2] or usual


COMMENT = re.compile(r'[\s",;]*(#(?![,;|\t]|N/A|[A-Z/0]+[!?]|#+[,;|\t])|//|%|<!--)')  # not #REF! or ####
_NO_SQUARES = rf"{_SOME} (players?|people|minutes|years?|tokens|counters|pieces|rows|columns)\b"
_NO_SQUARES += rf"|\b(ages?|players|version):? {_SOME}|(?<![-/.\d])\b(19|20)\d\d\b(?!\W\d)"
_NO_SQUARES += r"|(start|begin)s? (on|at|from) (square |space )?[01]\b|(?<=numbered )(from )?1 ?([-–]|to) ?"
_NO_SQUARES += r"|\b\d?d\d+\b|\d+[ -]sided"
_DATES = r"\d{1,4}([-/.])\d\d?\1\d{1,4}|\d\d?:\d\d(:\d\d)?|(\d\d?\W{1,2})?(19|20)\d\d(\W\d+)?"
_IN_TITLES = _DATES + r"|\d\.\d+|[a-z]{3}\d+"
_GOAL = r"(?=.*\b(first|last|final|goal|aim|object|reach)).*\b(win|won|finish)|.*\b(numbered|exact|bounce)"
_A_NAME = r"(?i)\W*(our|my) (\S+ ){0,2}\S+$|(\S+ ){1,5}(game|board|race|edition)\W*$"
_A_SQUARE = r"^\W*\d+ ?[:,;=|\t–-]\W*[a-z]{2}|\b(square|space|tile|cell|lands? on|landing on) \d"


def half_a_jump(text: str) -> bool:
    """Return whether a number has an arrow or "to" beside it, as in a jump that was not understood."""
    figures = re.sub(lex.SPELLED, "0", text.lower())
    return bool(re.search(rf"\d\s*({ARROW}|to\b)|({ARROW}|\bto)\s*\d", figures))


def tone_of(text: str, at_top: bool) -> Tone:
    """Return what sort of text a line is, by its shape alone. Only those above the first jump may be titles."""
    said, end = re.findall(r"[^\W\d_]+", text), text.rstrip('*",;| ')[-1:]
    named = all(word.istitle() or len(word) < 4 for word in said) or re.match(_A_NAME, text)
    if at_top and named and end != ".":
        return Tone.TITLE
    return Tone.SENTENCE if end == "." or (said[4 if at_top else 2 :] and end != ":") else Tone.LABEL


def read_sentences(text: str, place: str, draft: Draft, tone: Tone, title: int = -1) -> None:
    """Add text with no jump to the Draft, as rules, sizes or asides. A title may hold dates and `title` numbers."""
    unnumbered = re.sub(r"^\W*\d\d?[.)] (?=\D{8})", "", text).strip(' ,;|"')
    if unnumbered != text.strip(' ,;|"') and effect_in(unnumbered):
        problem = f"{brief(text)} may be about a square, or be one of a numbered list."
        raise error_at(place, problem, 'Write a square as "7: miss a turn".')
    comment = COMMENT.match(text)
    draft.sizes += [Located(text, place)] * bool(re.search(lex.SIZE, text))
    for sentence in [unnumbered] if comment else re.split(r"(?<=..[.!?]) +(?=\D)", unnumbered):
        rest = re.sub(lex.SIZE, "", re.sub("[*`]", "", sentence).replace("_", " ")).lower()
        if rule := not comment and speaks_of_play(sentence, tone):
            draft.rules.append(Located(sentence, place))
        elif tone >= Tone.SENTENCE or re.search(r"\d", re.sub(_IN_TITLES, "", rest)):
            draft.leave_out(sentence, place)
        rest = re.sub(_NO_SQUARES, "", rest)
        squares = set(re.findall(r"\d\d+", rest))
        if not comment and len(squares) == 1 and re.match(_GOAL, rest) and kind_of(rest) in (None, "jumps"):
            draft.set("goal", squares.pop(), place)
        elif not comment and (not rule or squares or re.search(f"{ARROW}|{_A_SQUARE}", rest)):
            _check_numbers(re.sub(_IN_TITLES, "", rest) if title >= 0 else rest, text, place, title)


def _check_numbers(rest: str, text: str, place: str, title: int) -> None:
    """Refuse the text if a number in its unexplained `rest` could be a square."""
    numbers, spelled = re.findall(r"\d{1,18}", rest), re.findall(lex.SPELLED, rest)
    kind = kind_of(rest) not in (None, "jumps")
    if len(numbers) == 1 and not kind and re.search(_A_SQUARE, rest):
        with naming(place):
            read_effect(int(numbers[0]), re.sub(r"^\D*\d+\W*", "", text))
    own = [word for word in words(rest) if len(word) > 2 and word not in {*lex.ROLES, *FILLERS, *spelled}]
    a_title = len(numbers) <= title and (title > 1 or own[1:] or set(own) - lex.KINDS.keys())
    two = len(numbers + spelled) > 1 and (kind or not own)
    if two or (numbers and not a_title) or (half_a_jump(rest) and (numbers or kind or spelled[1:])):
        raise not_understood(place, text)
