"""Finding the jumps and settings in a tree: mappings, pairs, objects and arrays, under any wrapping.

What stands under an unknown key is left out only if nothing in it could be jumps or a rule.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, zip_longest

from ..._base.errors import brief, unknown
from ..._base.tables import Row, Sheet
from ..saving import OWN_KEYS, check_format
from ..settings import KEYS
from ..squares import effect_in
from . import lexicon as lex
from .columns import PAIR, add_list, add_section, from_header, plain_mark
from .draft import TWO_COLUMNS, Draft, Entry, HeadingScope, Located, Tone, error_at, not_understood, unsure
from .lexicon import has_digits, is_number, kind_of, number, off_topic, role_of, says, vocabulary, words
from .parsers import TreeNode
from .prose import LOOKS, read_note, read_sentences, speaks_of_play, tone_under
from .resolution import highest_square, stated_sizes
from .sheets import SheetReader

_WRAPPERS = vocabulary("""board game config settings rules options house special squares tiles cells effects events
    actions""")
# Beside "ladders" in a key, these words change nothing. Any other may: "old_ladders", "ladder_colors".
_PLAIN = vocabulary("""and or n the my our all board game positions locations pairs table df data list array dict
    map put add append push back insert set emplace self this std of hash unordered dictionary vector mapping integer
    int private public readonly mut auto small big short long update extend""").union(lex.SQUARE_WORDS)
_CREDITS = vocabulary("description author comment comments notes note version schema year id")
_DRAWING = vocabulary("path curve points")  # within a jump


class TreeReader:
    """Reads one tree into a Draft. With `strict`, a key that is not known is an error."""

    def __init__(self, draft: Draft, strict: bool = False) -> None:
        self.draft, self.strict = draft, strict
        self.unknown: list[tuple[list[TreeNode], HeadingScope]] = []  # under names that we do not know

    def read(self, tree: TreeNode) -> None:
        """Read all that has a known key, which shows how high a square can be, and then judge the rest."""
        only = tree.children[0] if len(tree.children) == 1 and not tree.children[0].key else tree
        settings = any(lex.setting_key(each.key) and not role_of(each.key) for each in only.children[:100])
        self._read(only if settings else tree, HeadingScope())
        known = [highest_square(entry) for section in self.draft.sections for entry in section.entries]
        last = 1.5 * max(100, *known, *stated_sizes(self.draft)[:1]) if known else math.inf
        for nodes, scope in self.unknown:  # which grows as it is read
            for pair in _twins(nodes, last):
                raise not_understood(pair[0].place, {node.key: node.plain() for node in pair})
            for node in nodes:
                credit = says(node.key, _CREDITS)
                among = scope.kind and has_digits(node.quoted) and not (credit or off_topic(node.key))
                rules = any(_rules_in(inner, scope) for inner in _flattened(node, f"{node.key} "))
                if among or (rules and not says(node.key, ["players"])) or _could_be_jumps(node, last):
                    self._read_unknown(node, scope)
                elif node.value and not credit:
                    self.draft.leave_out(node.key, node.place)

    def _read_unknown(self, node: TreeNode, scope: HeadingScope) -> None:
        """Read jumps under an unknown key as a source of their own, which must not make a second board."""
        key, before, kind = node.key, len(self.draft.sections), kind_of(node.key)
        part = _names_jumps(key) or bool(scope.kind and not kind)
        kind = kind if kind not in (None, "jumps") else scope.kind or kind
        self._read(node, HeadingScope(kind, key, f"{scope.source}/{key}", part))
        found = [entry for section in self.draft.sections[before:] for entry in section.entries]
        lone = before and not part and len(found) == 1 and found[0].kind == "jumps"
        effects = not part and any(entry.value is None for entry in found)  # they may be cards
        other = off_topic(key) or says(key, {*lex.DROPPED, "old"})
        if lone or effects or (other if found else not node.children):
            raise unsure(node.place, node.quoted)
        if found and not part:
            self.draft.remarks.append(f"The numbers under {brief(key)} are taken as jumps.")

    def _read(self, node: TreeNode, scope: HeadingScope) -> None:
        """Sort a node's children into texts, rows, records, groups and named values, and read each sort."""
        nodes = node.children if isinstance(node.value, list) else [node._replace(key="")]
        lists = [each.cells for each in nodes if each.is_row and not each.key]
        if len(lists) == len(nodes) > 1 and add_list(lists, node.place, scope, self.draft):
            return
        texts, rows, named, groups, entries = list[TreeNode](), list[TreeNode](), list[TreeNode](), [], []
        for each in nodes:
            if is_number(each.key):
                entries += self._square(each, scope)
            elif each.key or not each.children or (each.is_row and len(each.value) < 6):
                (named if each.key else rows if each.children else texts).append(each)
            elif found := self._record(each, scope):
                entries += found
            else:
                groups.append(each)
        among_jumps = bool(rows) or any(entry.value for entry in entries)
        add_section(entries + self._texts(texts, scope, among_jumps, bool(named)), scope, self.draft)
        self._rows([(row.place, row.cells) for row in rows], scope)
        for group in groups:
            numbers = [*_numbers_in(group)] if among_jumps or (group.cells and not group.is_row) else []
            if numbers if among_jumps else numbers[1:] and scope.source:
                raise not_understood(group.place, group.quoted)  # it stands for a jump, but is not one
            apart = scope._replace(source=f"{scope.source}/{id(group)}", part=True)
            self._read(group, apart if groups[1:] else scope)
        found = self._record(node._replace(value=named), scope) if scope.name else []
        if found and found[0].value is not None:
            add_section(found, scope, self.draft)
        else:
            self._named(named, scope, among_jumps)

    def _texts(
        self, nodes: list[TreeNode], scope: HeadingScope, among_jumps: bool, in_code: bool
    ) -> list[Entry]:
        """Return the entries in values with no key: an entry for each square, one pair, or jumps in words."""
        texts, entries = [node.text for node in nodes], []
        if not texts or add_list([texts], nodes[0].place, scope, self.draft):
            return []
        if len(texts) == 2 and all(map(is_number, texts)):
            return PAIR.read(texts, nodes[0].place, scope.kind, self.draft)
        for node in nodes:
            for line in node.text.split("\n"):
                entries += (found := read_note(line, node.place, scope.kind))
                listed = is_number(line) and not in_code
                suspect = scope.kind or among_jumps or listed or _could_be_jumps(node)
                if not found and has_digits(line) and suspect:
                    raise not_understood(node.place, ", ".join(texts) if listed else node.quoted)
                if not (found or in_code):
                    read_sentences(line, node.place, self.draft, scope.tone)
        return entries

    def _rows(self, rows: Sequence[tuple[str, Sequence[str]]], scope: HeadingScope) -> None:
        sheet = Sheet("", [Row(int(place[5:] or 0), list(cells), ", ".join(cells)) for place, cells in rows])
        SheetReader(sheet, scope, self.draft).read()

    def _record(self, node: TreeNode, scope: HeadingScope) -> list[Entry]:
        """Return the entries of an object that is one jump or one square, such as {"from": 4, "to": 14}."""
        own = tuple(each.key for each in node.children if not each.children)
        if not (from_header(own, ends=False) and all(words(each.key) for each in node.children)):
            return []
        cells = [*_flattened(node)]
        schema = from_header(tuple(each.key for each in cells), ends=False)
        lists = [each for each in cells if each.children and not says(each.key, _DRAWING)]
        if not schema or any(map(_could_be_jumps, lists)):
            return []
        return schema.read([each.text for each in cells], node.place, scope.kind, self.draft)

    def _square(self, node: TreeNode, scope: HeadingScope) -> list[Entry]:
        """Return the entries under a number: 4: 14, 4: {"to": 14}, 7: "miss a turn", or a whole numbered jump."""
        place, said = node.place, node.text
        if node.children:
            found = self._record(node, scope)
            if not found or found[0].value is None or found[0].sense == lex.NUMBERED:
                found = self._record(
                    TreeNode(place, "", [TreeNode(place, "from", node.key), *node.children]), scope
                )
        elif not (scope.kind and words(said) and (found := read_note(f"{node.key} -> {said}", place))):
            found = PAIR.read((node.key, said), place, scope.kind, self.draft)
        if not found and (has_digits(said) or not said):
            raise not_understood(place, node.quoted)
        return found or [lex.effect(number(node.key) or 0, said, place)]

    def _named(self, nodes: list[TreeNode], scope: HeadingScope, among_jumps: bool) -> None:
        """Read the values whose keys are known, and put the others aside to be judged at the end."""
        earlier, others = dict[str, TreeNode](), []
        for node in self._without_columns(nodes, scope):
            if node.key in earlier and _could_be_jumps(earlier[node.key]):  # to replace it, or add to it?
                raise error_at(node.place, f"{brief(node.key)} is given twice. Keep one, or join them.")
            earlier[node.key] = node
            if not self._known(node, scope):
                if self.strict and not scope.kind:
                    raise unknown("key", node.key, OWN_KEYS)
                if among_jumps and len(node.key) < 3 + 2 * has_digits(node.key):  # a slip, such as "l6": 6
                    raise not_understood(node.place, node.quoted)
                others.append(node)
        self.unknown.append((others, scope))

    def _without_columns(self, nodes: list[TreeNode], scope: HeadingScope) -> list[TreeNode]:
        """Read the lists that are a table's columns, or its header and rows, and return the other nodes."""
        for header in (node for node in nodes if len(node.value) < 30 and from_header(tuple(node.cells))):
            tables = [node for node in nodes if node.children and all(row.is_row for row in node.children)]
            self._rows([(row.place, row.cells) for node in tables for row in (header, *node.children)], scope)
            return [node for node in nodes if node not in (header, *tables) and node.key != "index"]
        lists = [node for node in nodes if any(map(is_number, node.cells)) and node.key != "squares"]
        lists = [node for node in lists if role_of(node.key) or node.key.lower() in lex.SQUARE_WORDS]
        kinds = [node for node in nodes if node.cells and all(map(kind_of, node.cells))]
        lists += [node for node in kinds if lists and len(node.cells) == len(lists[0].cells)]
        if not (schema := from_header(tuple(node.key for node in lists))):
            return nodes
        for first, second in ((lists[one.at], lists[other.at]) for one, other in schema.pairs):
            keys, both = [each.key for each in first.children], f"{first.key} and {second.key}"
            if keys != [each.key for each in second.children]:
                raise error_at(first.place, f"{both} do not match up. Give each jump both ends.")
            highest = max(number(cell) or 0 for cell in first.cells + second.cells)
            squares = (scope.kind or kind_of(first.key)) and highest > 10
            if any(map(words, keys)) or (len(keys) == 2 and first.key[-1] not in "sS" and not squares):
                raise error_at(first.place, f"{both} may be rows and columns, not squares.", TWO_COLUMNS)
        table = zip_longest(*([node.key, *node.cells] for node in lists), fillvalue="")
        self._rows([(lists[0].place, cells) for cells in table], scope)
        return [node for node in nodes if node not in lists]

    def _known(self, node: TreeNode, scope: HeadingScope) -> bool:
        """Read an item whose key means something."""
        key, text, said = node.key, node.text, words(node.key)
        setting = None if scope.kind and role_of(key) else lex.setting_key(key, text)
        setting = "size" if said == ("board",) and re.fullmatch(lex.GRID, text) else setting
        may_hold_more = setting in (*KEYS[1:], "dice", "sides") or (setting, len(node.cells)) == ("size", 2)
        holder = not has_digits(key) and (node.children or (has_digits(text) and not setting))
        if said == ("format",) and is_number(text):
            check_format(text)
        elif key == "[]" and text.isdecimal():
            self.draft.settings.setdefault("array", Located(int(text), node.place))
        elif said == ("board",) and is_number(text):
            self.draft.sizes.append(Located(f"board: {text}", node.place))
        elif says(key, lex.COUNTING) and (kind := kind_of(key) or scope.kind) and is_number(text):
            self.draft.counts.append((number(text) or 0, kind, node.place))
        elif setting in ("dice", "die", "size") and isinstance(node.plain(), dict):
            for inner in node.children:  # "dice": {"count": 2, "sides": 6}
                if not self._known(inner._replace(key=f"{key} {inner.key}"), HeadingScope()):
                    self._named([inner], HeadingScope(), among_jumps=False)
        elif setting and (may_hold_more or isinstance(node.value, str)):
            if node.children or text.lower() not in lex.BLANKS:
                self.draft.set(setting, node.plain(), node.place)
        elif holder and _names_jumps(key):
            whole = kind_of(key) == "jumps" and any(says(each.key, lex.KINDS) for each in node.children)
            part = scope.part and not key.lower().endswith("s")
            self._read(node, HeadingScope(scope.kind if whole else kind_of(key), key, scope.source, part))
        elif holder and said and _WRAPPERS.issuperset(said) and (node.children or "special" in said):
            self._read(node, scope if scope.kind else scope._replace(name="", tone=tone_under(key)))
        elif found := _effect_on(node):
            add_section(found, scope, self.draft)
        elif rules := _rules_in(node, scope):
            for rule in rules:
                read_sentences(rule, node.place, self.draft, Tone.RULE)
        else:
            return False
        return True


def _flattened(node: TreeNode, above: str = "") -> Iterator[TreeNode]:
    """Yield an object's values. Those of an object within it get both keys, as "action type"."""
    for inner in node.children:
        if inner.children and all(words(each.key) for each in inner.children):
            yield from _flattened(inner, f"{above}{inner.key} ")
        else:
            yield inner._replace(key=above + inner.key)


def _effect_on(node: TreeNode) -> list[Entry]:
    """Return the effects in "miss_turn": [7, 12]. One small number alone may be a face, or how many turns."""
    squares = node.cells if node.is_row else [node.text] * ((number(node.text) or 0) > 6)
    said = re.sub(r" (square|space|tile|cell)s$", " on square", " ".join(words(node.key)))
    found = read_note(f"{said}: {', '.join(squares)}", node.place) if squares else []
    return found if found and found[0].value is None else []


def _rules_in(node: TreeNode, scope: HeadingScope) -> list[str]:
    """Return the rules that a node may state: its sentences, or its key with its value. Code states none."""
    values, said = node.cells if node.is_row else [node.text], words(node.key)
    literal = re.search(r"""(?i)^$|["'\]]$|[:=] *(\d+|true|false)$""", node.written)
    aside = says(node.key, {*LOOKS, "comment", "comments"}) or sum(map(is_number, values)) > 3
    if aside or not (literal and said and any(values)):
        return []
    if any(words(value)[2:] for value in values):
        tone = max(scope.tone, tone_under(node.key))
        return [value for value in values if speaks_of_play(value, tone) and not read_note(value, "")]
    text = f"{node.key}: {', '.join(values)}"
    variable = not said[1:] and is_number(node.text) and not has_digits(node.key)  # such as `turn = 1`
    return [text] * ((speaks_of_play(text) and not variable) or scope.tone == Tone.RULE)


def _names_jumps(key: str) -> bool:
    others = [word for word in words(key) if word not in _PLAIN]
    return bool(others) and all(len(word) > 1 and kind_of(word) for word in others)


def _could_be_jumps(node: TreeNode, last: float = math.inf) -> bool:
    """Return whether anything in an item looks like squares that lead to others, none beyond `last`."""
    key, inner, numbers = node.key, node.children, [*_numbers_in(node._replace(key=""))]
    if not inner:
        text = f"{key} {node.text}" if re.search(r"\b\d+\b", key) else node.text
        entries = [entry for line in text.split("\n") for entry in read_note(line, "")]
        if is_number(key) and any(effect_in(entry.said) for entry in entries):
            return True
        noted = [[entry.origin, entry.value] for entry in entries if entry.value]
        loose = [*map(int, re.findall(r"(?<![\w.#])\d{1,9}(?!\w|\.\d)", text))]
        loose = loose if max([0, *loose]) > 6 and not says(key, _CREDITS) else []
        return not off_topic(f"{key} {text[:200]}") and (_fit(noted, last) or _fit([loose], last))
    rows = [row for each in inner if not words(each.key) and len(row := [*_numbers_in(each)]) > 1]
    if off_topic(key):  # even so, a plain table of squares is in doubt
        plain = (rows[1:] or inner[0].key) and all(each.is_row or not each.children for each in inner)
        rows = [row if plain and len(row) == 2 and max(row) > 6 else [] for row in rows]
        objects = [each for each in inner if words(each.key) and each.children]
        return _fit(rows, last) or any(_could_be_jumps(each, last) for each in objects)
    if node.is_row and not len(numbers) % 2 and (max(numbers) > 6 if numbers[2:] else key[-1:] not in "sS"):
        rows = [numbers[at : at + 2] for at in range(0, len(numbers), 2)]  # but not `traps = [5, 9]`
    every_square = numbers[8:] and any(plain_mark([*enumerate(numbers, first)]) for first in (0, 1))
    ends = {role_of(each.key) for each in inner if is_number(each.text) and not off_topic(each.key)}
    a_destination = ends - {None, lex.FROM, lex.LENGTH} and (numbers[1:] or not words(key))
    named = tuple(each.key for each in inner[:50] if is_number(each.text))
    if from_header(named) or (named and any(effect_in(each.text) for each in inner[:50])):
        return True
    if _fit(rows, last) or a_destination or (numbers and kind_of(key)) or any(_twins(inner, last)):
        return True
    if every_square and any(1 < abs(n) <= last and n - at not in (0, 1) for at, n in enumerate(numbers)):
        return True
    unjudged = [each for each in inner if words(each.key) or not each.is_row or not rows]
    return any(_could_be_jumps(each, last) for each in unjudged)


def _twins(nodes: list[TreeNode], last: float) -> Iterator[tuple[TreeNode, TreeNode]]:
    """Yield two lists, or two numbers named as ends, that could be where jumps start and where they end."""
    ends = [node for node in nodes[:200] if role_of(node.key) and not off_topic(node.key)]
    for one, other in combinations(ends, 2):
        if from_header((one.key, other.key)) and _fit([[*_numbers_in(one), *_numbers_in(other)]], last):
            yield one, other
    lists = [node for node in nodes[:200] if node.key and node.is_row and not off_topic(node.key)]
    for one, other in combinations(lists, 2):
        rows = [[number(a) or 0, number(b) or 0] for a, b in zip(one.cells, other.cells, strict=False)]
        if len(one.cells) == len(other.cells) > 1 and not kind_of(one.key) and _fit(rows, last):
            yield one, other


def _fit(rows: list[list[int]], last: float) -> bool:
    """Return whether at least half of some rows could be jumps, each from a square of its own."""
    fitting = [row for row in rows if len(set(row)) > 1 and max(map(abs, row)) <= last]
    origins = {row[0] for row in fitting if row[0] > 0 and (any(row[1:]) or row[0] > 6)}
    return 2 * len(origins) >= len(rows) > 0


def _numbers_in(node: TreeNode) -> Iterator[int]:
    if not off_topic(node.key):
        yield from (value for value in map(number, (node.key, node.text)) if value is not None)
        yield from (value for inner in node.children for value in _numbers_in(inner))
