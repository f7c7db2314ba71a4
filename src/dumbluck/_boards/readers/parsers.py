"""Parsing JSON, pasted code, YAML and TOML into one kind of tree, the TreeNode. Nothing is run.

Python, JavaScript, R, C and JSON differ in little but punctuation, so one loose grammar serves: entries stand
between commas, semicolons or line ends, and an entry is `key = value` with any sign for "is", or a value alone.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, islice
from typing import Any, NamedTuple

from ..._base.errors import brief
from ..._base.tables import MOST_BYTES, too_large
from .draft import DEEPEST, error_at, not_understood, too_deep
from .lexicon import has_digits, is_number

_TOKEN = r"""(?xs)[ \t]*(?:
      (?P<skip>/\*.*?(?:\*/|\Z)|(?<!=[ ])\"\"\".*?\"\"\"|(?:\#|//|--[ ]|```)[^\n]*|<[A-Za-z][\w<>, ]{0,60}>)
    | (?P<text>\"\"\".*?\"\"\"|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.){0,300}+'|“[^”\n]{0,200}”|\u2018[^’\n]{0,200}’)
    | (?P<open>[\[{(]) | (?P<close>[\]})]) | (?P<stop>[,;\n])
    | (?P<sign>=>|->|→|<-|:=|(?<!:):(?!:)|(?<![=!<>])=(?!=)|to(?=[ ]+\d))
    | (?P<word>[-+]?\d[\w.]*|[^\W\d]\w*)
    | (?P<mark>"[^\n]*|.|\Z)
    )"""
_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_DECLARING = {"const", "let", "var", "my", "our", "int", "static", "final", "local", "val", "export", "new"}
_BLOCKS = {"def", "class", "if", "elif", "else", "for", "while", "try"}
# `if (square == 4) square = 14;` is a jump that only running the code would find.
_BRANCH = r"(?:==|\bcase|\bwhen) *(\d{1,9})\b\D{1,60}?(?:[^=!<>]=|return|->|<-|=>|\?|then) *(\d{1,9})\b"
_REMOVAL = r"\b(?:del|delete) +\w+\[\d+\]|\.(?:pop|remove|delete|erase)\([1-9]\d*\)"  # likewise
_LONG_KEY = re.compile(rf"""^[ \t\[]*([\w"'-]+ ?\. ?){{{DEEPEST}}}""", re.MULTILINE)  # slow to parse
_TEMPLATES = ("base", "common", "default", "defaults", "shared", "template")  # YAML keys, only to be merged


class TreeNode(NamedTuple):
    """A value with its key. Unlike a dict, a tree of these keeps lines, the text as written, and repeated keys."""

    place: str  # such as "line 4"
    key: str  # empty in a list
    value: "str | list[TreeNode]"
    written: str = ""  # the file's own words, where they are known

    @property
    def children(self) -> "list[TreeNode]":
        return [] if isinstance(self.value, str) else self.value

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def cells(self) -> list[str]:
        """Its children's text, if none of them holds others."""
        return [] if any(node.children for node in self.children) else [node.text for node in self.children]

    @property
    def is_row(self) -> bool:
        return bool(self.cells) and not any(node.key for node in self.children)

    @property
    def quoted(self) -> object:
        return self.written or ({self.key: self.plain()} if self.key else self.plain())

    def plain(self) -> Any:
        """Return the value as text, lists and dicts."""
        if self.children and all(node.key for node in self.children):
            return {node.key: node.plain() for node in self.children}
        return self.value if isinstance(self.value, str) else [node.plain() for node in self.value]


class _Token(NamedTuple):
    """A word, a text, a sign, or a pair of brackets with what they hold."""

    place: str
    sort: str
    text: str
    start: int
    end: int
    nodes: list[TreeNode] | None = None  # what stands inside brackets


def parse_literal(text: str) -> TreeNode:
    for branch in re.finditer(_BRANCH, text):
        if max(ends := {int(branch[1]), int(branch[2])}) > 6 and len(ends - {0, 1}) == 2:
            raise not_understood(_place_of(branch), branch[0])
    if removal := re.search(_REMOVAL, text):
        problem = f"'{removal[0]}' may take a jump away, and we run no code."
        raise error_at(_place_of(removal), problem, "List only what is left.")
    return TreeNode("", "", _Parser(re.sub(r"(?m)^#define[ \t]+(\w+)", r"\1 =", text)).entries(None, 0))


def _place_of(found: re.Match[str]) -> str:
    return f"line {found.string.count(chr(10), 0, found.start()) + 1}"


class _Parser:
    """A recursive-descent parser of the loose grammar, which notes constants and arrays as it goes."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens, self.end, self.constants = text, self._tokens(text), 0, dict[str, str]()
        self.arrays = set(re.findall(r"\b(\w{1,40})\[ *0*[1-9]\d* *\] *(?:[-+]?=|<-) *[-+]?\d", text))

    def _tokens(self, text: str) -> Iterator[_Token]:
        line = 1
        for found in re.finditer(_TOKEN, text):
            sort, self.end = str(found.lastgroup), found.end()
            if sort != "skip" and (piece := found[sort]):
                piece = _unquoted(piece) if sort == "text" else piece
                yield _Token(f"line {line}", sort, piece, *found.span(sort))
            line += found[sort].count("\n")

    def entries(self, opener: _Token | None, depth: int) -> list[TreeNode]:
        """Return the TreeNodes up to the bracket that closes `opener`, or up to the end of the text."""
        if depth > DEEPEST:
            raise too_deep()
        nodes, entry, growing = list[TreeNode](), list[_Token](), dict[str, list[TreeNode]]()
        for token in self.tokens:
            if token.sort == "close":
                if opener is None or _CLOSERS[opener.text] != token.text:
                    raise error_at(token.place, f"This {token.text} closes nothing. Check the brackets.")
                return nodes + self._added(entry, growing)
            if token.sort == "open":
                entry.append(token._replace(nodes=self.entries(token, depth + 1), end=self.end))
            elif token.sort != "stop":
                entry.append(token)
            elif token.text != "\n" or not entry or entry[-1].sort != "sign" or entry[0].text in _BLOCKS:
                nodes += self._added(entry, growing)
                entry = []
        if opener:
            raise error_at(opener.place, f"This {opener.text} is never closed. Is the file cut short?")
        return nodes + self._added(entry, growing)

    def _added(self, entry: list[_Token], growing: dict[str, list[TreeNode]]) -> list[TreeNode]:
        """Return an entry's TreeNode, or add it to an earlier one in `growing`, as for `snakes.put(16, 6)`."""
        if not entry:
            return []
        node, adds = self._node(entry)
        name = node.key.rpartition(" ")[2]
        if adds and node.key in growing:
            growing[node.key] += node.children
            return []
        if name in self.arrays and not adds and len({*re.findall(r"\b(?:\d\d+|[2-9])", node.written)}) < 2:
            if is_number(node.text) and "]" in node.written and node.text not in ("-1", "0"):
                raise not_understood(node.place, node.written)  # board[here] = 14
            jumps = any(is_number(each.key) or each.cells[1:] for each in node.children)
            if not (jumps or node.children[2:]):
                return self._last_index(node)  # it is only being declared or filled
        if adds or (name in self.arrays and node.children):
            growing[node.key] = node.children
        elif is_number(node.text) and not is_number(name):
            self.constants[name] = node.text
        return [node]

    def _last_index(self, node: TreeNode) -> list[TreeNode]:
        """Return the last index of an array such as `new int[N + 1]` or `[-1] * 101`, as a TreeNode with the key []."""
        text = re.sub(r"\w+", lambda word: self.constants.get(word[0], word[0]), node.written)
        sizes = re.findall(r"\b(\d{2,9})(?: ?\* ?(\d{1,4})\b)?( ?\+ ?1\b)?", text)[: text[:3] != "for"]
        return [TreeNode(node.place, "[]", str(int(n) * int(by or 1) - (not more))) for n, by, more in sizes]

    def _node(self, entry: list[_Token]) -> tuple[TreeNode, bool]:
        """Return an entry as a TreeNode, and whether it adds to a collection, as a call or `board[4] = 14` does."""
        place, written = entry[0].place, self._spelled(entry)
        signs = [at for at, token in enumerate(entry) if token.sort == "sign"]
        if not signs:
            value, name = self._value(entry), _name(entry) if entry[-1].nodes is not None else ""
            called = bool(name) and entry[-1].text == "(" and name.rpartition(" ")[2] not in self.arrays
            return TreeNode(
                place, name, [TreeNode(place, "", value, written)] if called else value, written
            ), called
        before, between, after = entry[: signs[0]], entry[signs[0] : signs[-1]], entry[signs[-1] + 1 :]
        value, name = self._value(after), _name(before)
        name = self._spelled(before) if before[1:] and not re.match(r"\D", name) else name
        if any(token.sort != "open" and has_digits(token.text) for token in between):  # more than a type
            value = self._spelled(entry[signs[0] + 1 :])
        if before and before[-1].text in ("+", "-"):  # board[4] += 10
            before, value = before[:-1], f"{before[-1].text}{value}"
        index = before[-1].nodes if before and before[-1].text == "[" else None
        if index and len(index) == 1 and isinstance(value, str) and re.match(r"\d|\[", str(index[0].plain())):
            jump = TreeNode(place, str(index[0].plain()), value, written)  # board[4] = 14, or Lua's [4] = 14
            return (TreeNode(place, name, [jump], written), True) if _name(before) else (jump, False)
        if entry[signs[0]].text == "<-" and is_number(name) and isinstance(value, str):
            name, value = value, name
        return TreeNode(place, name, value, written), False

    def _value(self, tokens: list[_Token]) -> str | list[TreeNode]:
        """Return what the brackets hold, as in `new Map([...])`; or else the text."""
        said = [token.text for token in tokens if token.sort == "word"]
        brackets = [TreeNode(token.place, "", token.nodes) for token in tokens if token.nodes is not None]
        if not brackets or any(is_number(word) or word in ("zip", "range") for word in said):  # to be run
            return tokens[0].text if len(tokens) == 1 else self._spelled(tokens)
        nodes = brackets.pop().children
        if said[-2:] == ["Map", "of"] and not len(nodes) % 2:
            return [b._replace(key=a.text) for a, b in zip(nodes[::2], nodes[1::2], strict=True)]
        earlier = [each for each in brackets if each.children[1:] and has_digits(each.plain())]
        return nodes if "for" in said else earlier + nodes

    def _spelled(self, tokens: list[_Token]) -> str:
        return self.text[tokens[0].start : tokens[-1].end] if tokens else ""


def _unquoted(text: str) -> str:
    try:
        return str(json.loads(text)) if "\\" in text else text[1:-1].strip('"')
    except ValueError:
        return text[1:-1]


def _name(tokens: list[_Token]) -> str:
    """Return what a declaration names: the `snakes` of `const int snakes[10][2]`."""
    said = [token.text for token in tokens if token.sort in ("word", "text")]
    return " ".join([text for text in said if text not in _DECLARING] or said)


def parse_toml(text: str) -> dict[str, Any]:
    if text.count(".") >= DEEPEST and _LONG_KEY.search(text):
        raise too_deep()
    try:
        return tomllib.loads(text)
    except ValueError as error:
        found = re.search(r" \(at line (\d+), column \d+\)", str(error))
        line = int(found[1]) if found else text.rstrip().count("\n") + 1
        written, problem = brief(text.split("\n")[line - 1].strip()), str(error).split(" (at ")[0]
    if problem.startswith(("Cannot overwrite", "Duplicate")):
        raise error_at(f"line {line}", f"{written} gives a second jump or value for the same key. Keep one.")
    raise error_at(f"line {line}", f'{written} is not TOML: {problem}. Write 4 = 14, or finish = "bounce".')


def lines_of(text: str, *keys: object) -> list[str]:
    """Return the first few lines of TOML that set these keys. tomllib keeps no lines, so they are searched for."""
    names = "|".join(re.escape(str(key)) for key in keys)
    found = re.finditer(rf"""\n[ \t\["']*(?:{names})[ \t"']*[]=.]""", f"\n{text}")
    return [f"line {text.count(chr(10), 0, key.start()) + 1}" for key in islice(found, 4)]


def toml_tree(value: Any, key: str = "") -> TreeNode:
    if isinstance(value, dict):
        return TreeNode("", key, [toml_tree(inner, name) for name, inner in value.items()])
    return TreeNode("", key, [toml_tree(inner) for inner in value] if isinstance(value, list) else str(value))


def _yaml_tree(documents: Iterable[Any], text: str) -> TreeNode:
    """Return the tree of some composed YAML documents, with merge keys (`<<`) carried out."""
    import yaml

    @cache
    def built(node: yaml.Node) -> tuple[TreeNode, int]:
        """Return our TreeNode for one of YAML's, and about how many bytes it would take with aliases expanded."""
        if isinstance(node.value, str):
            return TreeNode(f"line {node.start_mark.line + 1}", "", node.value), 100 + len(node.value)
        pairs = node.value if isinstance(node, yaml.MappingNode) else [(None, each) for each in node.value]
        if (size := sum(built(value)[1] for _, value in pairs)) > MOST_BYTES:
            raise too_large("The YAML expands to")
        own, merged = [], []
        for key, value in pairs:
            child, anchored = built(value)[0], text.startswith("&", value.start_mark.index)
            if not key:
                own.append(child)
            elif key.value == "<<":
                merged += [child] if isinstance(value, yaml.MappingNode) else child.children
            elif not (anchored and key.value in _TEMPLATES and "<<" in text):
                own.append(TreeNode(built(key)[0].place, str(built(key)[0].plain()), child.value))
        for other in merged:  # a mapping's own keys win, and then the earlier
            taken = {child.key for child in own}
            own += [child for child in other.children if child.key not in taken]
        return TreeNode(f"line {node.start_mark.line + 1}", "", own), size + 100

    return TreeNode("", "", [built(node)[0] for node in documents])


def parse_yaml(text: str) -> TreeNode:
    """Return the tree of a YAML file.

    `yaml.safe_load` would drop a repeated key, read 4:14 as 254, and expand aliases without limit.
    """
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        steps = {yaml.CollectionStartEvent: 1, yaml.CollectionEndEvent: -1}
        depths = accumulate(steps.get(type(event).__mro__[1], 0) for event in yaml.parse(text, loader))
        if any(depth > DEEPEST for depth in depths):
            raise too_deep()
        return _yaml_tree(yaml.compose_all(text, loader), text)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "an odd character")
        if "nesting depth" in str(problem):  # libyaml reads ahead, and has a limit of its own
            raise too_deep() from None
        place = f"line {mark.line + 1}" if mark else ""
        raise error_at(place, f"This is not YAML: {problem}. Check the indentation and brackets.") from None
