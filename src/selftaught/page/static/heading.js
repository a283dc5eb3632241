// What stands around the cards: the view's title and tools, and what to say when there are none.

import { show } from "./actions.js";
import { byId, el, number, progressBar, redraw } from "./dom.js";
import { changed, onChange, store } from "./store.js";

const BATCHES = [12, 24, 48];
const MOST_SHOWN = 480; // the server gives no more
const NO_MODEL = ["No suggestions yet", "Label samples of two classes first."];
const ALL_DONE = ["Nothing left to label", "Every sample has an answer. Finish to save the model."];

/** A title, a hint, and the two lines for an empty view. */
function wording() {
  const [{ name, ofClass }, { canFinish }] = [store.view, store.state];
  const of = `“${ofClass}”`;
  const fix = "Put the wrong suggestions right, then accept the rest.";
  return {
    picks: [
      "Next picks",
      canFinish ? fix : "Type a class name, or press a class's key. Click to select several.",
      ALL_DONE,
    ],
    unsure: ["Least sure", "Where the model hesitates most.", canFinish ? ALL_DONE : NO_MODEL],
    guessed: [
      `Suggested as ${of}`,
      "The surest come first.",
      canFinish ? ["None found", `No unlabelled sample looks like ${of}.`] : NO_MODEL,
    ],
    like: [
      ofClass ? `More like ${of}` : "More like this",
      "The most alike come first.",
      ["None found", "There is no unlabelled sample to compare."],
    ],
    labelled: [
      ofClass ? `Labelled ${of}` : "Labelled",
      "Those that the model doubts come first, then the newest.",
      ["No labels here yet", "The labels that you give can be changed here."],
    ],
    skipped: [
      "Skipped",
      "These are not picked again, but you can still label them.",
      ["Nothing skipped", "Press . to put a sample aside."],
    ],
  }[name];
}

function menu(title, options, chosen, choose) {
  const option = ([value, text]) => el("option", { selected: value === chosen }, text);
  return el(
    "select",
    { "aria-label": title, onchange: ({ target }) => choose(options[target.selectedIndex][0]) },
    options.map(option),
  );
}

function tools(names) {
  const { name, ofClass } = store.view;
  const classes = names.map((name) => [name, name]);
  const button = (text, view) => el("button", { onclick: () => show(view) }, text);
  if (name === "picks") {
    const resize = (batch) => {
      changed({ batch });
      show();
    };
    return [
      menu(
        "Batch size",
        BATCHES.map((n) => [n, `${n} at a time`]),
        store.batch,
        resize,
      ),
      button("Pick again", { name }),
    ];
  }
  if (name === "skipped") return [];
  if (name === "like") return [button("Back to the picks", { name: "picks" })];
  if (name === "labelled")
    return [
      menu("Class", [[undefined, "All classes"], ...classes], ofClass, (ofClass) => show({ name, ofClass })),
    ];
  const browse = (ofClass) => show(ofClass ? { name: "guessed", ofClass } : { name: "unsure" });
  return [
    menu("Class", [[undefined, ofClass ? "Least sure" : "Browse a class…"], ...classes], ofClass, browse),
    ofClass && button("Its labels", { name: "labelled", ofClass }),
  ];
}

function blank(empty) {
  const { state, closed, loading, cards } = store;
  const lines = (title, text, middle) => [el("h2", {}, title), middle, el("p", { class: "quiet" }, text)];
  if (closed) return lines("All saved", "You can close this tab. The same command opens the page again.");
  if (cards.length) return [];
  if (state.ready && !loading) return lines(...empty);
  const step = state.ready ? { text: "Choosing samples" } : state.progress;
  return lines("Getting to know your samples", `${step.text}…`, progressBar(step));
}

byId("more").addEventListener("click", () => show(store.view, true));

onChange(({ state, view, cards, total, closed, loading }) => {
  if (!state) return;
  const [title, hint, empty] = wording();
  const names = state.classes.map(({ name }) => name);
  byId("view-head").hidden = !state.ready || closed;
  byId("view-title").textContent = title;
  byId("view-hint").textContent = cards.length ? hint : "";
  byId("more").hidden =
    view.name === "picks" || loading || closed || cards.length >= Math.min(total, MOST_SHOWN);
  byId("more").textContent = `Show more of ${number(total)}`;
  redraw(byId("view-tools"), [view, names], () => tools(names));
  redraw(byId("blank"), [state.ready, state.progress, closed, loading, cards.length, empty], () =>
    blank(empty),
  );
});
