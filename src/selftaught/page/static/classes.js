// Each class's key and colour.

import { store } from "./store.js";

export const NONE = "none of these";
const DIGITS = [..."1234567890"];
const FIRST_HUE = 262;
const GOLDEN_ANGLE = 137.5; // each new hue falls in the widest gap

export const classNames = () => store.state.classes.map(({ name }) => name).filter((name) => name !== NONE);

/** By name. A class that is named by a digit has that key, and the others take what is left in turn. */
export function classKeys() {
  const names = classNames();
  const free = DIGITS.filter((digit) => !names.includes(digit));
  return new Map(names.map((name) => [name, DIGITS.includes(name) ? name : free.shift()])).set(NONE, "-");
}

/** As on the keyboard, unless the names are digits. Those without a key follow by name, and "none" is last. */
export function inKeyOrder(keys) {
  const rank = (name) =>
    name === NONE ? 12 : name === "0" ? -1 : keys.get(name) ? DIGITS.indexOf(keys.get(name)) : 11;
  return store.state.classes.toSorted((a, b) => rank(a.name) - rank(b.name) || a.name.localeCompare(b.name));
}

/** Attributes that give an element the colour of the class `name`. */
export function hued(name, classes = "") {
  const place = classNames().indexOf(name);
  const style = {
    "--hue": FIRST_HUE + GOLDEN_ANGLE * Math.max(place, 0),
    "--chroma": place < 0 ? 0.02 : 0.14,
  };
  return { class: `hued ${classes}`, style };
}
