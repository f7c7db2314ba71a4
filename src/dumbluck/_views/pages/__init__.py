"""A module for each kind of result, each with a function `page(result)`.

This file finds any result's page, and has what the result's `table`, `str`, `_repr_html_` and `plot` call.
The code that draws is imported only when it is needed, so that a command that prints text starts sooner.
"""

from typing import TYPE_CHECKING

from ..formats import to_text
from ..page import Page, Sheet, page_of

if TYPE_CHECKING:
    from ..picture import Picture


def page_for(result: object) -> Page:
    # A command has imported the one page that it shows, and does not wait for the others.
    if type(result) not in page_of.registry:
        from . import compare, design, game, jumps, long_run, match, odds, paths, play  # noqa: F401, I001
        from . import playtest, sample, spinner, stats, strategy  # noqa: F401
    if type(result) not in page_of.registry:
        from . import rollouts  # noqa: F401 (it loads the compiler)
    return page_of(result)


def table(result: object) -> Sheet:
    page = page_for(result)
    return page.frame or dict(page.sheet)


def text(result: object) -> str:
    return to_text(page_for(result)).rstrip("\n")


def html(result: object) -> str:
    from ..html import blocks
    from ..markup import asset, tag

    page = page_for(result)
    parts = [tag("style", asset("notebook.css")), tag("h3", page.title), blocks(page.blocks, "h4")]
    # The other two classes stop a notebook from typesetting a name with dollar signs in it.
    return tag("div", parts, class_="dumbluck tex2jax_ignore mathjax_ignore")


def picture_of(result: object, chart: str | None = None) -> "Picture":
    """Return one of the charts of a result's page, or of its game if the page has none."""
    from ..._answers.overview import Overview
    from ..._answers.strategy.result import StrategyResult
    from ..picture import Picture, chosen_chart
    from . import strategy
    from .overview import picture

    if isinstance(result, StrategyResult):  # any two fields make a chart, so its page cannot list them
        return strategy.picture(result, chart) or picture(Overview(result.game), chart)
    page = page_for(result)
    if (game := page.game) and (result is game or not (page.charts() or game.board)):
        return picture(Overview(game), chart)
    return Picture(chosen_chart(page, chart), page.title, page.caption)
