// All that the page knows. Whoever changes it calls `changed`, and the parts draw themselves from it.

export const store = Object.seal({
  state: /** @type {Summary | null} */ (null),
  view: /** @type {{name: string, ofClass?: string, examples?: number[]}} */ ({ name: "picks" }),
  batch: 12,
  cards: /** @type {Card[]} */ ([]),
  total: 0,
  loading: true,
  cursor: 0,
  selected: new Set(), // of cards
  several: false,
  zoomed: false,
  unsaved: 0, // requests on their way
  problem: "",
  gone: false, // the server does not answer
  closed: false,
});

const listeners = [];

/** @param {(now: typeof store) => void} listener */
export const onChange = (listener) => listeners.push(listener);

/** @param {Partial<typeof store>} changes */
export function changed(changes = {}) {
  Object.assign(store, changes);
  for (const listener of listeners) listener(store);
}

export const marked = () => store.cards[store.cursor];

/** The cards that a label would go to. */
export const targets = () =>
  store.selected.size ? store.cards.filter((card) => store.selected.has(card)) : [marked()].filter(Boolean);

/** With what is still being saved. A list of names, "skipped", or null. */
export const answerOf = (card) => (card.saving ? card.wanted : card.answer);

export const acceptable = () => store.cards.filter((card) => answerOf(card) === null && card.suggested);
