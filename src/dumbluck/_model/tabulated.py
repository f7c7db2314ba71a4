"""What a kind of game can tell about its Model without its rule being played."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._base.result import workings
from .._graph.chain import Chain
from .._rules.die import Face
from .._rules.game import Family, Game
from .._rules.move import Record, State
from .._runtime.kernel import Array
from .search import Expander, Limits


class PathView:
    """How `paths` sees a game: which moves count, and which states are one *place*, as a board's square is.

    By default every move counts, and each state is a place of its own.
    """

    def __init__(self, chain: Chain) -> None:
        self.chain, self.chance = chain, chain.chance  # an edge for each move that stands

    def stands(self, record: Record) -> bool:
        """Return whether a move counts, rather than being void and made again, as a spin between two numbers is."""
        return True

    def can_stand(self, face: Face) -> bool:
        return True

    def faces(self, edges: Array) -> list[Face] | None:
        """Return the one face behind each edge, if that can be told without playing the moves again."""
        return None

    def place(self, state: State) -> State:
        return state

    def places(self) -> Sequence[State]:
        """Return the place of each state, and then of each ending if endings are places."""
        return self.chain.states

    def in_order(self, places: Iterable[State]) -> tuple[State, ...]:
        return tuple(places)

    def landmarks(self) -> list[str]:
        """Counters that are worth a mention where they have a ceiling."""
        return []


@dataclass(frozen=True, eq=False)
class Tabulated(Family):
    """A kind of game whose structure is known: a board, a duel, or one throw. The defaults know nothing."""

    def expander(self) -> Expander | None:
        """Return a faster Expander than playing the rule, if there is one."""
        return None

    def branches(self) -> float:
        """Return about how many ways its moves can go in all."""
        return 0

    def fewest_states(self) -> int:
        """Return a lower bound on its number of states."""
        return 0

    def course(self, chain: Chain) -> PathView:
        return PathView(chain)

    def joint(self, seats: Sequence[Game], until_all: bool, limits: Limits | None) -> tuple[Game, bool]:
        """Return one game for seats that have an `interaction`, and whether best solo play is built into it.

        Its outcomes are `seat_N`. `until_all` plays on until everyone has finished. There are `limits` only if it
        is to be solved.
        """
        raise NotImplementedError


def structure_of(game: Game) -> Tabulated:
    family = workings(game)
    return family if isinstance(family, Tabulated) else Tabulated()
