// Clicks and drags.
import { ACTIONS, enqueue, open, relabel, reshape, settle } from "./actions.js";
import { render, renderDrawing } from "./render.js";
import { byId, choose, say, state } from "./state.js";

function tokenAt(event) {
  const token = document.elementFromPoint(event.clientX, event.clientY)?.closest("#record [data-token]");
  return token ? Number(token.dataset.token) : null;
}

// Across words, a drag draws an edge in an edge task and chooses a span in any other.
function dragTo(token) {
  const { from, span } = state.dragging;
  if (state.view.kind !== "edge") choose([[Math.min(from, token), Math.max(from, token) + 1]]);
  else choose(span[0] <= token && token < span[1] ? [span] : [span, [token, token + 1]]);
}

byId("record").addEventListener("pointerdown", (event) => {
  const from = tokenAt(event);
  if (from === null || event.button !== 0) return;
  const holds = ([start, end]) => start <= from && from < end;
  if (event.shiftKey && state.choice.length) {
    const distance = ([start, end]) => Math.max(start - from, from - end + 1);
    state.active = Number(state.choice.length > 1 && distance(state.choice[1]) < distance(state.choice[0]));
    const [start, end] = state.choice[state.active];
    return enqueue(() => reshape(from < start ? [from, end] : [start, from + 1]));
  }
  // The arcs stay as they are during a drag, lest the words move from under the pointer.
  const lone = state.choice.length === 1 ? state.choice[0] : null;
  state.dragging = {
    from,
    span: lone && holds(lone) && state.view.kind === "edge" ? lone : [from, from + 1],
    last: from,
  };
});

document.addEventListener("pointermove", (event) => {
  const token = state.dragging ? tokenAt(event) : null;
  if (token === null || token === state.dragging.last) return;
  state.dragging.last = token;
  dragTo(token);
  for (const word of byId("record").querySelectorAll("[data-token]")) {
    const index = Number(word.dataset.token);
    word.classList.toggle(
      "focus",
      state.choice.some(([start, end]) => start <= index && index < end),
    );
  }
});

document.addEventListener("pointerup", () => {
  if (!state.dragging) return;
  dragTo(state.dragging.last);
  state.dragging = null;
  render();
});

document.addEventListener("click", (event) => {
  const control = event.target.closest?.(
    "[data-do], [data-label], [data-version], [data-record], :is(#record, #targets) [data-spans]",
  );
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const { do: name, label, version, record, spans } = control.dataset;
  if (event.detail > 0) control.blur(); // Enter should accept next, not press this button again.
  if (event.detail > 1 && ["accept", "reject"].includes(name)) return; // A double click would decide a record unseen.
  enqueue(() => {
    if (spans) return choose(JSON.parse(spans));
    if (record !== undefined) return open(record).then(() => say(""));
    if (version) return settle(state.view.versions[version]);
    return label ? relabel(label) : ACTIONS[name]();
  });
});

addEventListener("resize", () => state.view && !state.view.versions.length && renderDrawing());
