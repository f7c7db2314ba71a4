// Play: the user takes the choices. The server plays the whole game afresh from its seed, as far as the next one.

import { inSession, spelled } from "./address.js";
import { ask, cancel } from "./api.js";
import { Commentary } from "./commentary.js";
import { $, make, once, showAnswer } from "./dom.js";
import { inBoardWords, isOpen, newSeed, onAnyChange, view } from "./panel.js";
import * as store from "./store.js";

/** @typedef {{ places: string[], diagram: string, caption: string, rolls: string, text: string, about: string, options: string[] }} Choice */
/** @typedef {{ rules: string, way: string, bot: boolean, seed: string, picks: number[] }} Sitting */

const BEAT = 400; // milliseconds for each move that is not a choice of the user's
const KEPT = "dumbluck.play"; // in the storage of this tab alone
const commentary = new Commentary("play", $("#played"), $("#position"));
const [turn, way, card] = [$("#turn"), $("#way"), $("#strategy-card")];
/** @type {Sitting | null} */
let sitting = null;
/** @type {Sitting | null} The game that a reload broke off. */
let unfinished = JSON.parse(String(inSession((storage) => storage.getItem(KEPT))));
/** @type {string[]} The moves that have been shown, as JSON. */
let told = [];
/** @type {string | null} */
let cardName = null;
// A request for a card is never overtaken, or a second worker would have to solve the game too.
let drawing = Promise.resolve();
let hasWays = false; // whether the ways to play are those of the game as it stands
let hasAsked = false; // for them

const seatOf = (/** @type {Sitting | null} */ game) => game?.way.split(" ")[0] ?? "";
commentary.nameOf = (seat) => (seat === Number(seatOf(sitting) || 1) ? "You" : "Rival");

/** @type {(text: string, pressed: () => void) => HTMLElement} */
function button(text, pressed) {
  const made = make("button", {}, text);
  once(made, pressed);
  return made;
}

// The buttons that are replaced may have the focus, which must not fall to the top of the page.
/** @param {(HTMLElement | string)[]} parts */
function showTurn(...parts) {
  const focused = turn.contains(document.activeElement);
  turn.replaceChildren(...parts);
  turn.classList.remove("waiting");
  if (focused) turn.focus({ preventScroll: true });
}

/**
 * @param {Sitting} game
 * @param {Choice} choice
 */
function offerChoice(game, { places, diagram, caption, rolls, text, about, options }) {
  const choose = (/** @type {number} */ place) => {
    game.picks.push(place);
    advance(game);
  };
  const buttons = options.map((option, place) => button(option, () => choose(place)));
  commentary.diagram.textContent = diagram;
  showTurn(
    ...places.map((place) => make("p", { className: "place" }, place)),
    make("p", { className: "hint" }, caption),
    make("p", { className: "moves" }, ...commentary.worded({ seat: null, rolls, text })),
    make("p", { className: "asked" }, about),
    make("div", { className: "buttons options", role: "group", ariaLabel: about }, ...buttons),
  );
}

/** @param {Sitting} game */
const requestFor = (game) => ({ ...store.gameState(), seat: seatOf(game), bot: game.bot ? "yes" : "", seed: game.seed, picks: game.picks.join() });

/** @param {Sitting} game */
async function drawCard(game) {
  card.classList.add("old");
  const doing = game.bot ? "The bot is practising" : "Drawing the card";
  const answer = await ask("play", { ...requestFor(game), card: "yes" }, card.hasChildNodes() ? "" : doing);
  if (!answer || sitting !== game) return;
  showAnswer(card, { ...answer, html: answer.card });
  cardName = answer.cardName;
}

/**
 * The moves that are new. If a secret has come out, the earlier ones have changed, and all are told again.
 * @param {import("./commentary.js").Line[]} moves
 */
function untold(moves) {
  const now = moves.map((line) => JSON.stringify(line));
  const kept = told.every((line, place) => line === now[place]) ? told.length : 0;
  if (!kept) commentary.list.replaceChildren();
  told = now;
  return moves.slice(kept);
}

/**
 * @param {Sitting} game
 * @param {number} beat
 */
async function advance(game, beat = BEAT) {
  inSession((storage) => storage.setItem(KEPT, JSON.stringify(game)));
  turn.classList.add("waiting");
  for (const option of turn.querySelectorAll("button")) option.onclick = null;
  await drawing;
  if (sitting !== game) return;
  const answer = await ask("play", requestFor(game), game.bot ? "The bot is practising" : "Working out the best play");
  if (!answer || sitting !== game) return;
  if (answer.problem) {
    const problem = make("div");
    showAnswer(problem, answer);
    return showTurn(problem, button("Try again", () => advance(game)));
  }
  game.bot = answer.bot; // it stands in for best play in a game that is too big
  if (answer.cardName !== cardName) drawing = drawCard(game);
  showAnswer($("#verdict"), { html: answer.verdict });
  const isOpening = !told.length;
  if (isOpening) commentary.place(answer.tokens);
  const lines = untold(answer.moves);
  if (lines.length > 1 || lines[0]?.frames) showTurn(button("Skip ahead", () => commentary.hurry()));
  if (isOpening) commentary.bringIntoView();
  if (!(await commentary.tell(lines, beat))) return;
  if (answer.choice) offerChoice(game, answer.choice);
  else showTurn(make("p", { className: "place" }, inBoardWords(answer.ending)), button("Play again", deal));
}

function clear() {
  cancel("play");
  sitting = null;
  told = [];
  commentary.clear();
  showTurn();
  card.classList.remove("old");
  $("#verdict").replaceChildren();
}

function forgetCard() {
  cardName = null;
  card.replaceChildren();
}

function deal() {
  clear();
  if (!hasWays) return;
  const rules = spelled(Object.entries(store.gameState()).sort());
  const resumed = unfinished?.rules === rules && [...way.options].some(({ value }) => value === unfinished?.way) && unfinished;
  unfinished = null;
  sitting = resumed || { rules, way: way.value, bot: way.value.endsWith("bot"), seed: newSeed(), picks: [] };
  way.value = sitting.way;
  advance(sitting, resumed ? 0 : BEAT);
}
once($("#deal"), deal);
way.onchange = () => {
  forgetCard();
  deal();
};

store.on("game", () => {
  hasWays = hasAsked = false;
  cancel("ways");
  clear();
  forgetCard();
});

/** @param {[key: string, words: string][]} ways */
function offerWays(ways) {
  const chosen = way.value;
  hasWays = ways.length > 0;
  way.replaceChildren(...ways.map(([value, words]) => make("option", { value, selected: value === chosen }, words)));
  way.hidden = ways.length < 2;
  $("#play-tab").hidden = !hasWays;
}

// A game can be played though its figures are slow, or too much for this computer.
async function askForWays() {
  hasAsked = true;
  const answer = await ask("ways", store.gameState(), "");
  if (answer?.problem) showAnswer(turn, answer);
  if (!answer?.ways || view().figures) return;
  offerWays(answer.ways);
  store.show(store.view); // which settles the choice of tool again
}

// While an edit is wrong, the tab stays as it was. Another game has none until it is known to have choices.
store.on("view", () => {
  const { figures, game, board } = view();
  const home = board ? commentary.strip : $("#table");
  if (commentary.latest.parentElement !== home || turn.parentElement !== home) home.append(commentary.latest, turn);
  if (figures || !game) offerWays(figures?.ways ?? []);
  else if (view().isUnanswered) cancel("ways"); // which plays the rule too, and has no Cancel of its own
  else if (!hasAsked) askForWays();
});

onAnyChange(() => {
  document.body.classList.toggle("playing", isOpen("play"));
  if (isOpen("play") && hasWays && !sitting) deal();
});
