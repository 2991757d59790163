// Semantic roles, one predicate at a time.
import { drawBars } from "./bars.js";
import { colourOf, describe, sameSpans } from "./targets.js";

// Each predicate's span and name, in the order of the text. A task has predicates if its edges have a roleset or a phrase.
export function predicatesOf(view) {
  if (view.kind !== "edge" || !view.targets.some((target) => target.roleset || target.phrase)) return [];
  const bySpan = new Map();
  for (const { spans, roleset } of view.targets) {
    const known = bySpan.get(String(spans[0]));
    bySpan.set(String(spans[0]), { span: spans[0], roleset: known?.roleset ?? roleset });
  }
  const named = ({ span, roleset }) => ({ span, name: roleset ?? view.tokens.slice(...span).join(" ") });
  return [...bySpan.values()].map(named).sort((a, b) => a.span[0] - b.span[0]);
}

// Each argument's phrase has a bar, and its head word a line above it.
export function drawRoles(box, view, { focus, differs, predicate }) {
  const predicates = predicatesOf(view).map(({ span, name }) => ({
    span,
    spans: [span],
    name,
    colour: "predicate",
    title: "The predicate",
  }));
  const roles = view.targets.map((target) => ({
    span: target.phrase ?? target.spans[1],
    spans: target.spans,
    name: target.label,
    colour: colourOf(view, target.label),
    title: describe(view, target),
    focus: sameSpans(target.spans, focus),
    hasHandles: sameSpans(target.spans, focus) && Boolean(target.phrase),
    differs: differs(target),
  }));
  const everyBar = [...predicates, ...roles];
  const shown = everyBar.filter((bar) => sameSpans(bar.spans[0], predicate));
  const heads = shown.flatMap((bar) => bar.spans.slice(1));
  drawBars(box, view, shown, { focus, phrase: shown.find((bar) => bar.focus)?.span, wideSpans: heads }, everyBar);
  return [[null, "A line above a word marks an argument's head."]];
}
