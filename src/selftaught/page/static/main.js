// Starts the page, and keeps it in step with the server and with other tabs.

import { show } from "./actions.js";
import { ask } from "./api.js";
import "./bars.js";
import "./grid.js";
import "./heading.js";
import "./keys.js";
import "./sidebar.js";
import { store } from "./store.js";
import "./zoom.js";

const [WAITING_MS, IDLE_MS] = [250, 1000];
let started = false;

async function poll() {
  const encoded = store.state?.encoded;
  await ask("state");
  const { state, cards, loading, closed } = store;
  const hasGrown = state?.encoded !== encoded && !cards.length && !loading;
  if (state?.ready && !closed && (!started || hasGrown)) {
    started = true;
    show();
  }
  const isWaiting = state && !store.gone && (!state.ready || state.finishing);
  setTimeout(() => store.closed || poll(), isWaiting ? WAITING_MS : IDLE_MS);
}

addEventListener("beforeunload", (event) => store.unsaved && !store.gone && event.preventDefault());
poll();
