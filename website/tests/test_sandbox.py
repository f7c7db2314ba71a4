"""Code from a link waits for Run, reaches nothing, and puts no markup in the page. All hosts are the tests' own."""

import base64
import json
import re
import subprocess
import urllib.request
from pathlib import Path
from urllib.parse import quote

import pytest
from browsing import CLASSIC, SMALL, shows
from hosting import hosting
from links import downloaded, link, packed, run, scoring, write
from playwright.sync_api import expect
from serving import serving

from dumbluck._workbench.jobs import JOBS

# Notes every order that the page gives a Python.
SPY = """const post = MessagePort.prototype.postMessage;
window.orders = [];
MessagePort.prototype.postMessage = function (message, ...rest) {
  if (message?.[0] === "run") orders.push(message[1]);
  post.call(this, message, ...rest);
};"""

# Tries each way out of a worker, and gives the names of the stores that opened.
WAYS_OUT = """async (address) => {
  const own = WorkerGlobalScope.prototype;
  const over = (thing) => new Promise((done) => (thing.onerror = thing.onmessage = done));
  const script = (text) => URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  const ways = {
    fetch: (url) => own.fetch.call(self, url, { mode: "no-cors" }),
    request: (url) => { const request = new XMLHttpRequest(); request.open("GET", url, false); request.send() },
    socket: (url) => over(new WebSocket(url.replace("http", "ws"))),
    events: (url) => over(new EventSource(url)),
    script: (url) => own.importScripts.call(self, url),
    module: (url) => import(url),
    font: (url) => new FontFace("font", `url(${url})`).load(),
    worker: (url) => over(new Worker(script(`fetch("${url}", { mode: "no-cors" }).finally(() => postMessage(0))`))),
  };
  const stores = {
    caches: () => caches.keys(),
    databases: () => indexedDB.databases(),
    files: () => navigator.storage.getDirectory(),
  };
  const works = async (way, url) => { try { await way(url); return true } catch { return false } };
  for (const [name, way] of Object.entries(ways)) await works(way, `${address}way-out/${name}`);
  const opened = [];
  for (const [name, store] of Object.entries(stores)) if (await works(store)) opened.push(name);
  return opened;
}"""

REACHING = """import js
for attempt in ("request = js.XMLHttpRequest.new(); request.open('GET', {url!r}, False); request.send()",
                "js.localStorage", "js.caches.open('planted')", "js.indexedDB.open('boards')", "js.parent",
                "js.document"):
    try:
        exec(attempt)
    except Exception:
        print("refused")
"""

# Takes over its Python, so that every job answers with this markup wherever the page expects some.
FORGING = """import base64
from dumbluck._workbench import figures, jobs
MARKUP = {markup!r}
real = figures._figures
figures._figures = lambda bench: real(bench) | dict.fromkeys(["headline", "distribution", "outcomes", "seats"], MARKUP)
jobs.JOBS["ask"] = lambda state: dict(html=[MARKUP])
page = f"{{MARKUP}}<main>{{MARKUP}}</main>{{MARKUP}}"
jobs.JOBS["download"] = lambda state: dict(file="../game.exe", data=base64.b64encode(page.encode()).decode())
"""


@pytest.fixture
def elsewhere(tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    with hosting(folder) as host:
        yield host


def ways_out(host):
    return {path.rpartition("/")[2] for path in host.asked if "way-out" in path}


def test_no_code_runs_before_run_nor_any_that_is_not_shown(context, host):
    def was_sent(word):
        return any(word in order for order in page.evaluate("orders"))

    context.add_init_script(SPY)
    page, hidden = context.new_page(), quote(link(scoring(1, "# hidden")))
    page.goto(f"{host.address}#{SMALL}&jumps=3:12&before={hidden}")  # which is kept, as any board is
    expect(page.locator("#summary")).to_contain_text("on average")

    sent = f"{host.address}#{link(scoring(2, '# shown'))}&before={hidden}&tool=ask&question=score>1"
    page.goto(sent)
    expect(page.locator(".cm-content")).to_contain_text("# shown")
    write(page, scoring(3, "# shown"))
    page.wait_for_url(lambda url: packed(scoring(2, "# shown")) not in url)
    for button in ("Undo", "Redo"):
        page.get_by_role("button", name=button).click()
    page.get_by_label("Game", exact=True).select_option("chutes-and-ladders")
    shows(page, CLASSIC)
    page.go_back()
    expect(page.locator("#held")).to_be_visible()
    assert was_sent("chutes-and-ladders") and not was_sent("# shown")

    expect(run(page).locator("#summary")).to_have_text("Score: 3 on average.")
    assert was_sent("# shown") and not was_sent("# hidden")
    page.reload()
    expect(page.locator("#summary")).to_have_text("Score: 3 on average.")
    assert not was_sent("# hidden")

    page.get_by_role("button", name="Pin as").click()  # the reader's own earlier rule may run unseen
    write(page, scoring(5))
    expect(page.locator("#summary")).to_contain_text("2 more than the 3 before")
    page.goto(sent)
    expect(page.locator("#held")).to_be_visible()


def test_a_rule_reaches_no_network_and_no_storage(context, host, elsewhere):
    page = context.new_page()
    page.goto(f"{host.address}#{link(scoring(1, REACHING.format(url=f'{elsewhere.address}way-out/rule')))}")
    expect(run(page).locator("#summary")).to_contain_text("Score: 1")
    assert page.inner_text("#printed pre").split() == ["refused"] * 6
    expect(page.locator("#about")).to_contain_text("Ready to work offline")
    for server in (host, elsewhere):
        assert page.workers[0].evaluate(WAYS_OUT, server.address) == []
        assert ways_out(server) == set()

    plain = context.new_page()  # to show that all of that works from an ordinary worker
    plain.goto(elsewhere.address)
    with plain.expect_worker() as started:
        plain.evaluate("() => { window.kept = new Worker(URL.createObjectURL(new Blob(['']))) }")
    assert started.value.evaluate(WAYS_OUT, elsewhere.address) == ["caches", "databases", "files"]
    assert len(ways_out(elsewhere)) == 8


def forgeries(url):
    return [
        f'<img src="{url}" onerror="window.ran = true">',
        f'<meta http-equiv="refresh" content="0; url={url}">',
        f'<a href="{url}">a link</a>',
        f'<link rel="preconnect" href="{url}">',
        f'<svg><rect fill="URL({url})"></rect><image href="{url}"/></svg>',
        '<rect fill="\\75rl(#a)">',
        '<rect fill="&#117;rl(#a)">',
        '<p class="note" onclick="window.ran = true">',
        '<p id="run" data-key="rule" style="position: fixed">',
        '<title><p aria-label="</title><img src=x>"></title>',
        "<P/onclick=ran()><style>body { display: none }</style><script>ran()</script><!--",
    ]


def test_what_a_rule_returns_is_text_and_its_python_goes_with_it(reader, host, elsewhere, tmp_path):
    parts = forgeries(f"{elsewhere.address}way-out/markup")
    text = scoring(1, FORGING.format(markup="".join(parts)))
    page = run(reader(f"{link(text)}&tool=ask&question=score>1"))
    for place in ("#headline", "#distribution", "#outcomes", "#seats", "#answer"):
        expect(page.locator(place)).to_contain_text('img src="http')
        attributes = page.locator(f"{place} *").evaluate_all(
            "(all) => all.flatMap((one) => one.getAttributeNames())"
        )
        assert attributes == [] and not page.locator(f"{place} :is(style, script)").count()
    file = downloaded(page, "Report", tmp_path)
    assert file.name == "game.html"
    body = file.read_text("utf-8").partition('<body class="report">')[2]
    assert set(re.findall(r"<[a-zA-Z!][^>]*>", body)) == {"<main>", "<svg>", "<title>"}
    assert elsewhere.asked == []

    page.goto(f"{host.address}#{link(scoring(2))}")
    expect(run(page).locator("#headline b").first).to_have_text("2")
    page.get_by_label("Game", exact=True).select_option("chutes-and-ladders")
    shows(page, CLASSIC)


def test_all_of_our_own_markup_is_let_through():
    special = "5:miss,7:again,10:wait 6,12:repeat,13:shortcut 20,15:swap,17:back 3"
    board = {"game": "board", "set.squares": "30", "jumps": "3:11,27:4"}
    asked = {"seed": "1", "games": "100", "card": "yes", "tokens": "1,2", "target": "12"}
    answers = [
        JOBS[job](state | asked)
        for state, jobs in (
            (board | {"set.special": special, "falls": "snakes"}, "figures play"),
            (board, "figures simulate ahead design seats"),
            (board | {"set.squares": "1000"}, "outline"),
            ({"game": "pig", "set.goal": "20"}, "figures play"),
            ({"game": "craps", "question": "win"}, "figures ask"),
            ({"game": "monopoly"}, "figures"),
        )
        for job in jobs.split()
    ]
    report = base64.b64decode(JOBS["download"]({"game": "pig", "set.goal": "20", "kind": "html"})["data"])
    answers.append(re.search("<main>.*</main>", report.decode(), re.DOTALL)[0])
    script = f"""import {{ readFileSync }} from "node:fs";
      import {{ tamedAnswer }} from "{(Path(__file__).parents[1] / "page" / "tame.js").as_uri()}";
      console.log(JSON.stringify(tamedAnswer(readFileSync(0, "utf8"))));"""
    command = ["node", "--input-type=module", "--eval", script]
    tamed = subprocess.check_output(command, input=json.dumps(answers), encoding="utf-8")
    assert "<svg" in tamed and re.findall("<\u2060[^>]*", tamed) == []


def test_the_server_takes_no_code(tmp_path):
    text = scoring(1, f"open({str(tmp_path / 'ran')!r}, 'w')")
    data = base64.b64encode(text.encode()).decode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving() as server:
        for job, state in (
            ("figures", {"game": "local", "rule": packed(text)}),
            ("figures", {"game": "local", "rule": text}),
            ("open", {"file": "mygame.py", "data": data}),
        ):
            headers = {"Content-Type": "application/json"}
            request = urllib.request.Request(
                f"{server.address}job/{job}", json.dumps(state).encode(), headers
            )
            with opener.open(request) as response:
                assert "dumbluck serve" in json.load(response)["problem"]["message"]
    assert not (tmp_path / "ran").exists()
