// The keyboard.
import {
  applyNamedLabel,
  DECIDING,
  LOOKING,
  labelNamed,
  moveCursor,
  moveEnd,
  relabel,
  setAttribute,
  settle,
  stepTarget,
  WITHOUT_RECORD,
} from "./actions.js";
import { byId, filters, state } from "./state.js";
import { enqueue, enqueueSeen, moment } from "./turns.js";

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
  f: "nextPredicate",
  g: "takeFirst",
  a: "takeAll",
  z: "leaveFirst",
  Escape: "cancel",
};
const rightwards = () => (state.view.direction === "rtl" ? -1 : 1);
const CHOOSING = {
  ArrowLeft: (event) => moveCursor(-rightwards(), event.shiftKey),
  ArrowRight: (event) => moveCursor(rightwards(), event.shiftKey),
  ArrowUp: () => stepTarget(-1),
  ArrowDown: () => stepTarget(1),
};
const RESHAPING = {
  "[": () => moveEnd(0, -1),
  "]": () => moveEnd(0, 1),
  "{": () => moveEnd(1, -1),
  "}": () => moveEnd(1, 1),
};
const FIELDS = { "/": filters.text, l: byId("named"), m: byId("note") };

function numbered({ key }) {
  const { view, overview } = state;
  return view.versions.length ? settle(view.versions[key - 1]) : relabel(overview.labels[key - 1]);
}

function inField(event) {
  const { key, target } = event;
  if (target.id === "named" && key === "Enter") enqueueSeen(moment(), () => applyNamedLabel({ alone: event.shiftKey }));
  if (key === "Escape" && target.id === "named") target.value = "";
  if (key === "Enter" && target.type === "search") filters.requestSubmit();
  if (["Enter", "Escape"].includes(key)) {
    event.preventDefault();
    target.blur();
  }
}

// A label that is picked from the field's list applies at once. Typing gives another kind of event.
byId("named").addEventListener("input", (event) => {
  const picked = !event.inputType || event.inputType === "insertReplacementText";
  if (!picked || !labelNamed(event.target.value)) return;
  enqueueSeen(moment(), applyNamedLabel);
});

byId("attributes").addEventListener("change", (event) => enqueueSeen(moment(), () => setAttribute(event.target)));

function focusField(event) {
  event.preventDefault();
  if (event.key === "l") byId("more").hidden = false;
  FIELDS[event.key].focus();
}

document.addEventListener("keydown", (event) => {
  // Some keyboards type brackets with Ctrl and Alt together. Alt alone is the browser's, as in Alt-Left.
  if (event.metaKey || (event.ctrlKey !== event.altKey && !Object.hasOwn(RESHAPING, event.key))) return;
  if (byId("preview").open) return;
  if (event.target.matches("input, select")) return inField(event);
  const name = NAMED[event.key];
  const deciding = DECIDING[name] ?? RESHAPING[event.key] ?? (/^[1-9]$/.test(event.key) ? numbered : null);
  const looking = LOOKING[name] ?? CHOOSING[event.key];
  // A key that is held down must not decide records that were never seen.
  if (event.repeat && deciding) return event.preventDefault();
  if (event.key === "Enter" && event.target.matches("button, a, summary")) return;
  if (Object.hasOwn(FIELDS, event.key)) return focusField(event);
  if (!deciding && !looking) return;
  event.preventDefault();
  function action() {
    state.reveals = true;
    return (state.view || WITHOUT_RECORD.includes(name)) && (deciding ?? looking)(event);
  }
  state.clicked = null;
  if (deciding) enqueueSeen(moment(), action);
  else enqueue(action);
});
