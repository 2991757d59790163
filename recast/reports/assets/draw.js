// Draws one record, for the review page, the report and notebooks.
import { drawArcs } from "./arcs.js";
import { drawSpans } from "./bars.js";
import { drawChains } from "./chains.js";
import { element } from "./elements.js";
import { drawRoles } from "./roles.js";
import { colourOf, drawnTargets } from "./targets.js";
import { drawTokens } from "./tokens.js";
import { drawTree } from "./trees.js";

const CROWDED = 12; // arcs, above which a report shows only those of one word

function drawingFor(view, { predicate }) {
  if (predicate) return drawRoles;
  if (view.chains) return drawChains;
  if (view.kind === "edge") return drawArcs;
  const isWide = ({ spans: [[start, end]] }) => end - start > 1;
  return view.spans || view.targets.some(isWide) ? drawSpans : drawTokens;
}

const DEFAULTS = {
  focus: null, // the chosen spans
  only: null, // a word whose arcs alone are shown
  predicate: null, // a span whose roles alone are shown
  negatives: true,
  editable: false, // whether the chosen span has handles
  differs: () => false, // marks targets in a comparison
};

export function drawRecord(box, view, given = {}) {
  const options = { ...DEFAULTS, ...given };
  const symbols = Object.entries(view.symbols).map(([label, symbol]) => [label, `${symbol} ${label}`]);
  box.style.minHeight = `${box.clientHeight - 16}px`; // An empty box would shorten the page, and so scroll it.
  box.replaceChildren();
  const keys = drawingFor(view, options)(box, view, options) ?? symbols;
  const legend = element(box, "div", { class: "legend" });
  for (const [label, text] of keys) element(legend, "span", { class: label ? colourOf(view, label) : "" }, text);
  for (const tree of view.trees) drawTree(box, tree);
  box.style.minHeight = "";
}

// Draws every box that carries its record, and again when its width changes. Choosing a word shows only its arcs.
export function drawAll() {
  for (const box of document.querySelectorAll(".drawing[data-view]")) {
    const [view, focus] = [JSON.parse(box.dataset.view), JSON.parse(box.dataset.focus)];
    const crowded = view.kind === "edge" && drawnTargets(view).length > CROWDED;
    let [width, only] = [0, null];
    const draw = () =>
      drawRecord(box, view, {
        focus,
        only: only ?? (crowded && focus ? focus[0][0] : null),
        negatives: !crowded,
      });
    new ResizeObserver(() => {
      if (width !== box.clientWidth) requestAnimationFrame(draw);
      width = box.clientWidth;
    }).observe(box);
    box.addEventListener("click", (event) => {
      const word = event.target.closest("[data-token]")?.dataset.token;
      only = word === undefined || Number(word) === only ? null : Number(word);
      draw();
    });
    draw();
  }
}
