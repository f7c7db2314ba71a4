"""The static site, in Chromium, from a plain host on this machine."""

import math
import runpy
import statistics
import sys

import workbench
from bench import HERE, Row, dumbluck, once

WEBSITE = HERE.parent / "website"

# Notes when each first shows, and by then how many bytes have been fetched.
WATCH = """window.seen = {};
new MutationObserver(() => {
  const fetched = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
  const now = { seconds: performance.now() / 1000, bytes: fetched.reduce((sum, one) => sum + one.encodedBodySize, 0) };
  if (document.querySelector("#drawing [data-cell]")) seen.board ??= now;
  if (document.querySelector("#summary")?.textContent.includes("39.6 on average")) seen.figures ??= now;
}).observe(document, { childList: true, subtree: true });"""


def first_visit(address):
    with workbench.fresh_page() as page:
        page.add_init_script(WATCH)
        page.goto(address)
        page.wait_for_selector("#headline b")
        return page.evaluate("seen")


# Opens a game as a reader does, and waits for its figures.
TIME_A_GAME = """async (game) => {
  const shown = new Promise((done) => {
    new MutationObserver(done).observe(document.querySelector("#headline"), { childList: true });
  });
  const began = performance.now();
  location.hash = `game=${game}`;
  await shown;
  const isBusy = () => document.querySelector("#figures").ariaBusy === "true";
  while (isBusy()) await new Promise((later) => setTimeout(later, 5));
  return document.querySelector("#headline .headline") && (performance.now() - began) / 1000;
}"""


def each_game(address):
    """The seconds to each built-in game's figures, in a page that has settled. None if it gave none."""
    times = {}
    with workbench.fresh_page() as page:
        page.goto(f"{address}#game=board&set.squares=30")
        page.wait_for_selector("#headline b")
        page.wait_for_timeout(3000)
        for listed in dumbluck("list", "--json", times=1).json["games"]:
            times[listed["game"]] = page.evaluate(TIME_A_GAME, listed["game"])
    return times


def site(bench):
    once([sys.executable, WEBSITE / "build.py", folder := bench.scratch / "site"])
    with runpy.run_path(WEBSITE / "hosting.py")["hosting"](folder) as host:
        visits = [first_visit(host.address) for _ in range(3)]
        edit = workbench.typical(workbench.in_browser(host.address))
        games = each_game(host.address)
    served = workbench.measure()["seconds"]
    with workbench.serving() as address:
        ratios = {game: (games[game] or math.inf) / took for game, took in each_game(address).items()}

    def median(what, measure):
        return statistics.median(visit[what][measure] for visit in visits)

    megabytes, cold = median("figures", "bytes") / 1e6, "median of 3, cold cache"
    yield Row("Site, fetched before the first answer", "as sent by a plain host", megabytes, "MB", ceiling=15)
    yield Row("Site, the board is drawn", cold, median("board", "seconds"), "s")
    yield Row("Site, first figures", cold, median("figures", "seconds"), "s", ceiling=6)
    measured = f"{edit * 1000:.0f} ms; served {served * 1000:.0f} ms"
    yield Row("Site, edit to new figures", measured, edit / served, "× served", ceiling=4)
    worst, slowest = max(ratios, key=ratios.get), max(games, key=lambda game: games[game] or math.inf)
    measured = f"{worst}, {games[worst]:.1f} s; the longest wait is {slowest}, {games[slowest]:.1f} s"
    yield Row(f"Site, worst of {len(games)} built-in games", measured, ratios[worst], "× served", ceiling=30)
