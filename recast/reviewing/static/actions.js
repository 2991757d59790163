// Everything that a reviewer can do to a record. Each decision is one request, and is confirmed once it is on disk.
import { predicatesOf } from "/assets/roles.js";
import { isBackground, sameSpans } from "/assets/targets.js";
import { call, go, list, open, requireSaved, show } from "./moving.js";
import {
  byId,
  choose,
  chosenRun,
  chosenTarget,
  inSight,
  isRejected,
  listedTargets,
  openSuggestions,
  say,
  shownPredicate,
  state,
  targetOn,
} from "./state.js";
import { changeScene, Notice, saving } from "./turns.js";

// The server refuses a request about a record that is no longer as it was drawn. It is then drawn afresh.
async function send(path, request) {
  try {
    await show(await saving(call(path, { queue: state.query.queue, ...request })));
  } catch (error) {
    if (state.view && ["stale", "gone"].includes(error.code)) {
      choose([]);
      await open(inSight()).catch(() => null); // The refusal is what the reviewer must hear of.
      changeScene();
    }
    throw error;
  }
}

const asSeen = () => ({ ...inSight(), seen: state.view.seen });

async function decide(action, more = {}) {
  const note = byId("note").value;
  await send("/api/decide", { ...asSeen(), split: state.query.split ?? "", note, action, ...more });
  if (byId("note").value === note) byId("note").value = "";
}

async function finish(action) {
  if (action === "accept") {
    await applyNamedLabel();
    if (state.held.length) requireSaved();
  }
  const decided = inSight();
  await decide(action);
  byId("named").value = "";
  changeScene();
  await go(decided);
  say(`Saved: record ${decided.id} is ${action}ed.`);
}

export async function settle(version) {
  if (!version) return;
  await decide(version.rejected ? "reject" : "edit", { version: version.decision });
  changeScene();
  say(`Saved: ${version.reviewer}'s version stands.${version.rejected ? "" : " Edit it further, or accept it."}`);
}

// One step back: an unsaved edit, a bulk action, a rejection, this record's last decision, or the one the button names.
async function undo() {
  const { view, overview } = state;
  changeScene();
  if (state.held.length) {
    state.held = [];
    return say("Undone: the edit that was not saved yet.");
  }
  if (overview.last?.batch) {
    await send("/api/undo", { decision: overview.last.decision });
    return say(`Undone: ${overview.last.batch} decision(s) in bulk.`);
  }
  if (isRejected(view)) {
    await decide("restore");
    return say(`Restored: record ${state.view.id} is ${state.view.status}.`);
  }
  if (!view?.own) requireSaved();
  await send("/api/undo", view?.own ? asSeen() : { decision: overview.last?.decision ?? "none" });
  say(`Undone: record ${state.view.id} is ${state.view.status}.`);
}

async function saveEdits(newEdits, more = {}) {
  const edits = [...state.held, ...newEdits];
  try {
    await decide("edit", { edits, ...more });
    if (edits.at(-1).kind === "move") choose(edits.at(-1).to);
    say("Edit saved. Accept the record when it is right.");
  } catch (error) {
    if (error.code === "unchanged") {
      state.held = [];
      return say("Nothing to save: the record is like that already.");
    }
    if (error.code !== "label-requires") throw error;
    state.held = edits;
    say(`Not saved yet: ${error.message}. Make that edit now, or press Esc.`, true);
  }
}

// One word stands for an edge if the other end goes without saying: its head, or the predicate whose roles are shown.
function completeEdge() {
  const [span] = state.choice;
  const toHead = state.view.one_head && state.view.targets.find((target) => sameSpans(target.spans[0], span));
  const predicate = shownPredicate();
  if (toHead) choose(toHead.spans);
  else if (predicate && !sameSpans(predicate, span)) choose([predicate, span]);
  else throw new Notice("An edge needs two ends: drag to the other, or press e.");
}

// Each change applies to the choice, unless it names spans of its own.
function edit(...changes) {
  if (!state.choice.length) throw new Notice("Choose some words, or a target, first.");
  if (state.view.kind === "edge" && state.choice.length < 2 && !state.view.chains) completeEdge();
  return saveEdits(changes.map((change) => ({ spans: structuredClone(state.choice), ...change })));
}

export function relabel(label, { alone = false, spans = null } = {}) {
  if (spans) Object.assign(state, { choice: spans, active: spans.length - 1 });
  return label && edit({ kind: state.overview.multi_label ? "toggle" : "label", label, alone });
}

// An edge's arrow goes to another word. If a negative edge stands there, the two exchange their labels.
export function moveArrow(spans, to) {
  const there = targetOn(to);
  choose(spans);
  if (!there || !isBackground(state.view, there.label)) return edit({ kind: "move", to });
  choose(to);
  return edit({ kind: "label", label: targetOn(spans).label }, { kind: "label", spans, label: there.label });
}

// The correction that a drag from one span to another makes by itself, if any: a mention's chain, or a word's head.
export function connection(spans) {
  const { chains, one_head, targets } = state.view;
  const isMention = (span) => targets.some((target) => target.spans.some((end) => sameSpans(end, span)));
  if (chains && isMention(spans[1])) {
    return async () => {
      await relabel(chains, { spans });
      choose([spans[0]]);
    };
  }
  if (!one_head || targetOn(spans)) return null;
  const old = targets.find((target) => sameSpans(target.spans[0], spans[0]));
  const moved = targetOn([...spans].reverse()) ?? old;
  return moved && (() => moveArrow(moved.spans, spans));
}

// The field names its own target, since the click that leaves it may already have chosen another.
export function setAttribute({ dataset, value }) {
  const change = dataset.attribute ? { kind: "attribute", attribute: dataset.attribute } : { kind: "variant" };
  return saveEdits([{ ...change, spans: JSON.parse(dataset.of), value: value.trim() }]);
}

// `isWanted` gets each suggestion that is still open, and the first of them.
export function takeSuggestions(isWanted) {
  const suggestions = openSuggestions();
  const taken = suggestions.filter((suggestion) => isWanted(suggestion, suggestions[0]));
  if (!taken.length) throw new Notice("There is no suggestion to take.");
  const edits = taken.flatMap((suggestion) => suggestion.edits);
  return saveEdits(edits, { proposed: taken.length > 1 });
}

export const leaveSuggestion = (id) => state.left.add(id);

export const labelNamed = (typed) =>
  state.view.labels.find((label) => label.toLowerCase() === typed.trim().toLowerCase());

// Gives the choice the label that stands in the field under More, if any.
export async function applyNamedLabel(options) {
  const typed = byId("named").value.trim();
  if (!typed) return;
  if (!labelNamed(typed)) throw new Notice(`“${typed}” is not a label of this task. Choose one, or press Esc.`);
  await relabel(labelNamed(typed), options);
  byId("named").value = "";
}

// The span whose ends the reviewer can move: a run of labelled words, an argument's whole phrase, or a chosen span.
export const reshapable = () => chosenRun()?.spans[0] ?? chosenTarget()?.phrase ?? state.choice[state.active];

async function reshapeRun(run, span) {
  const background = state.view.labels.find((label) => isBackground(state.view, label));
  await edit(
    { kind: "label", spans: run.spans, label: background },
    { kind: "label", spans: [span], label: run.label },
  );
  choose([span]);
}

// A target changes with its span; a choice that is no target yet just changes.
export function reshape(span) {
  if (chosenRun()) return reshapeRun(chosenRun(), span);
  if (chosenTarget()?.phrase) return edit({ kind: "phrase", to: [span] });
  const to = state.choice.map((chosen, n) => (n === state.active ? span : chosen));
  if (chosenTarget() && state.overview.wide && !state.view.by_token) return edit({ kind: "move", to });
  state.choice = to;
}

export function moveEnd(end, step) {
  const span = [...(reshapable() ?? [0, 1])];
  span[end] += step;
  if (span[0] >= 0 && span[0] < span[1] && span[1] <= state.view.tokens.length) return reshape(span);
}

export function moveCursor(step, extend) {
  const [start, end] = state.choice[state.active] ?? [1, 0]; // With nothing chosen, either arrow takes the first word.
  const clamp = (index, low) => Math.max(low, Math.min(state.view.tokens.length - 1, index));
  if (extend && state.choice.length) {
    state.choice[state.active] = [start, clamp(end - 1 + step, start) + 1];
    return;
  }
  const word = clamp(step > 0 ? end : start - 1, 0);
  state.choice[state.active] = [word, word + 1];
}

export function stepTarget(step) {
  const targets = listedTargets();
  const kept = state.view.chains ? state.choice.slice(0, -1) : []; // A link that is begun steps from mention to mention.
  const place = targets.findIndex((target) => sameSpans(target.spans, state.choice.slice(kept.length)));
  const next = targets.at(place < 0 ? Math.min(0, step) : (place + step) % targets.length);
  if (next) choose([...kept, ...next.spans]);
}

function step(way) {
  requireSaved();
  say("");
  return state.view || way.backward ? go({ ...inSight(), ...way }) : go();
}

function startEdge() {
  const span = state.choice[state.active] ?? [0, 1];
  if (state.view.kind === "edge") choose([span, span]);
}

function nextPredicate() {
  const spans = predicatesOf(state.view).map(({ span }) => span);
  const place = spans.findIndex((span) => sameSpans(span, shownPredicate()));
  state.allRoles = false;
  if (spans.length) choose([spans[(place + 1) % spans.length]]);
}

function cancel() {
  state.held = [];
  byId("named").value = "";
  choose([]);
  say("");
}

// What writes a decision, and so must reach only the record that the reviewer saw.
export const DECIDING = {
  accept: () => finish("accept"),
  reject: () => finish("reject"),
  undo,
  takeFirst: () => takeSuggestions((suggestion, first) => suggestion === first),
  takeAll: () => takeSuggestions((suggestion, first) => suggestion.author === first.author),
  remove: () => edit({ kind: "remove" }),
  turn: () => (chosenTarget() ? edit({ kind: "move", to: [...state.choice].reverse() }) : state.choice.reverse()),
};

export const LOOKING = {
  previous: () => step({ backward: 1 }),
  next: () => step({ decided: 1 }),
  negatives: () => Object.assign(state, { negatives: !state.negatives }),
  otherSpan: () => Object.assign(state, { active: (state.active + 1) % Math.max(1, state.choice.length) }),
  earlier: () => list({ start: state.listing.start - state.listing.size }),
  later: () => list({ start: state.listing.start + state.listing.size }),
  allRoles: () => Object.assign(state, { allRoles: !state.allRoles }),
  leaveFirst: () => leaveSuggestion(openSuggestions()[0]?.id),
  nextPredicate,
  startEdge,
  cancel,
};

export const WITHOUT_RECORD = ["undo", "previous", "next", "earlier", "later"];
