// The score, the advice, the classes, and how much of the pool is in use.

import { give, show } from "./actions.js";
import { askInTurn } from "./api.js";
import { classKeys, hued, inKeyOrder, NONE } from "./classes.js";
import { bar, byId, counted, el, iconButton, number, percent, redraw, words } from "./dom.js";
import { openFinder } from "./finder.js";
import { openRename } from "./rename.js";
import { finish } from "./results.js";
import { changed, onChange } from "./store.js";

const ADVISED = {
  like: ["Find more of it", (about) => show({ name: "like", ofClass: about })],
  finish: ["Finish", finish],
};

byId("add-class").addEventListener("click", () => openFinder({ adding: true }));
byId("several").addEventListener("change", () => changed({ several: byId("several").checked }));

/** @param {Summary} state */
function drawScore({ score, several, estimating }) {
  byId("score").classList.toggle("stale", estimating);
  byId("score-name").textContent = `Expected ${several ? "macro F1" : "balanced accuracy"}`;
  byId("score-note").hidden = !score;
  byId("score-value").textContent = score ? percent(score.value) : "";
  byId("score-range").textContent = score
    ? `likely ${percent(score.low)} to ${percent(score.high)}`
    : "Too few labels to tell";
  const { value, low, high } = score ?? { value: 0, low: 0, high: 0 };
  Object.assign(byId("score-band").style, { left: percent(low), width: percent(high - low) });
  byId("score-mark").style.left = percent(value);
}

/** @param {Advice} advice */
function advice({ title, text, action, about }) {
  const [name, act] = ADVISED[action] ?? [];
  return [
    el("b", {}, title),
    el("p", { class: "quiet" }, text),
    act && el("button", { class: "plain", onclick: () => act(about) }, name),
  ];
}

/** @param {ClassCount} row */
function classRow({ name, count, share }, key, most, isCurrent) {
  const title = share === null ? null : `About ${percent(share)} of the samples`;
  return el(
    "li",
    hued(name, isCurrent ? "current" : ""),
    el(
      "button",
      { class: "give", title, "aria-label": `Label as ${name}`, onclick: () => give(name) },
      el("kbd", {}, key),
      words(name),
      el("span", { class: "count" }, number(count)),
      bar(count / most),
    ),
    el(
      "span",
      { class: "tools" },
      iconButton("browse", `Browse ${name}`, () => show({ name: "guessed", ofClass: name })),
      name !== NONE && iconButton("rename", `Rename or merge ${name}`, () => openRename(name)),
    ),
  );
}

/** @param {Summary} state */
function pool({ ready, size, encoded, drawing, unreadable }) {
  const isPart = ready && encoded + unreadable.count < size;
  const more =
    drawing && `Encoding more${drawing.total ? `: ${percent(drawing.done / drawing.total)}` : "…"}`;
  const reasons = unreadable.first.map(([name, why]) => el("li", { dir: "auto" }, `${name}: ${why}`));
  return [
    isPart && el("p", {}, `Looking at a random ${number(encoded)} of ${number(size)}.`),
    isPart &&
      (more
        ? el("p", {}, more)
        : el("button", { class: "plain", onclick: () => askInTurn("draw") }, "Draw others")),
    reasons.length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, `${counted(unreadable.count, "sample")} cannot be read`),
        el("ul", {}, reasons),
      ),
  ];
}

onChange(({ state, view, several }) => {
  if (!state) return;
  const [keys, most] = [classKeys(), Math.max(1, ...state.classes.map(({ count }) => count))];
  drawScore(state);
  byId("several").checked = several;
  byId("advice").hidden = !state.ready;
  redraw(byId("advice"), state.advice, () => advice(state.advice));
  redraw(byId("classes"), [state.classes, view.ofClass], () =>
    inKeyOrder(keys).map((row) => classRow(row, keys.get(row.name), most, row.name === view.ofClass)),
  );
  redraw(byId("pool"), [state.ready, state.encoded, state.drawing, state.unreadable], () => pool(state));
});
