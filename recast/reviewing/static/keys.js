// The keyboard.
import { ACTIONS, enqueue, moveCursor, moveEnd, relabel, settle, stepTarget, WITHOUT_RECORD } from "./actions.js";
import { byId, filters, state } from "./state.js";

const NAMED = {
  Enter: "accept",
  x: "reject",
  u: "undo",
  p: "previous",
  n: "next",
  d: "remove",
  t: "turn",
  h: "negatives",
  e: "startEdge",
  s: "otherSpan",
  Escape: "cancel",
};
const MOVES = {
  ArrowLeft: (event) => moveCursor(-1, event.shiftKey),
  ArrowRight: (event) => moveCursor(1, event.shiftKey),
  ArrowUp: () => stepTarget(-1),
  ArrowDown: () => stepTarget(1),
  "[": () => moveEnd(0, -1),
  "]": () => moveEnd(0, 1),
  "{": () => moveEnd(1, -1),
  "}": () => moveEnd(1, 1),
};
const numbered = (n) =>
  state.view.versions.length ? settle(state.view.versions[n]) : relabel(state.overview.labels[n]);

function inField(event) {
  if (event.key === "Enter" && event.target.id === "named") {
    const typed = event.target.value.trim();
    event.target.value = "";
    enqueue(() => relabel(state.view.labels.find((label) => label.toLowerCase() === typed.toLowerCase()) ?? typed));
  }
  if (["Enter", "Escape"].includes(event.key)) event.target.blur();
}

document.addEventListener("keydown", (event) => {
  if (event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (event.target.matches("input, select")) return inField(event);
  const name = NAMED[event.key];
  // A key that is held down must not decide records that were never seen.
  if (event.repeat && !event.key.startsWith("Arrow") && !["next", "previous"].includes(name))
    return event.key === "Enter" && event.preventDefault();
  if (event.key === "Enter" && event.target.matches("button, a, summary")) return;
  const field = { "/": filters.text, l: byId("named") }[event.key];
  const action =
    ACTIONS[name] ?? MOVES[event.key] ?? (/^[1-9]$/.test(event.key) ? () => numbered(event.key - 1) : null);
  if (!field && !action) return;
  event.preventDefault();
  if (field === byId("named")) byId("more").hidden = false;
  if (field) field.focus();
  else enqueue(() => (state.view || WITHOUT_RECORD.includes(name)) && action(event));
});
