// The lines of words that arcs stand on, and that bars hang under.
import { classes, element } from "./elements.js";
import { covers } from "./targets.js";

export const WORD_HEIGHT = 24;
export const MARGIN = 14; // at each side, where an arc leaves its line
const SIDES = ["premise", "hypothesis"];

// One line of a drawing. In a right-to-left script it is mirrored as a whole, and each text is turned back.
export function lineCanvas(box, view, width, height) {
  const svg = element(box, "svg", { width: "100%", viewBox: `0 0 ${width} ${height}`, "font-size": 15 });
  const mirrored = view.direction === "rtl";
  return element(svg, "g", mirrored ? { class: "mirrored", transform: `matrix(-1 0 0 1 ${width} 0)` } : {});
}

// `below` is the height under the words that also counts as theirs, for the pointer.
export function drawWords(svg, words, base, below, { focus, phrase, wideSpans }) {
  for (const word of words) {
    const state = { word: true, focus: covers(focus, word.index), "in-phrase": covers(phrase && [phrase], word.index) };
    const group = element(svg, "g", { class: classes(state), "data-token": word.index });
    element(group, "path", {
      class: "reach",
      d: `M${word.x - 2} ${base}h${word.width + 4}v${WORD_HEIGHT + below}H${word.x - 2}z`,
    });
    element(group, "rect", { x: word.x, y: base + 2, width: word.width, height: WORD_HEIGHT - 2, rx: 4 });
    element(group, "text", { x: word.x + word.width / 2, y: base + 18, "text-anchor": "middle" }, word.token);
    if (covers(wideSpans, word.index)) {
      element(group, "path", { class: "joined", d: `M${word.x - 2} ${base + 1}h${word.width + 4}` });
    }
  }
}

export function nameSide(box, view, firstWord) {
  if (view.boundary && [0, view.boundary].includes(firstWord)) {
    element(box, "div", { class: "side-name" }, SIDES[Number(firstWord > 0)]);
  }
}
