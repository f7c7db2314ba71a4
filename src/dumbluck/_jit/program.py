"""A game's rule and the loop that drives it: inferring the state's shape, making machine code, and running it."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from fractions import Fraction
from functools import partial
from itertools import islice, pairwise
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from .._analysis.steps import Steps
from .._base.errors import TooSlow, brief
from .._base.result import workings
from .._rules.deck import Card, Deck
from .._rules.die import Die, Face
from .._rules.game import Game, functions_of
from .._rules.move import Ending, Record, Scripted, Source, State, any_option, at_random
from .._rules.policy import Decision
from .._rules.referee import check_randomness, play_move
from .._rules.source import cite
from .._rules.survey import survey
from .._rules.values import Amount
from . import WRONG_GUESSES, Guess, NotCompilable, Wrong, WrongGuess, with_retries
from .drivers.guests import guests_of
from .drivers.move import CompiledMove, read_state
from .frontend.callbacks import Memo
from .frontend.context import TOO_DEEP, Context
from .frontend.memoization import Memoizer
from .frontend.routines import MOST_LOOPS
from .frontend.slots import CHANGEABLE, Misfit, Slot, changeable_parts, constants_in, decode, encode
from .frontend.storage import SHARING, Writer
from .frontend.translator import Translator
from .inference import Inference, Restart
from .ir import arena, shared
from .ir.builder import MOST_INSTRUCTIONS, TOO_LARGE, Label, Module, TurnWord
from .ir.lookups import by_sort
from .ir.ranges import ANY, Bounds, hull
from .machine_code import MachineCode, machine_code
from .step_functions import Playing, StepFunctions
from .values import UNKNOWN, Either, OneOf, Value, Word, is_object, word_of

MOST_PASSES, MOST_OBSTACLES = 40, 10
USUAL_LINES = 2000  # of LLVM, in a rule of heft 1
MEMOIZED_HEFT = 4  # the heft of a move that may have to ask Python
MOST_SEATS = 6  # for a rule to be specialized for each seat
MOST_SEEN, RUN = 600, 20  # trial states, from which the form of a state is guessed
MOST_COPIED = 5000  # lines, in a rule's copies for all the seats


class SpeculativeBounds:
    """Bounds for each word of a state, guessed from trial moves and then proved by induction.

    They are proved once a move from within them cannot lead outside. A wrong guess costs time, and changes no
    result.
    """

    def __init__(self, states: Sequence[Sequence[int]], width: int) -> None:
        self._columns, self._tries = list(zip(*states, strict=True)), 0
        self.bounds = [Bounds(min(0, *seen), max(1, *seen)) for seen in self._columns] or [ANY] * width

    def widen(self, needed: Sequence[Bounds], cost: int) -> None:
        """Widen to what a move needed. A word that outgrows its bounds twice is left unbounded.

        So are all once the tries, each weighted by its `cost` to compile, come to more than three.
        """
        self._tries += cost
        self.bounds = [
            new if self._tries == 1 or (new == old and self._tries <= 3) else ANY
            for old, new in zip(self.bounds, needed, strict=True)
        ]

    def seats(self, lines: int) -> TurnWord | None:
        """Return a word that mostly counts round and round, if the rule is short enough to copy for each value."""
        for word, (seen, (least, most)) in enumerate(zip(self._columns, self.bounds, strict=False)):
            size = most - least + 1
            steps = sum((after - before) % size == 1 for before, after in pairwise(seen))
            if size <= min(MOST_SEATS, MOST_COPIED // lines) and 4 * steps > 3 * len(seen):
                return TurnWord(word, range(least, most + 1))
        return None


class Driver(Protocol):
    """A Shared object whose `run` is compiled. It plays moves by calling the intrinsic `play`."""

    @property
    def move(self) -> CompiledMove: ...

    def run(self) -> None: ...


class Program:
    """A compiled rule. It pickles as LLVM text, so a worker needs neither the same processor nor the source."""

    game: Game
    steps: Steps | None
    places: StepFunctions | None
    slot: Slot  # of a state
    width: int  # the words that are allowed for a state
    start: tuple[int, ...]
    labels: tuple[Label, ...]
    chances: tuple[Fraction, ...]  # those that the code takes as given
    heft: int  # roughly how many times longer than most a move may take
    _memo: Memo | None
    _text: str
    _packer: shared.Packer
    _bailouts: tuple[tuple[str, Guess | None], ...]  # what each says, and the guess that it shows to be wrong
    _wrong: Wrong
    _constants: tuple[int, ...]  # at the bottom of the arena

    def __init__(self, game: Game, driver: Callable[[int], Driver], steps: Steps | None = None) -> None:
        """`driver` makes a driver for states of a given width. With `steps`, it plays those, not whole moves."""
        check_randomness(game)
        self._guests = guests_of(game)
        self.game, self.steps = game, steps
        with self._compiling():
            with_retries(partial(self._compile, driver))

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        try:
            with _deep_recursion():
                yield
        except (NotCompilable, TooSlow):
            raise
        except RecursionError:
            raise NotCompilable(f"{cite(_place(self.game))}{TOO_DEEP}") from None
        except Exception as error:  # a fault of the compiler's must not cost the user their answer
            raise NotCompilable(f"{cite(_place(self.game))}the compiler failed ({brief(error)}).") from error

    def _compile(self, driver: Callable[[int], Driver]) -> None:
        translation = Translation(self.game, driver, self.steps)
        module, sites = translation.settled(), translation.memoizer.sites
        self.slot, self.width, self.places = translation.slot, translation.width, translation.places
        self.labels = tuple(module.labels)
        self.chances = tuple(module.chances)
        self._wrong = module.inference.wrong
        self.start = self.words_of(self.game.start)
        self.heft = max(2 ** (translation.lines // USUAL_LINES).bit_length(), MEMOIZED_HEFT if sites else 1)
        self._memo = Memo(sites) if sites else None
        self._translation = translation if self.steps else None  # it does not pickle
        self._link(translation, driver)

    def _link(self, translation: "Translation", driver: Callable[[int], Driver]) -> None:
        """Compile a driver, and make machine code of it and the rule."""
        module, example = translation.module.copy(), translation.example(driver)
        example.move.decides = module.decides or bool(self.steps)  # a call may fork as a decision does
        loop = Translator(module)
        loop.place = _place(self.game)
        loop.call(type(example).run, shared.Stored(0, (), example))
        loop.write("ret i64 0")
        self._text = module.text(*translation.texts, loop.text("drive"))
        self._packer = shared.Packer(list(module.cells), cast(shared.Shared, example))
        self._constants = tuple(module.constants)
        otherwise = Guess.MEMOS if translation.memoizer.by_choice else None
        self._bailouts = tuple(
            (text, module.guesses.get(code, otherwise)) for text, code in module.bailouts.items()
        )
        machine_code(self._text)

    def driven_by(self, driver: Callable[[int], Driver]) -> "Program":
        """Return the same steps, with the same words for everything, under another driver."""
        assert self._translation
        other = copy(self)
        with self._compiling():
            other._link(self._translation, driver)  # noqa: SLF001
        return other

    @property
    def text(self) -> str:
        return self._text

    @contextmanager
    def ready(self, driver: Any) -> Iterator[tuple[MachineCode, Any]]:
        """Give the machine code, and the driver's cells for it to run on."""
        move = driver.move
        if arena.ARENA in self._packer.routes and not len(move.arena):
            move.arena, move.bottom = np.empty(arena.SIZE, np.int64), len(self._constants)
            move.arena[: move.bottom] = self._constants
        move.top = move.bottom
        with (
            self._memo.mailbox() if self._memo else nullcontext(0) as move.mailbox,
            move.host.hosting(self._guests) if self._guests else nullcontext(),
        ):
            yield machine_code(self._text), self._packer.pack(driver)

    def run(self, driver: Any) -> bool:
        """Run the driver's loop, and return False if it has stopped at a call that Python must answer.

        Any other bailout raises RuleError if Python fails on that move too, or else NotCompilable.
        """
        move = driver.move
        with self.ready(driver) as (code, before):
            bailout = code(cells := before.copy())
            self._packer.unpack(driver, before, cells)
        if not bailout:
            return True
        if self.steps and move.calls.is_waiting:
            return False
        text, guess = self._bailouts[bailout - 1]
        if guess and (guess not in self._wrong or (guess is Guess.ROOM and self._wrong.count(guess) < 4)):
            raise WrongGuess(text, (*self._wrong, guess))
        if not self.steps and move.loops <= MOST_LOOPS:  # or else Python might never come back either
            self.replay(move)
        raise NotCompilable(text)

    def inlining(self, entry: int) -> WrongGuess:
        """Return the error that starts the job again, with a region as a part of each step that calls it."""
        return WrongGuess("a region that is not worth sharing", (*self._wrong, entry))

    def words_of(self, state: State) -> tuple[int, ...]:
        """Return a state's words, or raise Misfit."""
        words = encode(self.slot, state, self.slot.is_ragged)
        return (*words, *[0] * (self.width - len(words)))

    def state(self, words: Sequence[int]) -> State:
        return decode(self.slot, words, self.slot.is_ragged)

    def replay(self, move: CompiledMove) -> tuple[State | Ending, dict[str, Amount]]:
        """Play the last compiled move in Python, and return where it leads and what it counts."""
        record = Record(self.state(move.state.tolist()))
        return play_move(self.game, record, _along(move.path[: move.depth].tolist())), record.counts

    def result(self, move: CompiledMove) -> State | Ending:
        """Return where the last compiled move led."""
        return (
            Ending(self.labels[move.outcome].name(move.key))
            if move.ended
            else self.state(move.after.tolist())
        )

    def disagreement(self) -> NotCompilable:
        return NotCompilable(f"{cite(_place(self.game))}the compiled rule did not play as it does in Python.")


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """Allow for the compiler's own recursion, which takes a score of frames for each call that it inlines."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 4000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _place(game: Game) -> tuple[str, int] | None:
    code = getattr(game.rule, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else None


def _some_of(states: Sequence[State]) -> list[State]:
    """Return runs of consecutive states from all through a trial. More would take long, and seldom add anything."""
    stride = RUN * (1 + len(states) // MOST_SEEN)
    return [state for start in range(0, len(states), stride) for state in states[start : start + RUN]]


class Translation:
    """The passes over a rule, which go on until the state's slot and bounds, and all that is in memory, have settled.

    They begin as the trial shows, and widen until they hold all that the rule returns.
    """

    module: Module  # of the last pass, as are these:
    texts: list[str]  # the functions that play a move
    lines: int  # in those and the routines

    def __init__(self, game: Game, driver: Callable[[int], Driver], steps: Steps | None) -> None:
        self.game, self.driver, self.memoizer = game, driver, Memoizer(game)
        self.inference, self.slot = Inference(WRONG_GUESSES.get()), Slot()
        self.places = StepFunctions(steps, self.inference.wrong) if steps else None
        self.inference.trees = steps.trees if steps else {}
        self.keeps_rolls = False  # they are kept only for a policy that turns out to read them
        self.seen = _some_of(survey(game).visited)
        try:
            self.slot.observe([game.start, *self.seen], self.inference.wrong)
            if any(type(constant) is int for constant in constants_in(self.slot)):
                raise Misfit(TOO_LARGE)
        except Misfit as misfit:
            raise NotCompilable(
                f"{cite(_place(game))}the compiler does not take a state with {misfit}."
            ) from None
        self.measured: object = None  # the form that the slot had when `width` and `guess` were made
        self.spent = 0

    def example(self, driver: Callable[[int], Driver]) -> Driver:
        """Return a driver whose move follows the game's policies."""
        made = driver(self.width)
        policies = sorted(workings(self.game).policies.items(), key=lambda entry: entry[0] is None)
        made.move.policies = tuple((seat, policy.decide) for seat, policy in policies)
        made.move.host.guests = guests_of(self.game)
        made.move.keeps_rolls, made.move.ragged = self.keeps_rolls, self.slot.is_ragged
        made.move.slot, made.move.bounds, made.move.places = self.slot, tuple(self.guess.bounds), self.places
        return made

    def _measure(self) -> None:
        """Work out the words to allow for a state, and guess their bounds if they are in registers."""
        slot, move = self.slot, self.driver(0).move
        self.width = slot.width
        if slot.is_ragged:
            states = self.game.start, *(self.seen if move.explores else ())
            lengths = [len(encode(slot, state, True)) for state in states]
            spare = 4 + (max(lengths) - min(lengths)) // 2  # a state that has grown may grow some more
            self.width = max(move.least_room, max(lengths) + spare)
            self.width *= 4 ** self.inference.wrong.count(Guess.ROOM)
        self.room, self.width = self.width, self.width + bool(self.places)  # a word more tells a situation
        in_registers = isinstance(self.driver(self.width).move.state, shared.Cells)
        rows = [encode(slot, state, False) for state in self.seen] if in_registers else []
        self.guess = SpeculativeBounds(rows, self.width * in_registers)

    def settled(self) -> Module:
        """Return the compiled rule, or raise NotCompilable with every obstacle that can be found."""
        obstacles = self.inference.obstacles
        while len(obstacles) < MOST_OBSTACLES:
            try:
                self._settle()
            except WrongGuess:
                raise
            except NotCompilable as refusal:
                if self.memoizer.stop_guessing():
                    continue
                if self.memoizer.by_choice:
                    raise WrongGuess(str(refusal), (*self.inference.wrong, Guess.MEMOS)) from None
                statement = vars(refusal).get("statement")
                is_last = (
                    self.places
                    or statement is None
                    or statement in obstacles
                    or self.spent > MOST_INSTRUCTIONS
                )
                obstacles.setdefault(statement, str(refusal))
                if not is_last:
                    continue
            if not obstacles:
                return self.module
            break
        raise NotCompilable("\n".join(dict.fromkeys(obstacles.values())))

    def _settle(self) -> None:
        """Make passes until one is not stale and the guessed bounds are proved, or else refuse the rule."""
        inference = self.inference
        for _ in range(MOST_PASSES):
            inference.begin_pass()
            self.memoizer.sites.clear()
            if self.measured != (form := self.slot.signature()):
                self._measure()
                self.measured = form
            self.module, self._needed = Module(inference), list(self.guess.bounds)
            self.module.place = _place(self.game)
            try:
                self.texts = self._functions()
            except Restart:
                inference.stale = True
            except NotCompilable as refusal:
                if self._has_policies and not (self.keeps_rolls or self.places):
                    self.keeps_rolls = inference.stale = True
                if isinstance(refusal, WrongGuess) or not inference.stale:
                    raise
            if self.spent > 3 * MOST_INSTRUCTIONS:
                raise self._refusal("so long a rule")
            if inference.stale:
                continue
            if self._needed != self.guess.bounds:
                self.guess.widen(self._needed, cost=1 + self._own_lines // USUAL_LINES)
            else:
                self._check()
                self.module.seats = self.guess.seats(self._own_lines)
                self.lines = self._own_lines + sum(text.count("\n") for text in self.module.functions)
                return
        raise self._refusal(
            "a state that keeps changing shape", "Keep numbers in it, in place of text that is built up."
        )

    @property
    def _has_policies(self) -> bool:
        return len(functions_of(self.game)) > 1

    def _translator(self) -> Translator:
        cx = Translator(self.module, self.memoizer)
        cx.place, cx.tells_policies = self.module.place, self._has_policies
        return cx

    def _refusal(self, construct: str, remedy: str = "") -> NotCompilable:
        return self._translator().refusal(construct, remedy)

    def _functions(self) -> list[str]:
        """Make one pass, and return the text of `rule` and of any steps that it calls."""
        self._move, self._own_lines = shared.Stored(0, ("move",), self.example(self.driver).move), 0
        if not (places := self.places):
            return [self._function("rule", self._from_a_state)]
        places.begin_pass(self._function, self._finish)
        first = self._function("step0", self._from_a_state)
        places.compile(0)
        return [first, self._function("rule", places.dispatch), *places.texts.values()]

    def _function(self, name: str, playing: Playing) -> str:
        """Compile a function that plays a move or a step, and return its text."""
        cx = self._translator()
        try:
            with cx.about(name):
                cx.follow([cx.leave()], partial(playing, cx, self._move))
        finally:
            self.spent += next(cx.serials)
        self._own_lines = max(self._own_lines, cx.lines)
        return cx.text(name)

    def _from_a_state(self, cx: Context, move: Value) -> None:
        cx.call(type(move.example).begin, move)
        with cx.about("rule"):
            state = cx.call(read_state, move)
            after = self.places.open(cx, move, state) if self.places else cx.call(self.game.rule, state, move)
        self._finish(cx, move, after)
        if cx.module.accesses:
            cx.call(type(move.example).count_memory, move)
        cx.write("ret i64 0")

    def _finish(self, cx: Context, move: Value, after: Value) -> None:
        """Compile the end of a move, and note the bounds that the next state needs."""
        needed = self._needed

        def note(at: int, word: Word) -> None:
            if at < len(needed):
                needed[at] = hull([needed[at], cx.known[word]])

        def finish(after: Value) -> None:
            ended = word_of(shared.get_field(cx, move, "ended"))
            problem = "a move that gives both a state and an end, or neither"
            cx.guard(cx.compare("eq", ended, int(after is None)), problem)
            if after is not None and after is not UNKNOWN:
                pointer = partial(shared.entry, cx, shared.get_field(cx, move, "after"))
                Writer(cx, pointer, self.room, note).write(self.slot, after, move.example.ragged)
                cx.call(type(move.example).finish, move)

        _each_sort(cx, after, finish)

    def _check(self) -> None:
        """Refuse a state that compiled code would not keep as Python does."""
        cx = self._translator()
        if cx.module.decides and self.driver(0).move.explores and self.slot.blurs_flags:
            problem = "decisions, where a part of the state is sometimes a bool and sometimes an int"
            # Advice is looked up by state, and tells them apart.
            raise cx.refusal(problem, "Keep to one of them.")
        for sort in (sort for slot in self.slot.walk() for sort in slot.options):
            if is_object(sort) and not hasattr(sort, "__dataclass_fields__"):
                raise cx.refusal(f"a state that holds a {sort.__name__}", "Make its class a dataclass.")
        met: set[int] = set()
        for part in changeable_parts(self.game.start):
            if id(part) in met and (type(part) in CHANGEABLE or type(part) in self.inference.changed):
                raise NotCompilable(cx.saying(SHARING))
            met.add(id(part))


def _each_sort(cx: Context, after: Value, finish: Callable[[Value], None]) -> None:
    """Call `finish` apart for None, which ends the game, and for the states that it may be mixed with."""
    after = by_sort(cx, after, lambda state: state is None) if isinstance(after, OneOf) else after
    if isinstance(after, Either):
        cx.cases(after, partial(_each_sort, cx, finish=finish))
    else:
        finish(after)


T = TypeVar("T")


def _along(path: Iterable[int]) -> Scripted:
    """Return a Move that takes the faces and options at the places in a path, and then goes on at random."""
    places, luck = iter(path), at_random(0, any_option(0))

    def one_of(results: Sequence[T], otherwise: Callable[[], T]) -> T:
        place = next(places, len(results))
        return results[place] if place < len(results) else otherwise()

    def face(die: Die) -> Face:
        return one_of(die.faces, partial(luck.face, die))

    def pooled(die: Die) -> Face:
        return one_of(tuple(workings(die).rank), partial(luck.face, die))

    def card(deck: Deck) -> Card:
        drawn = list(islice(deck, place := next(places, len(deck)), place + 1))
        return drawn[0] if drawn else luck.card(deck)

    def option(decision: Decision) -> int:
        return one_of(range(len(decision.options)), partial(luck.option, decision))

    return Scripted(Source(face, card, option, face, pooled))
