"""Rules as they travel in links, and what a user does in the editor."""

import base64
import zlib

from browsing import state


def packed(text):
    """Links are for good, so this states their format apart from the page's own code."""
    return base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=") + "z"


def link(text):
    return f"game=local&rule={packed(text)}"


def addressed(page):
    """The text of the rule in the address."""
    return zlib.decompress(base64.urlsafe_b64decode(state(page)["rule"][:-1] + "==")).decode()


def scoring(amount, before=""):
    return f"""import dumbluck as dl
{before}
def game(bonus: int = 0):
    def rule(state, move):
        move.count("score", bonus + {amount})
        return move.end()

    return dl.Game(rule, start=0, counters=["score"])
"""


def run(page):
    page.get_by_role("button", name="Run", exact=True).click()
    return page


def write(page, text):
    page.get_by_label("The rule, in Python").press("Control+a")
    page.keyboard.insert_text(text)


def downloaded(page, button, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    started.value.save_as(file := folder / started.value.suggested_filename)
    return file
