// The lines of words that arcs stand on, and that bars hang under.
import { classes, element, textWidth } from "./elements.js";
import { covers } from "./targets.js";

export const WORD_HEIGHT = 24;
export const MARGIN = 14; // at each side, where an arc leaves its line
const SIDES = ["premise", "hypothesis"];

// A word that is wider than a line is squeezed into it.
export const wordWidth = (token, lineWidth) => Math.min(textWidth(token) + 10, lineWidth * 0.7);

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
    const group = element(svg, "g", { class: classes({ ...state, ltr: word.leftToRight }), "data-token": word.index });
    element(group, "path", {
      class: "reach",
      d: `M${word.x - 2} ${base}h${word.width + 4}v${WORD_HEIGHT + below}H${word.x - 2}z`,
    });
    element(group, "rect", { x: word.x, y: base + 2, width: word.width, height: WORD_HEIGHT - 2, rx: 4 });
    const place = { x: word.x + word.width / 2, y: base + 18, "text-anchor": "middle" };
    const squeezed =
      textWidth(word.token) > word.width ? { textLength: word.width, lengthAdjust: "spacingAndGlyphs" } : {};
    element(group, "text", { ...place, ...squeezed }, word.token);
    if (covers(wideSpans, word.index)) {
      element(group, "path", { class: "joined", d: `M${word.x - 2} ${base + 1}h${word.width + 4}` });
    }
  }
}

// The name of the sentence that starts at this word, if the record has several.
export function headingAt(view, word) {
  if (view.boundary) return SIDES[[0, view.boundary].indexOf(word)];
  const number = view.starts.length > 1 ? view.starts.indexOf(word) + 1 : 0;
  return number ? `sentence ${number}` : undefined;
}

export function nameSide(box, view, firstWord) {
  const heading = headingAt(view, firstWord);
  if (heading) element(box, "div", { class: "side-name" }, heading);
}
