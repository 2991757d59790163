// Everything that a reviewer can do. Each decision is one request, and is confirmed only once it is on disk.
import { sameSpans } from "/assets/draw.js";
import { render } from "./render.js";
import { choose, chosenTarget, listedTargets, queryWith, say, state } from "./state.js";

const CROWDED = 24; // targets, above which negatives start hidden
let work = Promise.resolve();
let waiting = 0;

export async function call(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, options).catch(() => Promise.reject(new Error("the server does not answer")));
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { code: answer.code });
  return answer;
}

// Actions run in order, each after the server has answered the one before.
export function enqueue(action) {
  waiting += 1;
  document.body.ariaBusy = "true";
  work = work
    .then(action)
    .catch(async (error) => {
      if (error.code === "stale") await open(state.view.id);
      say(`Not saved: ${error.message}.`, true);
    })
    .then(() => {
      waiting -= 1;
      document.body.ariaBusy = String(waiting > 0);
      render();
    });
}

async function list(place) {
  state.listing = await call(`/api/list?${queryWith(place)}`);
}

async function show({ overview, record }) {
  const changed = record?.number !== state.view?.number;
  if (record && !state.overview) state.negatives = record.targets.length <= CROWDED;
  Object.assign(state, { overview, view: record, held: [] });
  if (changed) {
    choose(record?.suspect ?? []);
    scrollTo(0, 0);
  }
  state.query.record = record?.id;
  history.replaceState(null, "", `?${queryWith({})}`);
  await list({ around: record?.number });
}

export async function go(way = {}) {
  const answer = await call(`/api/next?${queryWith(way)}`);
  if (answer.record || !(way.backward || way.decided)) return show(answer);
  say(`No record comes ${way.backward ? "before" : "after"} this one yet.`);
}

export async function open(id) {
  const answer = id === undefined ? {} : await call(`/api/record?${queryWith({ record: id })}`);
  return answer.record ? show(answer) : go();
}

async function decide(action, more = {}) {
  const { number, revision } = state.view;
  await show(await call("/api/decide", { number, revision, queue: state.query.queue, action, ...more }));
}

export async function finish(action, more = {}) {
  if (state.held.length) return say("An edit still waits for the label that it needs. Add that, or press Esc.", true);
  const { id, number } = state.view;
  await decide(action, more);
  await go({ after: number });
  say(`Saved: record ${id} is ${action}ed.`);
}

export async function settle(version) {
  if (!version) return;
  await decide(version.rejected ? "reject" : "edit", { version: version.decision });
  say(`Saved: ${version.reviewer}'s version stands.${version.rejected ? "" : " Edit it further, or accept it."}`);
}

async function undo() {
  const number = state.view?.own ? state.view.number : undefined;
  await show(await call("/api/undo", { number, queue: state.query.queue }));
  say(`Undone: record ${state.view.id} is ${state.view.status}.`);
}

async function edit(...changes) {
  if (!state.choice.length) return say("Choose some words, or a target, first.", true);
  if (state.view.kind === "edge" && state.choice.length < 2)
    return say("An edge needs two ends: drag to the other, or press e.", true);
  const edits = [...state.held, ...changes.map((change) => ({ spans: structuredClone(state.choice), ...change }))];
  try {
    await decide("edit", { edits });
    if (changes.at(-1).to) state.choice = changes.at(-1).to;
    say("Edit saved. Accept the record when it is right.");
  } catch (error) {
    if (error.code !== "label-requires") throw error;
    state.held = edits;
    say(`Not saved yet: ${error.message}. Make that edit now, or press Esc.`, true);
  }
}

export const relabel = (label) => label && edit({ kind: state.overview.multi_label ? "toggle" : "label", label });

// A target's span moves with it; a choice that is no target yet just changes.
export function reshape(span) {
  const to = state.choice.map((own, n) => (n === state.active ? span : own));
  if (chosenTarget() && state.overview.wide) return edit({ kind: "move", to });
  state.choice = to;
}

export function moveEnd(end, step) {
  const span = [...(state.choice[state.active] ?? [0, 1])];
  span[end] += step;
  if (span[0] >= 0 && span[0] < span[1] && span[1] <= state.view.tokens.length) return reshape(span);
}

export function moveCursor(step, extend) {
  const [start, end] = state.choice[state.active] ?? [1, 0];
  const clamp = (index, low) => Math.max(low, Math.min(state.view.tokens.length - 1, index));
  const grows = extend && state.choice.length > 0;
  const first = grows ? start : clamp(step > 0 ? end : start - 1, 0);
  state.choice[state.active] = [first, grows ? clamp(end - 1 + step, start) + 1 : first + 1];
}

export function stepTarget(step) {
  const targets = listedTargets();
  const place = targets.findIndex((target) => sameSpans(target.spans, state.choice));
  if (targets.length) choose(targets.at(place < 0 ? Math.min(0, step) : (place + step) % targets.length).spans);
}

const step = (way) => () => {
  say("");
  return go({ after: state.view?.number, ...way });
};

export const ACTIONS = {
  accept: () => finish("accept"),
  reject: () => finish("reject"),
  undo,
  previous: step({ backward: 1 }),
  next: step({ decided: 1 }),
  remove: () => edit({ kind: "remove" }),
  turn: () => (chosenTarget() ? edit({ kind: "move", to: [...state.choice].reverse() }) : state.choice.reverse()),
  negatives: () => Object.assign(state, { negatives: !state.negatives }),
  startEdge: () =>
    state.view.kind === "edge" && choose([state.choice[state.active] ?? [0, 1], state.choice[state.active] ?? [0, 1]]),
  otherSpan: () => Object.assign(state, { active: (state.active + 1) % Math.max(1, state.choice.length) }),

  earlier: () => list({ start: state.listing.start - state.listing.size }),
  later: () => list({ start: state.listing.start + state.listing.size }),
  cancel() {
    state.held = [];
    choose([]);
    say("");
  },
};
export const WITHOUT_RECORD = ["undo", "previous", "earlier", "later"];
