// What the page knows, and the part of it that lives in the address.
import { chainColour, mentionsOf } from "/assets/chains.js";
import { predicatesOf } from "/assets/roles.js";
import { covers, drawnTargets, isBackground, sameSpans } from "/assets/targets.js";

export const byId = (id) => document.getElementById(id);
export const filters = byId("filters");
export const button = (name) => document.querySelector(`[data-do=${name}]`);
const FILTERS = ["queue", "status", "label", "split", "text", "rule"];

export function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

export const queryInAddress = () => ({
  queue: "doubtful",
  ...Object.fromEntries(new URLSearchParams(location.search)),
});

export const state = {
  overview: null,
  view: null, // the record in sight
  missing: "", // why there is none, if one was asked for
  listing: null,
  choice: [], // nothing, one span, or the two of an edge
  active: 0, // the span of the choice that the arrow keys move
  clicked: null, // the word under the pointer, which must not move
  held: [], // edits that wait for the label that they require
  dragging: null,
  reveals: false, // whether the next drawing scrolls to the choice
  negatives: true,
  predicate: null, // the span whose roles are shown
  allRoles: false, // whether those of every predicate are shown instead, as arcs
  left: new Set(), // the ids of the suggestions that the reviewer has left
  query: queryInAddress(),
};

export function choose(spans) {
  state.choice = spans.map((span) => [...span]);
  state.active = Math.max(0, spans.length - 1);
  const isPredicate = ({ span }) => sameSpans(span, spans[0]);
  if (spans.length === 2 || (spans.length && predicatesOf(state.view).some(isPredicate))) state.predicate = spans[0];
}

export function shownPredicate() {
  const [first] = predicatesOf(state.view);
  if (!first || state.allRoles) return null;
  return state.choice.length === 2 ? state.choice[0] : (state.predicate ?? first.span);
}

export const openSuggestions = () => state.view.suggestions.filter(({ id }) => !state.left.has(id));
export const targetOn = (spans) => state.view.targets.find((target) => sameSpans(target.spans, spans));

// The span that a word stands for at the end of an edge: the shortest mention that holds it, or its whole treebank word.
export function endAt(word) {
  const { chains, one_head, targets } = state.view;
  const known = chains || one_head ? targets.flatMap((target) => target.spans) : [];
  const holding = known.filter((span) => covers([span], word));
  return holding.sort((a, b) => a[1] - a[0] - (b[1] - b[0]))[0] ?? [word, word + 1];
}

// In a task of chains, the mentions are listed and chosen as if they were targets.
const mentionTargets = (view) =>
  mentionsOf(view).map(({ span, chain }) => ({
    spans: [span],
    label: chain ? `chain ${chain}` : "in no chain",
    colour: chainColour(chain),
  }));

// Where each word has its own label, a run of words with one label is listed and reshaped as one span.
function runsOf(view) {
  const runs = [];
  for (const target of [...view.targets].sort((a, b) => a.spans[0][0] - b.spans[0][0])) {
    const [start, end] = target.spans[0];
    const before = runs.find((run) => run.label === target.label && run.spans[0][1] === start);
    if (before && start !== view.boundary) before.spans = [[before.spans[0][0], end]];
    else runs.push({ ...target });
  }
  return runs.filter((run) => !isBackground(view, run.label));
}

// Labels that are drawn as a sign after each word, such as polarity marks, make no spans.
const hasRuns = (view) =>
  view.by_token && view.labels.some((label) => isBackground(view, label)) && !Object.keys(view.symbols).length;

export function chosenRun() {
  const { view, choice } = state;
  if (!hasRuns(view) || choice.length !== 1) return undefined;
  const [start, end] = choice[0];
  return runsOf(view).find(
    ({ spans }) => sameSpans(spans, choice) || (end - start === 1 && spans[0][0] <= start && end <= spans[0][1]),
  );
}

export function listedTargets() {
  const { view, choice, negatives } = state;
  if (hasRuns(view)) return runsOf(view);
  if (view.chains) return mentionTargets(view);
  const hidesBackground = view.kind === "edge" ? !negatives : view.by_token;
  const isHidden = (target) => hidesBackground && isBackground(view, target.label);
  return drawnTargets(view, choice).filter((target) => sameSpans(target.spans, choice) || !isHidden(target));
}

export function chosenTarget() {
  const { view, choice } = state;
  if (!view.chains) return targetOn(choice);
  const mention = mentionTargets(view).find((target) => sameSpans(target.spans, choice));
  return mention ?? targetOn(choice) ?? targetOn([...choice].reverse());
}

export const isRejected = (view) => Boolean(view) && [view, ...view.versions].some((version) => version.rejected);

// The record in sight, as requests name it.
export const inSight = () => (state.view ? { key: state.view.key, id: state.view.id } : {});

export function readFilters() {
  for (const name of FILTERS) state.query[name] = filters[name].value;
}

// A sample cannot be filtered, but each split has a random sample of its own.
function isFixed(name) {
  const { queue } = state.query;
  if (name === "queue") return false;
  return queue === "overlap" || (queue === "random" && name !== "split");
}

export function showFilters() {
  for (const name of FILTERS) {
    if (document.activeElement !== filters[name]) filters[name].value = state.query[name] ?? "";
    filters[name].disabled = isFixed(name);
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
