"""Branches, joins and loops, and the phi nodes that put variables in SSA form.

Compiling follows one path at a time. `leave` puts the path aside, and `join` takes up some that were put aside. Code
that ends the path, as `return` does, raises Unreachable.

A list stays in registers until it *escapes*: it is put in memory, grows in a loop, or meets too many others at a
join. Only then, and only on that path, is it written to the arena (partial escape analysis).
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple, NoReturn

from .. import Guess, NotCompilable, WrongGuess
from ..inference import Layout
from ..values import (
    LOST,
    UNBOUND,
    Array,
    Either,
    Handle,
    List,
    Number,
    Ref,
    Row,
    Value,
    Word,
    walk,
)
from . import arena, memory
from .builder import Block, Builder, Exhausted, Module, Unreachable
from .ranges import hull
from .shapes import BLANK, Shape, build, flatten, options_of, select_among, signature, unite, widen, width

Environment = dict[Hashable, Value]  # variables, and the contents of lists

MOST_ATTEMPTS = 20  # for a loop's variables to settle on their shapes
RESULT = "result"  # the key under which the values that paths bring are joined, as a variable is
MOST_LISTS = 4  # in registers, that one value may be any of


class Path(NamedTuple):
    """A point in the code that is yet to be continued, with its variables and the value that it brings."""

    block: Block
    env: Environment
    value: Value = None


class Handler(NamedTuple):
    """An `except` clause, and the paths that come to it. Where there are None, the error must bail out."""

    catches: Any
    paths: list[Path] | None


def lists_in(value: Value) -> tuple[List, ...]:
    if not isinstance(value, Row | Either):
        return (value,) if isinstance(value, List) else ()
    return tuple(one for one in walk(value) if isinstance(one, List))


class FlowBuilder(Builder):
    """A Builder that keeps the environment of the present path."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.env: Environment = {}
        self.handlers: tuple[Handler, ...] = ()  # innermost first

    @property
    def site(self) -> int:
        return 0

    def name_of(self, key: Hashable) -> Hashable:
        """Return what a key of the environment is called in every pass, or None if there is no such name."""
        return None

    def layout(self, kind: Any, *role: Hashable) -> Layout:
        """Return the layout for what is made at the present site."""
        return self.inference.layout(kind, self.site, *role)

    def guard(
        self, condition: Word, construct: str | Guess, error: type[BaseException] | None = None
    ) -> None:
        if (caught := self.catching(error)) is None:
            super().guard(condition, construct)
        else:
            fine, failed = self.fork(condition)
            caught += failed
            self.join(fine)

    def bail_out(self, construct: str | Guess, error: type[BaseException] | None = None) -> NoReturn:
        if (caught := self.catching(error)) is None:
            super().bail_out(construct)
        caught.append(self.leave())
        raise Unreachable

    def catching(self, error: type[BaseException] | None) -> list[Path] | None:
        """Return the paths of the clause that catches an error here, or None if none does."""
        return next((one.paths for one in self.handlers if error and issubclass(error, one.catches)), None)

    def escaped(self, value: Value) -> Value:
        """Return a value with each of its lists in memory, and a Ref in its place."""
        if isinstance(value, List):
            if isinstance(items := self.env[value], Row):
                self.env[value] = LOST
                items = self.storable(items)
                memory.hold_items(layout := self.inference.layout(tuple, value.site), [items])
                array = memory.new_array(self, layout, items.length, memory.SPARE)
                memory.copy_items(self, array, 0, items)
                self.env[value] = memory.new_list(self, self.inference.layout(list, value.site), array)
            if self.env[value] is LOST:
                raise self.refusal("a list that holds itself")
            return self.env[value]
        if not lists_in(value):
            return value
        if isinstance(value, Row):
            return Row(value.kind, tuple(map(self.escaped, value.items)), value.length)
        return select_among(self, list(map(self.escaped, value.options)), [value.word])[0]

    def storable(self, value: Value) -> Value:
        """Return a value as it is put in memory."""
        value = self.escaped(value)
        if any(isinstance(one, Handle) and one.serial for one in walk(value)):
            raise self.refusal(
                "an inner function or a generator that is kept in an object or a long list",
                "Keep a number or a name there, and choose the function by it.",
            )
        return value

    def unitable(self, values: Sequence[Value]) -> Sequence[Value]:
        """Return the values ready to be united, with their lists in memory if need be."""
        return list(map(self.escaped, values)) if _must_escape(values, [self.env]) else values

    def leave(self, value: Value = None) -> Path:
        return Path(self.block, self.env, value)

    def fork(self, condition: Word) -> tuple[list[Path], list[Path]]:
        """Branch, and return the paths on which a condition holds and those on which it does not: at most one each."""
        if isinstance(condition, int):
            return ([self.leave()], []) if condition else ([], [self.leave()])
        bit, yes, no = self.bit(condition), self.new_block(), self.new_block()
        self.write(f"br i1 {bit}, label %{yes.label}, label %{no.label}")
        return [Path(yes, self.env)], [Path(no, dict(self.env))]

    def follow(self, paths: Sequence[Path], action: Callable[[], Value]) -> list[Path]:
        """Join some paths and act. Return the path that comes out, if one does."""
        try:
            self.join(paths)
            return [self.leave(action())]
        except Unreachable:
            return []

    def join(self, paths: Sequence[Path]) -> Value:
        """Go on from where these paths meet, with phi nodes for what differs. Return the value that they bring."""
        paths = [path for path in paths if not path.block.discarded]
        if not paths:
            raise Unreachable
        if len(paths) == 1:
            self.block, self.env, value = paths[0]
            return value
        paths = [Path(path.block, {**path.env, RESULT: path.value}) for path in paths]
        env, differing = self._reconciled(paths)
        envs = [path.env for path in paths]
        shapes = {key: unite(each[key] for each in envs if key in each) for key in differing}
        meeting = self.new_block()
        arrivals = [
            self._go(meeting, path.block, each, shapes) for path, each in zip(paths, envs, strict=True)
        ]
        self.block = meeting
        words = iter([self._phi(column) for column in zip(*arrivals, strict=True)])
        self.env = env | {key: build(shape, words) for key, shape in shapes.items()}
        return self.env.pop(RESULT)

    def _reconciled(self, paths: list[Path]) -> tuple[Environment, list[Hashable]]:
        """Let lists escape until the paths can be joined. Return all that they hold, and the keys that differ."""
        while True:
            envs = [path.env for path in paths]
            env = {key: value for each in envs for key, value in each.items()}
            differing = list(
                {key: 0 for each in envs for key in env if each.get(key, UNBOUND) is not env[key]}
            )
            for key in differing:
                values = [each[key] for each in envs if key in each]
                mixed = isinstance(key, List) and len({isinstance(value, Ref) for value in values}) > 1
                if mixed or _must_escape(values, envs):
                    paths[:] = [
                        self._escape_on(path, key, mixed) if key in path.env else path for path in paths
                    ]
                    break
            else:
                return env, differing

    def _escape_on(self, path: Path, key: Hashable, itself: bool) -> Path:
        """Return a path on which the lists under a key have escaped, and so has the key if it is a list `itself`."""
        self.block, self.env = path.block, path.env
        self.env[key] = self.escaped(key if itself else self.env[key])
        return self.leave(path.value)

    def _go(self, to: Block, block: Block, env: Environment, shapes: Environment) -> list[tuple[Word, str]]:
        """Jump from one block to another, and return the phi operands for the variables that have these shapes."""
        self.block = block
        words: list[Word] = []
        for key, shape in shapes.items():
            words += flatten(self, shape, env[key]) if key in env else [0] * width(shape)
        self.write(f"br label %{to.label}")
        return [(word, self.block.label) for word in words]

    def _phi(self, arrivals: Sequence[tuple[Word, str]]) -> Word:
        first = arrivals[0][0]
        if all(word == first for word, _ in arrivals):
            return first
        return self.derive(_phi_text(arrivals), hull(self.known[word] for word, _ in arrivals))

    def split(self, word: Word, options: Sequence[Value], action: Callable[[Value], object]) -> list[Path]:
        """Act on `options[word]`, and return a path for each option.

        Some options never come up, as the None of an `int | None` may not. So it is enough that one of them
        compiles: the others bail out.
        """
        paths: list[Path] = []
        refusals: list[NotCompilable] = []
        rest = [self.leave()]
        for at, option in enumerate(options):
            self.join(rest)
            this, rest = self.fork(self.compare("eq", word, at) if at < len(options) - 1 else 1)
            paths += self.follow(this, partial(self.attempt, partial(action, option), refusals))
        if refusals and not paths:
            raise refusals[0]
        return paths

    def attempt(self, action: Callable[[], Value], refusals: list[NotCompilable]) -> Value:
        """Return the action's result. If it does not compile, note why, and bail out here instead."""
        go_back = self.checkpoint()
        try:
            return action()
        except (Exhausted, WrongGuess):
            raise
        except NotCompilable as refusal:
            refusals.append(refusal)
            go_back()
            self.bail_out_with(str(refusal))

    def checkpoint(self) -> Callable[[], None]:
        """Start a block, and return a function that throws away all that is compiled from there on."""
        start, kept = self.new_block(), len(self.blocks)
        self.write(f"br label %{start.label}")
        self.block = self.new_block()
        start.lines.append(f"br label %{self.block.label}")

        def go_back() -> None:
            for block in self.blocks[kept:]:
                block.discarded = True
            del self.blocks[kept:], start.lines[:]
            self.block = start

        return go_back

    def cases(self, value: Either, action: Callable[[Value], Value]) -> Value:
        """Compile an action for each option of a union, and return the joined result."""
        return self.join(self.split(value.word, value.options, action))

    def loop(self, body: Callable[[], list[Path]], counter: Hashable = None) -> None:
        """Compile a loop, by iterating the shapes of its variables to a fixed point.

        The body is compiled with assumed shapes at the head. At first only the `counter`, and what changed when this
        loop was last compiled, is assumed to change. If a back edge does not fit, the shapes are widened, the code is
        thrown away, and there is another attempt. Once all fit, each word gets a phi node. Layouts in memory have an
        outer fixed point, in `Translation._settle`.

        The body returns the paths that go round again, and itself keeps those that leave.
        """
        before, began, site = self.env, next(self.serials), self.site
        hints = self.inference.loops[site]
        shapes: dict[Hashable, Shape] = {counter: Number(BLANK)} if counter else {}
        for key, value in before.items() if hints else ():
            if (name := self.name_of(key)) in hints and not lists_in(value):
                shapes[key] = unite([hints[name], value])
        for _ in range(MOST_ATTEMPTS):
            go_back = self.checkpoint()
            entry, head, self.block = self.block, self.new_block(), self.new_block()
            registers = [self.register() for _ in range(sum(map(width, shapes.values())))]
            words = iter(registers)
            at_head = before | {key: build(shape, words) for key, shape in shapes.items()}
            first, self.env = self.block, dict(at_head)
            escaping: dict[Hashable, bool] = {}
            ends = [
                self._back_edge(path, at_head, began, escaping) for path in body() if not path.block.discarded
            ]
            if escaping:
                go_back()
                for key, itself in escaping.items():
                    self._escape_on(Path(self.block, before), key, itself)
                shapes = {key: shapes[key] for key in shapes if _is_portable(shapes[key], key, before[key])}
                continue
            wider = {
                key: widen(
                    shapes.get(key, before[key]), [end.env[key] for end in ends], self._fresh(site, key)
                )
                for key in before
                if key in shapes or any(end.env[key] is not at_head[key] for end in ends)
            }
            if all(key in shapes and signature(wider[key]) == signature(shapes[key]) for key in wider):
                self._close_loop(head, registers, [Path(entry, before), *ends], shapes)
                head.lines.append(f"br label %{first.label}")
                hints |= {self.name_of(key): one for key, one in shapes.items() if _is_portable(one, key)}
                hints.pop(None, None)
                return
            shapes = wider
            go_back()
        raise self.refusal(
            "text that is built up in a loop, or tuples that nest ever deeper", "Gather the parts in a list."
        )

    def _close_loop(self, head: Block, registers: list[str], ways: list[Path], shapes: Environment) -> None:
        """Jump to a loop's head by each way in, and set its registers by phi nodes."""
        arrivals = [self._go(head, way.block, way.env, shapes) for way in ways]
        columns = zip(registers, zip(*arrivals, strict=True), strict=True)
        head.lines += [f"{register} = {_phi_text(column)}" for register, column in columns]

    def _fresh(self, site: int, key: Hashable) -> Callable[[], Layout]:
        """Return what makes the layouts for the tuples that grow in one variable of a loop."""
        made = count()
        return lambda: self.inference.layout(tuple, site, self.name_of(key), next(made))

    def _back_edge(
        self, path: Path, at_head: Environment, began: int, escaping: dict[Hashable, bool]
    ) -> Path:
        """Return a path ready to go round a loop again.

        What was made in this iteration and has no words becomes LOST. If a LOST variable is read, `expressions` adds it
        to `Inference.carried` and restarts the pass. `escaping` gains each key whose lists must be in memory before the
        loop, with True if the key is itself a list.
        """
        for key, old in at_head.items():
            if (new := path.env[key]) is old:
                continue
            unset = any(one is UNBOUND or one is LOST for one in options_of(old))
            # A variable that was unset at the head is likely set anew before it is read.
            if unset and self.name_of(key) not in self.inference.carried:
                path.env[key] = new = _forget(new, began, lists=True)
            if lists_in(new) != lists_in(old) and (
                not unset or any(one.serial > began for one in lists_in(new))
            ):
                path = self._escape_on(path, key, False)
                escaping |= {key: False} if lists_in(old) and not unset else {}
            path.env[key] = _forget(path.env[key], began, lists=False)
        for key, old in at_head.items():
            in_registers = isinstance(key, List) and isinstance(old, Row)
            if in_registers and (isinstance(new := path.env[key], Ref) or len(new.items) > len(old.items)):
                escaping[key] = True
                self.inference.growing.add(key.site)  # type: ignore[attr-defined]
        return path

    def count_up(self, start: Word, end: Callable[[], Word], body: Callable[[Word], object]) -> None:
        """Compile a loop over the places of something in memory, which asks afresh each time where they `end`."""
        counter, finished = object(), list[Path]()

        def step(place: Word) -> None:
            body(place)
            self.env[counter] = Number(self.op("add", place, 1))

        def turn() -> list[Path]:
            place = self.known.learn(self.env[counter].word, arena.LENGTHS)
            more, over = self.fork(self.compare("slt", place, end()))
            finished.extend(over)
            return self.follow(more, partial(step, place))

        self.env[counter] = Number(start)
        self.loop(turn, counter)
        self.join(finished)
        del self.env[counter]


def _must_escape(values: Sequence[Value], envs: Iterable[Environment]) -> bool:
    """Return whether the lists among values that are to be united must first be put in memory."""
    lists = list(map(lists_in, values))
    if not any(lists):
        return False
    stored = [any(isinstance(one, Array | Ref) for one in walk(value)) for value in values]
    if len({own for own, in_memory in zip(lists, stored, strict=True) if own or in_memory}) == 1:
        return False
    distinct = {one for own in lists for one in own}
    ways = {lists_in(option) for value in values for option in options_of(value)} - {()}
    return (
        any(stored)
        or len(ways) > MOST_LISTS
        or len(distinct) > MOST_LISTS**2
        or any(isinstance(env.get(one), Ref) for env in envs for one in distinct)
    )


def _is_portable(shape: Shape, key: Hashable, *values: Value) -> bool:
    """Return whether a variable's shape is still good once lists have escaped, and in another pass."""
    tied = any(isinstance(one, Handle) and one.serial for one in walk(shape))
    return not (tied or isinstance(key, List) or any(map(lists_in, values)))


def _phi_text(arrivals: Sequence[tuple[Word, str]]) -> str:
    return "phi i64 " + ", ".join(f"[{word}, %{label}]" for word, label in arrivals)


def _forget(value: Value, since: int, lists: bool) -> Value:
    """Return the value with LOST for each function, or list too, that was made in this iteration of a loop."""
    if isinstance(value, Handle):
        return LOST if value.serial > since and (lists or not isinstance(value, List)) else value
    if isinstance(value, Row | Either):
        old = value.items if isinstance(value, Row) else value.options
        new = tuple(_forget(inner, since, lists) for inner in old)
        if any(one is not other for one, other in zip(old, new, strict=True)):
            return LOST if isinstance(value, Row) else Either(value.word, new)
    return value
