// What a card and the enlarged view show of a sample: its content, and its labels.

import { accept, relabel } from "./actions.js";
import { hued, NONE } from "./classes.js";
import { el, icon, percent, words } from "./dom.js";
import { answerOf, store } from "./store.js";

const FIELDS_ON_CARD = { row: 50, text: 4 };

export const mediaOf = (card, what) => `samples/${card.id}/${what}`;

export const fieldsOnCard = (card) => card.fields.slice(0, FIELDS_ON_CARD[store.state.form] ?? 0);

export const titleOf = ({ name }) => (/^\d+$/.test(name) ? `row ${name}` : name);

export function content(card, large) {
  const { form } = store.state;
  const fields = large ? card.fields : fieldsOnCard(card);
  const rows = fields.flatMap(([name, value]) => [
    el("dt", { dir: "auto" }, name),
    el("dd", { dir: "auto" }, value || "–"),
  ]);
  return el(
    "div",
    { class: "sample" },
    !(form in FIELDS_ON_CARD) && picture(card, large),
    "text" in card && el("p", { class: "words", dir: "auto" }, card.text.trim() || "(empty)"),
    rows.length > 0 && el("dl", {}, rows),
  );
}

function picture(card, large) {
  const onerror = ({ target }) =>
    target.replaceWith(el("p", { class: "failed" }, "This sample cannot be read."));
  const src = mediaOf(card, large ? "picture?large" : "picture");
  return el("img", { src, alt: card.name, draggable: "false", onerror });
}

const named = (labels) => (labels.length ? labels : [NONE]);

/** What `chips` depends on. */
export const marksOf = (card) => [
  card.id,
  card.answer,
  card.saving,
  card.suggested,
  card.confidence,
  card.doubt,
  store.state.classes.map(({ name }) => name),
];

/** A label shows as given only once the server has it on disk. */
export function chips(card) {
  const note = (text) => el("span", { class: "chip note" }, text);
  if (card.saving && !(store.several && Array.isArray(card.answer))) return [note("saving…")];
  if (card.answer === "skipped") return [note("skipped")];
  if (card.answer === null) {
    return card.suggested
      ? [offer(card.suggested, percent(Math.min(card.confidence, 0.99)), "Accept", () => accept([card]))]
      : [];
  }
  const given = named(card.answer).map((name) =>
    el("span", hued(name, "chip given"), icon("check"), words(name)),
  );
  const doubt = card.doubt && offer(card.doubt, "?", "Change to", () => relabel(card, card.doubt));
  return [...given, doubt];
}

function offer(labels, remark, verb, onclick) {
  const names = named(labels);
  const attributes = {
    ...hued(names[0], "chip suggested"),
    tabindex: -1,
    "aria-label": `${verb} ${names}`,
    onclick,
  };
  return el("button", attributes, words(names.join(" + ")), el("small", {}, remark));
}

/** For screen readers. */
export function description(card) {
  const answer = answerOf(card);
  if (answer !== null) return answer === "skipped" ? answer : `labelled ${named(answer)}`;
  return card.suggested ? `suggested ${named(card.suggested)}` : "no label";
}
