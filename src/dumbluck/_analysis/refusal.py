"""Why a rule cannot be played in steps, or must be explored again."""

from collections.abc import Hashable

# By the labels of the frames at a situation, what a policy may yet read from there on: "state" or "rolls". That becomes
# part of the situation's key. A call whose own label is here is never taken as a region.
PolicyReads = dict[Hashable, frozenset[str]]


class Unmergeable(BaseException):
    """Why the rule must be explored in whole moves. As no Exception, it passes for no mistake of the rule's."""


class ReadsMore(Unmergeable):
    """An earlier merge hides something that is needed. That is now in `PolicyReads`, so exploring can begin again."""
