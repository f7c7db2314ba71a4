// A rule of the user's own: the editor's text, kept in step with the `rule` in the state.

import { cancel } from "./api.js";
import { allow, isAllowed, isOurs, keep, starter } from "./consent.js";
import { readRulesBy } from "./differences.js";
import { $, explained, given, make, notify, save } from "./dom.js";
import { packed, TOO_LONG, unpacked } from "./link.js";
import { haveSpare } from "./pool.js";
import * as shelf from "./shelf.js";
import * as store from "./store.js";

const LULL = 450; // milliseconds without a key, after which the rule is run
const CITED = new RegExp(`${given.ruleName}, line (\\d+)`);
const HELD =
  "This rule is Python code that came by a link or in a file, and it has not been run. Read it, and then press Run. " +
  "It will run apart from this page, with no way to reach the internet, your files or your boards.";
const DAMAGED =
  "The rule in this address was cut short or changed on its way to you. Ask for it again, or for its file. " +
  "Or start from one of ours.";

/** @type {import("./code.js").Code | null} */
let code = null;
let isAskedFor = false;
/** @type {string | null} The rule that the editor had when it was last in step with the state. */
let shown = null;
/** @type {string | null} The rule that Run was pressed on, until its figures come. */
let awaited = null;
/** @type {string | null} The rule whose printing is shown. */
let printer = null;
let due = 0;
let title = "";
let hasTyped = false; // since this game was opened

readRulesBy(unpacked);

const current = () => (store.state.game === "local" && store.state.rule) || null;

// An edit to a rule that has not been run is no consent to the rest of it.
function commit() {
  clearTimeout(due);
  if (!due || !code || !shown || shown !== current()) return;
  due = 0;
  const rule = packed(code.text);
  if (isAllowed(shown) || unpacked(shown) === null) allow(rule);
  [shown, hasTyped] = [rule, true];
  shelf.askToLast();
  store.change({ rule });
}

function run() {
  commit();
  if (!shown || unpacked(shown) === null) return;
  allow(shown);
  store.refresh();
  showRule();
}

async function loadEditor() {
  const { Code, STARTERS } = await import("./code.js");
  code = new Code($("#code"), {
    typed() {
      clearTimeout(due);
      due = setTimeout(commit, LULL);
      if (shown && isOurs(shown)) haveSpare(); // the edited rule will want a Python of its own
    },
    left: commit,
    run,
    full: () => notify(TOO_LONG, true),
  });
  for (const [label, texts] of Object.entries(STARTERS)) {
    $("#starters").append(make("optgroup", { label }, ...Object.keys(texts).map((name) => new Option(name))));
  }
  $("#starters").onchange = () => {
    const [option] = $("#starters").selectedOptions;
    const kept = shelf.isListed(shelf.get(shelf.current));
    $("#starters").value = "";
    store.open({ game: "local", rule: starter(STARTERS[option.parentElement.label][option.text]) });
    if (kept) notify("What you had written is kept under My boards.");
  };
  showRule();
  showFault();
}

function showRule() {
  const rule = current();
  const isHeld = rule !== null && !isAllowed(rule);
  document.body.classList.toggle("writing", store.state.game === "local");
  document.body.classList.toggle("held", isHeld);
  $("#held").hidden = !isHeld;
  if (!rule) shown = null;
  if (!rule) return;
  showOverrides();
  const text = unpacked(rule);
  $("#held p").textContent = text === null ? DAMAGED : HELD;
  $("#run").hidden = text === null || !code; // it cannot be read until the editor has come
  if (!isAskedFor) loadEditor().catch(() => notify("The editor did not load. Check the connection, then reload.", true));
  isAskedFor = true;
  if (!code || rule === shown) return;
  clearTimeout(due);
  [due, shown, code.text] = [0, rule, text ?? ""];
}

// Unless this were said, an edit to one of these in the code would seem to make no difference to the figures.
function showOverrides() {
  const keys = Object.keys(store.state).filter((key) => key === "jumps" || key.startsWith("set."));
  const names = keys.map((key) => key.replace("set.", "").replaceAll("_", " ")).join(", ");
  $("#overrides").hidden = !keys.length;
  $("#overrides p").textContent = `Set on this page, whatever the code says, and not in its download: ${names}.`;
  $("#overrides button").onclick = () => store.change(Object.fromEntries(keys.map((key) => [key, null])));
}

function showFault() {
  const message = String(store.view?.problem?.message ?? "");
  const line = Number(CITED.exec(message)?.[1] ?? 0);
  if (!due) code?.mark(line ? { line, message } : null); // or else the lines may have moved
  $("#fault").hidden = !line;
  $("#fault p").replaceChildren(...explained(line ? message : ""));
  Object.assign($("#fault button"), { textContent: `Go to line ${line}`, onclick: () => code?.goTo(line) });
}

/** A rule's top level runs only in whichever job comes first, so a later one's silence does not wipe what it said.
 * @param {string} text @param {string | null} rule */
export function showPrinted(text, rule) {
  if (rule !== current() || (rule === printer && !text)) return;
  printer = rule;
  $("#printed").hidden = !text;
  $("#printed pre").textContent = text;
}

function keepRule() {
  const rule = current();
  if (!rule || !(isAllowed(rule) || hasTyped || shelf.get(shelf.current))) return;
  keep(store.gameState(), title || shelf.get(shelf.current)?.title || "My rule");
  $("#unkept").hidden = !shelf.unsaved.has(shelf.current);
}

store.on("open", () => {
  [title, hasTyped] = ["", false];
  showPrinted("", current());
  if (store.state.game !== "local" || store.state.rule) return;
  queueMicrotask(() => store.change({ rule: starter(given.firstRule) }, true));
});
store.on("state", showRule);
store.on("game", keepRule);
store.on("view", () => {
  const { usualName, isUnanswered } = store.view;
  showFault();
  if (current() && isUnanswered) cancel("outline"); // it has no Cancel of its own, and may be in the same endless loop
  if (!usualName || title === usualName) return;
  title = String(usualName).slice(0, 200);
  keepRule();
});

addEventListener("pagehide", commit);
$("#code").addEventListener("keydown", (/** @type {Event} */ event) => event.stopPropagation()); // it has an undo of its own
$("#run").onclick = () => {
  awaited = shown;
  run();
};
store.on("view", () => {
  if (!store.view.figures || !awaited) return;
  const isBelow = $("#figures").offsetTop > $("#writing").offsetTop; // as on a phone
  if (awaited === shown && isBelow) queueMicrotask(() => $("#figures").scrollIntoView()); // once they are drawn
  awaited = null;
});

$("#copy-link").onclick = async () => {
  try {
    await navigator.clipboard.writeText(location.href);
    notify("The link is copied, with the rule and its settings in it. Whoever opens it sees the rule, and presses Run.");
  } catch {
    notify("Copy the page's address: it holds the rule and its settings.");
  }
};

$("#save-rule").onclick = () => {
  if (!code) return;
  save(given.ruleName, code.text);
  notify(`On a computer with dumbluck installed, run:\ndumbluck stats ${given.ruleName}`);
};
