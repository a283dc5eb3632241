// How many cards stand in a row. A batch should be seen whole, since one key accepts all of it.

import { byId } from "./dom.js";
import { store } from "./store.js";

// In pixels, the narrowest card that can still be judged, and the widest that is of use.
const WIDTHS = { picture: [110, 340], sound: [160, 420], drawing: [160, 420], text: [280, 560] };
const ASPECTS = [0.75, 1.6];
const GAP = 14;
const grid = byId("grid");

export let columns = 1;

/** The fewest that need no scrolling, or else the most that there is room for. */
export function fitColumns() {
  if (!WIDTHS[store.state?.form]) return;
  const [main, n] = [grid.parentElement, store.cards.length];
  const [most, fewest] = WIDTHS[store.state.form].map((width) =>
    Math.max(1, Math.floor((grid.clientWidth + GAP) / (width + GAP))),
  );
  const counts = Array.from({ length: most - fewest + 1 }, (_, i) => fewest + i);
  const fits = (count) => {
    columns = count;
    grid.style.setProperty("--columns", count);
    return main.scrollHeight <= main.clientHeight && grid.getBoundingClientRect().height <= innerHeight;
  };
  const even = counts.filter((count) => n % count === 0);
  if (![...even, ...counts].some(fits)) fits(most);
}

/** For a table that is wider than the window. */
export const scrollSideways = (direction) =>
  grid.parentElement.scrollBy((direction * grid.parentElement.clientWidth) / 2, 0);

addEventListener("resize", fitColumns);

// The cards take the shape of the first picture, since a heap's pictures are mostly alike.
function adoptShape(event) {
  const aspect = event.target.naturalWidth / event.target.naturalHeight;
  grid.style.setProperty("--aspect", String(Math.min(Math.max(aspect, ASPECTS[0]), ASPECTS[1])));
  fitColumns();
}
grid.addEventListener("load", adoptShape, { capture: true, once: true });
