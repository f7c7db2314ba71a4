// What the pages that ask about a game have in common, and the store as they see it, with types.

import { $, make, mirror } from "./dom.js";
import * as store from "./store.js";

/** @typedef {{ ways?: [key: string, words: string][], endless?: boolean }} Figures */
/** @typedef {{ game?: string, board?: object | null, figures?: Figures | null, problem?: { message: string },
 *   isUnanswered?: boolean }} View */

export const view = () => /** @type {View} */ (store.view ?? {});

// It may not be the tool in the address, if this game does not offer that.
/** @param {string} tool */
export const isOpen = (tool) => $("[name=tool]:checked")?.value === tool;

/**
 * The listener comes after all others, when it has been settled which tool is open.
 * @param {() => void} listener
 */
export function onAnyChange(listener) {
  for (const event of ["state", "view"]) store.on(event, () => queueMicrotask(listener));
}

/**
 * A button for each text. They are reused, so the one that was pressed keeps the focus.
 * @param {HTMLElement} parent
 * @param {string[]} texts
 * @param {(text: string, place: number) => void} pressed
 */
export function offer(parent, texts, pressed) {
  /** @type {(button: HTMLButtonElement, text: string, place: number) => void} */
  const update = (button, text, place) => {
    button.textContent = text;
    button.onclick = () => pressed(text, place);
  };
  mirror(parent, texts, () => make("button", { type: "button" }), update);
}

// The server says "chute" on every board.
/** @param {string} text */
export const inBoardWords = (text) => (view().board ? text.replace(/\bchute/g, store.fallName()) : text);

export const newSeed = () => String(Math.floor(Math.random() * 1e9));
