// What the page knows, and the part of it that lives in the address.
import { drawnTargets, isBackground, sameSpans } from "/assets/draw.js";

export const byId = (id) => document.getElementById(id);
export const filters = byId("filters");
const FILTERS = ["queue", "status", "label", "split", "text", "rule"];

export const state = {
  overview: null,
  view: null,
  listing: null,
  choice: [], // nothing, one span, or the two of an edge
  active: 0, // the span of the choice that the arrow keys move
  held: [], // edits that wait for the label that they require
  negatives: true,
  query: { queue: "doubtful", ...Object.fromEntries(new URLSearchParams(location.search)) },
};

export function choose(spans) {
  state.choice = spans.map((span) => [...span]);
  state.active = Math.max(0, spans.length - 1);
}

export function listedTargets() {
  const { view, choice, negatives } = state;
  const hidden = ({ label }) =>
    (view.kind === "edge" ? !negatives : state.overview.by_token) && isBackground(view, label);
  return drawnTargets(view, choice).filter((target) => sameSpans(target.spans, choice) || !hidden(target));
}

export const chosenTarget = () => state.view.targets.find((target) => sameSpans(target.spans, state.choice));
export const isSample = () => ["random", "overlap"].includes(state.query.queue);

export function readFilters() {
  for (const name of FILTERS) state.query[name] = filters[name].value;
}

export function showFilters() {
  for (const name of FILTERS) {
    if (document.activeElement !== filters[name]) filters[name].value = state.query[name] ?? "";
    filters[name].disabled = name !== "queue" && isSample();
  }
}

export const queryWith = (more) =>
  new URLSearchParams(
    Object.entries({ ...state.query, ...more }).filter(([, value]) => value !== "" && value !== undefined),
  );

export function say(message, refused = false) {
  byId("status").textContent = message;
  byId("status").className = refused ? "refused" : "";
}
