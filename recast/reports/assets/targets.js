// Questions about a record's spans and targets.

const reversed = (spans) => [...spans].reverse();
export const sameSpans = (one, other) => String(one) === String(other);
export const covers = (spans, index) => (spans ?? []).some(([start, end]) => start <= index && index < end);
export const isBackground = (view, label) => view.background.includes(label);
export const colourOf = (view, label) =>
  isBackground(view, label) ? "faint" : `colour${view.labels.indexOf(label) % 7}`;

// Of an edge and its inverse one is drawn: the one in focus, or else the one that points right.
export function drawnTargets(view, focus = null) {
  return view.targets.filter(({ label, spans }) => {
    if (!Object.hasOwn(view.inverses, label) || sameSpans(spans, focus)) return true;
    return spans[0][0] <= spans[1][0] && !sameSpans(reversed(spans), focus);
  });
}
