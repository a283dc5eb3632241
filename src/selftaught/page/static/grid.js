// The cards.

import { moreLike, moveTo, toggle } from "./actions.js";
import { byId, el, fill, icon, iconButton, redraw, words } from "./dom.js";
import { play } from "./player.js";
import { chips, content, description, marksOf } from "./sample.js";
import { changed, marked, onChange, store } from "./store.js";

const FEW = 12;
const grid = byId("grid");
const elements = new WeakMap();
let [drawnCards, drawnCursor] = [];

export const columns = () => getComputedStyle(grid).gridTemplateColumns.split(" ").length;

export const focusMarked = () => elements.get(marked())?.focus({ preventScroll: true });

function cardElement(card) {
  const place = () => store.cards.indexOf(card);
  const enlarge = () => changed({ cursor: place(), selected: new Set(), zoomed: true });
  const floating = { class: "floating", tabindex: -1 };
  const sample = content(card, false);
  if (store.state.kind === "audio") {
    const attributes = { ...floating, class: "floating play", "aria-label": "Play", onclick: () => play(card, sample) };
    sample.append(el("button", attributes, icon("play"), icon("pause")));
  }
  const onCard = (act) => (event) => event.target.closest("button") || !event.target.isConnected || act(event);
  return el(
    "article",
    {
      class: "card",
      role: "listitem",
      onclick: onCard((event) => (event.shiftKey ? moveTo(place(), true) : toggle(card))),
      ondblclick: onCard(enlarge),
    },
    sample,
    el("div", { class: "marks" }),
    el("span", { class: "tick" }, icon("check")),
    el(
      "div",
      { class: "tools" },
      iconButton("like", "More like this", () => moreLike([card]), floating),
      iconButton("zoom", "Enlarge", enlarge, floating),
    ),
  );
}

function drawCard(card) {
  const element = elements.get(card);
  const name = /^\d+$/.test(card.name) ? `row ${card.name}` : card.name;
  element.dataset.name = card.name;
  element.tabIndex = card === marked() ? 0 : -1;
  element.ariaLabel = `${name}, ${description(card)}${store.selected.has(card) ? ", selected" : ""}`;
  element.classList.toggle("marked", card === marked() && (!store.selected.size || store.selected.has(card)));
  element.classList.toggle("selected", store.selected.has(card));
  element.classList.toggle("skipped", card.answer === "skipped");
  redraw(element.querySelector(".marks"), marksOf(card), () => [...chips(card), words(name, "name")]);
}

onChange(({ state, cards, loading }) => {
  if (!state) return;
  grid.dataset.kind = state.kind;
  grid.ariaBusy = loading;
  if (cards !== drawnCards) {
    for (const card of cards) if (!elements.has(card)) elements.set(card, cardElement(card));
    fill(grid, cards.map((card) => elements.get(card)));
    grid.classList.toggle("few", cards.length <= FEW);
  }
  cards.forEach(drawCard);
  if (cards !== drawnCards || marked() !== drawnCursor) {
    elements.get(marked())?.scrollIntoView({ block: "nearest" });
    if (!document.querySelector("dialog[open]")) focusMarked();
  }
  [drawnCards, drawnCursor] = [cards, marked()];
});
