// Questions about a record's spans and targets.

const reversed = (spans) => [...spans].reverse();
export const sameSpans = (one, other) => String(one) === String(other);
export const covers = (spans, index) => (spans ?? []).some(([start, end]) => start <= index && index < end);
export const isBackground = (view, label) => view.background.includes(label);
export const colourOf = (view, label) =>
  isBackground(view, label) ? "faint" : `colour${view.labels.indexOf(label) % 7}`;

// What a target's label means, and the rule that gave it, to show on hover.
export function describe(view, { label, rule, about }) {
  const meaning = Object.hasOwn(view.meanings, label) ? `${label}: ${view.meanings[label]}` : label;
  return [meaning, about, rule && `Rule: ${rule}`].filter(Boolean).join("\n");
}

// Of an edge and its inverse one is drawn: the one in focus, or else the one that points right.
export function drawnTargets(view, focus = null) {
  return view.targets.filter(({ label, spans }) => {
    if (!Object.hasOwn(view.inverses, label) || sameSpans(spans, focus)) return true;
    return spans[0][0] <= spans[1][0] && !sameSpans(reversed(spans), focus);
  });
}
