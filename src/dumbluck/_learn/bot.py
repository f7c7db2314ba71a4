"""The bot as a policy: finding or training the one for a game, keeping it on disk, and asking it."""

import math
import re
import struct
import threading
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources import files
from typing import Any, NoReturn, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from .._base.budget import listening, tick
from .._base.errors import GameError, brief, plural
from .._base.result import FrozenDict, workings
from .._jit import NotCompilable, with_retries
from .._jit.drivers.guests import LONGEST_SCRIPT, Guest
from .._jit.frontend.slots import Misfit, Slot
from .._jit.machine_code import check_llvm
from .._jit.program import Program
from .._model.census import seated, table_size
from .._rules.deck import Deck, Hand, without
from .._rules.die import Die, Face
from .._rules.game import Game, amended, objective_of, origin_of, plain, variations
from .._rules.move import Interruption, Record, Scripted, State, interrupt
from .._rules.policy import Chose, Decision, Picked, Policy, lots
from .._rules.referee import play_move
from .._rules.source import fingerprint
from .._rules.survey import check_choosers, survey, unrestricted
from .._rules.values import identity, spelled
from .._runtime import code_cache
from .compiled import PRACTISING, CompiledLearner
from .features import schema_of
from .interpreted import PlainLearner
from .lookahead import Payoffs
from .td_lambda import LEARNING, train
from .weights import SIZE

T = TypeVar("T")

PLAIN_SHARE = 0.01  # of the budget, for a rule in Python, where each step takes a hundred times as long
LEAST_EFFORT, MOST_EFFORT = 0.001, 1000
MOST_SIDES = 16  # in compiled code, which keeps a worth for each in registers
_HEADER = struct.Struct("<qd")  # of a bot on disk: its games of practice, and its temperature


def payoffs_of(game: Game) -> Payoffs:
    """Return what a game is played for, or raise the error that solving it would."""
    info, objective = survey(game), objective_of(game)
    if info.trial.mistake:
        raise info.trial.mistake
    if not (seats := table_size(info)):
        seated(replace(info, choosers={None: None}))
    elif None in info.choosers:
        check_choosers(game, seats, info.choosers)
    if not objective or seats > 2:
        return Payoffs(seats, winners=tuple((f"seat_{side + 1}", side) for side in range(seats)))
    sign = 1 if game.maximize else -1
    if objective in info.counters or not info.may_end(objective):
        return Payoffs(seats, objective, sign)
    return Payoffs(seats, None, sign, ((objective, int(sign < 0)),), int(sign > 0))


class TrainedModel:
    """What has been learnt of a game, on its compiled rule if there is a `program`. Threads share it."""

    def __init__(self, game: Game, effort: float, compiles: bool) -> None:
        self.game, self.payoffs = game, payoffs_of(game)
        self.schema, self.table = schema_of(game, self.payoffs.seats), np.zeros(2 * SIZE, np.float32)
        self.longest = math.ceil(100 + 10 * survey(game).trial.moves)
        self.temperature, self.games, self._local = 1.0, 0, threading.local()
        self.program: Program | None = None
        if compiles:
            if self.payoffs.sides > MOST_SIDES:
                raise NotCompilable("there are so many seats.")
            self.program = Program(game, partial(CompiledLearner, *self._learner_arguments))
        effort *= 1 if compiles else PLAIN_SHARE
        if kept := code_cache.load(key := self._key(effort)):
            self.games, self.temperature = _HEADER.unpack_from(kept)
            self.table = np.frombuffer(zlib.decompress(kept[_HEADER.size :]), np.float32).copy()
        else:
            self._train(effort)
            code_cache.store(
                key, _HEADER.pack(self.games, self.temperature) + zlib.compress(self.table.data, 1)
            )

    @property
    def _learner_arguments(self) -> tuple[Payoffs, Any, Any, int]:
        return self.payoffs, self.schema, self.table, self.longest

    def _key(self, effort: float) -> str:
        """Return all that learning depends on. A helper that is left to Python is not in the program's text."""
        own = sorted(
            file.read_text("utf-8") for file in files(__package__).iterdir() if file.name.endswith(".py")
        )
        rule = (
            fingerprint(self.game.rule),
            spelled(dict(self.game.settings)),
            *map(spelled, survey(self.game).states),
        )
        return repr(("bot", effort, self.payoffs, self.schema, own, rule, self.program and self.program.text))

    def _train(self, effort: float) -> None:
        learner = self._new_learner()
        train(
            learner,
            partial(learner.do, PRACTISING) if isinstance(learner, CompiledLearner) else learner.practise,
            effort,
        )
        self.games, self.temperature = learner.games, float(learner.temperature[0])
        self.table = self.table[:SIZE].copy()

    def _new_learner(self) -> CompiledLearner | PlainLearner:
        learner: CompiledLearner | PlainLearner
        if program := self.program:
            learner = CompiledLearner(*self._learner_arguments, program.width)
            learner.program, learner.opening[:] = program, program.start
            learner.move.seed(np.random.SeedSequence(0))
        else:
            learner = PlainLearner(self.game, *self._learner_arguments)
        learner.temperature[0] = self.temperature
        return learner

    @property
    def player(self) -> CompiledLearner | PlainLearner:
        """This thread's player."""
        if "player" not in (own := vars(self._local)):
            own["player"] = self._new_learner()
        player: CompiledLearner | PlainLearner = own["player"]
        return player

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_local": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _local=threading.local())


class LazyModel:
    """A game and an effort. Its model is trained when it is first wanted."""

    def __init__(self, game: Game, effort: float) -> None:
        self.game, self.effort = game, effort
        self._models: dict[bool, TrainedModel] = {}  # by whether the compiler was to be tried

    @property
    def model(self) -> TrainedModel:
        return self._learnt(compiles=True)

    @property
    def plain_model(self) -> TrainedModel:
        return self._learnt(compiles=False)

    def _learnt(self, compiles: bool) -> TrainedModel:
        if compiles not in self._models:
            with _TRAINING.taken():
                if compiles not in self._models:  # or else another thread has just learnt it
                    self._models[compiles] = self._learn(compiles)
        return self._models[compiles]

    def _learn(self, compiles: bool) -> TrainedModel:
        learn = partial(TrainedModel, self.game, self.effort, compiles)
        if not compiles:
            return _TRAINING.apart(learn)
        with suppress(NotCompilable):
            check_llvm()
            return _TRAINING.apart(partial(with_retries, learn))
        return self.plain_model

    def asked(self, question: Callable[[CompiledLearner | PlainLearner], T]) -> T:
        """Return the player's answer. About a position that machine code cannot hold, one in Python is asked."""
        with suppress(Misfit, NotCompilable):
            return question(self.model.player)
        return question(self.plain_model.player)


class TrainingLock:
    """Where one thread at a time learns. Those that wait are shown its progress, and so can be cancelled."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._progress: tuple[str, float, float | None] = LEARNING, 0, None

    @contextmanager
    def taken(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.2):
            tick(*self._progress)
        try:
            yield
        finally:
            self._lock.release()

    def apart(self, learn: Callable[[], TrainedModel]) -> TrainedModel:
        """Learn with progress shown, but outside the limits and guesses of the job that asks, which would change it."""
        asker = copy_context()

        def show(task: str, done: float, total: float | None) -> None:
            self._progress = task, done, total
            asker.run(tick, task, done, total)

        def shown() -> TrainedModel:
            with listening(show):
                return learn()

        return Context().run(shown)


_TRAINING = TrainingLock()
# So that every seat, position and mix of policies has the same one.
_MODELS = WeakValueDictionary[Hashable, LazyModel]()


@dataclass(frozen=True, eq=False)
class BotGuest(Guest):
    """A bot as compiled code calls it."""

    lazy: LazyModel
    wrappers: int
    careless: tuple[str | None, ...]

    def format(self) -> tuple[Slot, int]:
        if not (program := self.lazy.model.program):
            raise NotCompilable("the bot has learnt it in Python.")
        return program.slot, program.width

    def lodged(self) -> AbstractContextManager[Any]:
        player = self.lazy.model.player
        assert isinstance(player, CompiledLearner)
        return player.lodged()

    def __call__(self, choice: object) -> NoReturn:
        raise GameError('A bot plays only through `with_policy("bot")`.')


@dataclass(frozen=True)
class Bot(Policy):
    """The policy that `with_policy("bot")` gives."""

    decide: BotGuest | None = None  # None until it is given a game
    effort: float = 1
    looks_ahead = True

    @classmethod
    def named(cls, text: str) -> "Bot":
        """Return the bot that is typed as `bot` or `bot(effort=4)`."""
        if not (found := re.fullmatch(r"bot(?:\((?:(?:effort=)?(\d*\.?\d+))?\))?", text.replace(" ", ""))):
            raise GameError(
                f'A bot is "bot", or with more practice "bot(effort=4)". It is not {brief(text)}.'
            )
        if not LEAST_EFFORT <= (effort := float(found[1] or 1)) <= MOST_EFFORT:
            raise GameError(f"A bot's effort is from {LEAST_EFFORT} to {MOST_EFFORT:,}, not {found[1]}.")
        return cls("bot" if effort == 1 else f"bot(effort={effort:g})", None, effort)

    @classmethod
    def of_game(cls, game: Game) -> "Bot":
        return cls.named("bot").in_game(game)

    def in_game(self, game: Game) -> "Bot":
        base = amended(plain(game), policies=FrozenDict())
        key = id(base.rule), identity(origin_of(base)), base.minimize, base.maximize, self.effort
        lazy = _MODELS.get(key) or _MODELS.setdefault(key, LazyModel(unrestricted(base), self.effort))
        return replace(
            self, decide=BotGuest(lazy, len(variations(game)), self.decide.careless if self.decide else ())
        )

    def careless(self, about: str | None) -> "Bot":
        """Return the same bot, but for making one kind of choice at random."""
        return replace(self, decide=replace(self._guest, careless=(about,)))

    @property
    def _guest(self) -> BotGuest:
        assert self.decide
        return self.decide

    @property
    def wording(self) -> str:
        model = self._guest.lazy.model
        taught = f"is played by a bot, which taught itself in {plural(model.games, 'game')}"
        if model.program:
            return f"{taught}. A bot is good, but not proven best"
        return f"{taught}. The rule runs in Python, so it has had far less practice than usual, and may play badly"

    def value(self, state: Hashable, seat: int = 1) -> float:
        lazy, inner = self._guest.lazy, self._unwrapped(state)
        worth, payoffs = lazy.asked(lambda player: player.appraise(inner)), lazy.model.payoffs
        if payoffs.counter:
            return payoffs.sign * worth[0]
        return worth[int(payoffs.sign < 0) if objective_of(lazy.game) and payoffs.seats <= 2 else seat - 1]

    def plan(self, decision: Decision, taken: Sequence[int]) -> int | Die:
        lazy, state, options = self._guest.lazy, self._unwrapped(decision.state), len(decision.options)
        if decision.about in self._guest.careless:
            return lots(tuple((place, 1) for place in range(options)))
        script = _Transcript(decision.history, taken).of(lazy.game, state)
        answer = lazy.asked(lambda player: player.ask(state, script))
        if isinstance(answer, int):
            return answer
        return lots(tuple((place, int(share)) for place, share in enumerate(answer[:options]) if share))

    def _unwrapped(self, state: Any) -> State:
        for _ in range(self._guest.wrappers):
            state = state.state
        return state


class _Transcript(Scripted):
    """Plays the beginning of a move again, to turn its faces and cards into their places."""

    def __init__(self, history: Iterable[Any], taken: Sequence[int]) -> None:
        super().__init__(history=[step for step in history if not isinstance(step, Chose | Picked)])
        self.taken, self.places = list(taken)[::-1], list[int]()

    def of(self, game: Game, state: State) -> list[int]:
        with suppress(Interruption):
            play_move(game, Record(state), self)
        if len(self.places) >= LONGEST_SCRIPT:
            raise GameError(
                f"A bot cannot follow a move of {LONGEST_SCRIPT:,} rolls and choices. Split it into moves."
            )
        return self.places

    def _roll(self, die: Die) -> Face:
        self.places.append(die.faces.index(face := super()._roll(die)))
        return face

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        self.places += map(workings(die).rank.__getitem__, faces := super()._roll_pool(die, n))
        return faces

    def _deal(self, deck: Deck, n: int) -> Hand:
        return self._placed(deck, super()._deal(deck, n))

    def _shuffle(self, deck: Deck) -> Hand:
        return self._placed(deck, super()._shuffle(deck))

    def _placed(self, deck: Deck, cards: Hand) -> Hand:
        for card in cards:
            kinds, counts, _ = workings(deck)
            self.places.append(sum(counts[: kinds.places[card]]))
            deck = without(deck, (card,))
        return cards

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        place = self.taken.pop() if self.taken else interrupt()
        self.places += [place] * (len(options) > 1)
        return place
