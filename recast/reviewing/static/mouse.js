// Clicks on buttons, rows, arcs and bars.
import { DECIDING, LOOKING, leaveSuggestion, relabel, settle, takeSuggestions } from "./actions.js";
import { open, requireSaved } from "./moving.js";
import { renderDrawing } from "./record.js";
import { choose, say, state } from "./state.js";
import { enqueue, enqueueSeen, moment, pressed } from "./turns.js";

const BUTTONS = "[data-do], [data-label], [data-version], [data-take], [data-leave], [data-record]";
const CONTROLS = `${BUTTONS}, :is(#record, #targets, #predicates) [data-spans]`;

function decidingAction({ do: name, label, version, take }, event) {
  if (label) return () => relabel(label, { alone: event.shiftKey });
  if (version) return () => settle(state.view.versions[version]);
  if (take) return () => takeSuggestions((suggestion) => suggestion.id === take);
  return DECIDING[name];
}

function lookingAction({ do: name, record, key, spans, leave }) {
  if (spans) return () => choose(JSON.parse(spans));
  if (leave) return () => leaveSuggestion(leave);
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
  state.reveals = Boolean(control.closest("#targets"));
  const deciding = decidingAction(control.dataset, event);
  if (!deciding) return enqueue(lookingAction(control.dataset));
  // The second half of a double click was never meant as a second decision.
  if (event.detail < 2) enqueueSeen(byPointer ? pressed() : moment(), deciding);
});

addEventListener("resize", () => state.view && !state.view.versions.length && renderDrawing());
