// Clicks and drags.
import { covers } from "/assets/targets.js";
import { DECIDING, LOOKING, relabel, reshapable, reshape, settle } from "./actions.js";
import { open, requireSaved } from "./moving.js";
import { render, renderDrawing } from "./render.js";
import { byId, choose, chosenTarget, say, state } from "./state.js";
import { enqueue, enqueueSeen, moment } from "./turns.js";

const CONTROLS = "[data-do], [data-label], [data-version], [data-record], :is(#record, #targets) [data-spans]";

// A press can change the page before its click arrives, by taking the focus from a field. The press is what counts.
let pressed = null;
document.addEventListener(
  "pointerdown",
  () => {
    pressed = moment();
  },
  { capture: true },
);

function tokenAt(event) {
  const under = document.elementsFromPoint(event.clientX, event.clientY);
  const token = under.map((node) => node.closest("#record [data-token]")).find(Boolean);
  return token ? Number(token.dataset.token) : null;
}

function highlight(spans) {
  for (const word of byId("record").querySelectorAll("[data-token]")) {
    word.classList.toggle("focus", covers(spans, Number(word.dataset.token)));
  }
}

// The span with one end, 0 for its start and 1 for its end, moved to a word.
function withEndAt([start, end], which, word) {
  return which === 0 ? [Math.min(word, end - 1), end] : [start, Math.max(word, start) + 1];
}

// The nearer end moves to the word. Where a single word of the span is chosen, that word stays in it.
function shiftClick(word) {
  const distance = ([start, end]) => Math.max(start - word, word - end + 1);
  const { choice } = state;
  state.active = Number(choice.length > 1 && distance(choice[1]) < distance(choice[0]));
  const span = reshapable();
  const [first, afterLast] = chosenTarget()?.phrase ? choice.at(-1) : choice[state.active];
  const anchored = afterLast - first === 1 && word !== first;
  const movesStart = anchored ? word < first : word - span[0] < span[1] - 1 - word;
  return reshape(withEndAt(span, movesStart ? 0 : 1, word));
}

// What a drag has covered so far. Across words it draws an edge in an edge task, and chooses a span in any other.
function draggedSpans({ from, span, handle, last }) {
  if (handle !== undefined) return [withEndAt(span, handle, last)];
  if (state.view.kind !== "edge") return [[Math.min(from, last), Math.max(from, last) + 1]];
  return covers([span], last) ? [span] : [span, [last, last + 1]];
}

byId("record").addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  const handle = event.target.dataset.end;
  if (handle !== undefined) {
    const span = reshapable();
    state.dragging = { span, handle: Number(handle), last: span[handle] - Number(handle) };
    return;
  }
  const from = event.target.closest("[data-token]") ? tokenAt(event) : null;
  if (from === null) return;
  state.clicked = from;
  if (event.shiftKey && state.choice.length) return enqueueSeen(pressed, () => shiftClick(from));
  const startsInChoice = state.view.kind === "edge" && state.choice.length === 1 && covers(state.choice, from);
  state.dragging = { from, span: startsInChoice ? state.choice[0] : [from, from + 1], last: from };
});

// The arcs stay as they are during a drag, lest the words move from under the pointer.
document.addEventListener("pointermove", (event) => {
  const token = state.dragging ? tokenAt(event) : null;
  if (token === null || token === state.dragging.last) return;
  state.dragging.last = token;
  highlight(draggedSpans(state.dragging));
});

document.addEventListener("pointerup", () => {
  const { dragging } = state;
  if (!dragging) return;
  state.dragging = null;
  const spans = draggedSpans(dragging);
  if (dragging.handle !== undefined) return enqueueSeen(pressed, () => reshape(spans[0]));
  state.clicked = dragging.last;
  choose(spans);
  render();
});

function decidingAction({ do: name, label, version }, event) {
  if (label) return () => relabel(label, { alone: event.shiftKey });
  if (version) return () => settle(state.view.versions[version]);
  return DECIDING[name];
}

function lookingAction({ do: name, record, key, spans }) {
  if (spans) return () => choose(JSON.parse(spans));
  if (record === undefined) return LOOKING[name];
  return async () => {
    requireSaved();
    await open({ key, id: record });
    say("");
  };
}

document.addEventListener("click", (event) => {
  const control = event.target.closest?.(CONTROLS);
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const byPointer = event.detail > 0;
  if (byPointer) control.blur(); // Enter should accept next, not press this button again.
  const deciding = decidingAction(control.dataset, event);
  if (!deciding) return enqueue(lookingAction(control.dataset));
  // The second half of a double click was never meant as a second decision.
  if (event.detail < 2) enqueueSeen(byPointer ? pressed : moment(), deciding);
});

addEventListener("resize", () => state.view && !state.view.versions.length && renderDrawing());
