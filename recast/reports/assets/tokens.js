// One label a word, or a few, drawn as text that the browser wraps.
import { leftToRightRuns } from "./direction.js";
import { classes, element } from "./elements.js";
import { nameSide } from "./lines.js";
import { colourOf, covers, describe, isBackground } from "./targets.js";

export function drawTokens(box, view, { focus, differs }) {
  const labelOf = view.tokens.map((_, index) => view.targets.filter((target) => covers(target.spans, index)));
  const names = labelOf.map((targets) => targets.map((target) => target.label).join(" + "));
  const runs = leftToRightRuns(view);
  let [side, run] = [null, null];
  view.tokens.forEach((token, index) => {
    const opens = index === 0 || index === view.boundary;
    nameSide(box, view, index);
    if (opens) side = element(box, "div", { class: "side", dir: view.direction ?? "ltr" });
    if (runs.some(([start]) => start === index)) run = element(side, "span", { class: "side", dir: "ltr" });
    const [target] = labelOf[index];
    const marked = target && !isBackground(view, target.label);
    const symbol = Object.hasOwn(view.symbols, target?.label) ? view.symbols[target.label] : "";
    const named = marked && !symbol && (opens || names[index - 1] !== names[index]);
    const state = { token: true, marked, named, focus: covers(focus, index), differs: labelOf[index].some(differs) };
    const attributes = {
      class: `${classes(state)} ${marked ? colourOf(view, target.label) : ""}`,
      "data-token": index,
    };
    const title = labelOf[index].map((one) => describe(view, one)).join("\n");
    const word = element(covers(runs, index) ? run : side, "span", { ...attributes, title }, token + symbol);
    if (named) element(word, "small", {}, names[index]);
  });
}
