// Talking to the server, and moving between records. Nothing here decides anything.
import { byId, choose, inSight, queryInAddress, queryWith, say, state } from "./state.js";
import { changeScene, Notice } from "./turns.js";

const CROWDED = 24; // targets, above which negatives start hidden

export async function call(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const unanswered = Object.assign(new Error("the server does not answer"), { unanswered: true });
  const response = await fetch(path, options).catch(() => Promise.reject(unanswered));
  const answer = await response.json().catch(() => Promise.reject(unanswered));
  if (!response.ok) throw Object.assign(new Error(answer.error), { code: answer.code, saved: answer.saved });
  return answer;
}

export async function list(place = inSight()) {
  state.listing = await call(`/api/list?${queryWith(place)}`);
}

export function writeAddress({ asNewPage = false } = {}) {
  const address = `?${queryWith({})}`;
  if (asNewPage && address !== location.search) history.pushState(null, "", address);
  else history.replaceState(null, "", address);
}

// Puts the server's answer in sight. `revisit` is for a record that the browser's history already holds.
export async function show({ overview, record }, { revisit = false, missing = "" } = {}) {
  const isAnother = record?.key !== state.view?.key || record?.id !== state.view?.id;
  const asNewPage = isAnother && !revisit && state.overview !== null;
  if (record && !state.overview) state.negatives = record.targets.length <= CROWDED;
  Object.assign(state, { overview, view: record, missing, held: [] });
  if (isAnother) {
    changeScene();
    Object.assign(state, { clicked: null, predicate: null, left: new Set(), reveals: true });
    choose(record?.suspect ?? []);
    scrollTo(0, 0);
  }
  if (!missing) state.query.record = record?.id;
  writeAddress({ asNewPage });
  await list();
}

export const hasUnsavedWork = () => state.held.length > 0 || ["named", "note"].some((id) => byId(id).value.trim());

export function requireSaved() {
  if (state.held.length) throw new Notice("An edit still waits for the label that it needs. Add that, or press Esc.");
  if (byId("named").value.trim()) throw new Notice("A label is typed but not saved. Decide the record, or press Esc.");
  if (hasUnsavedWork())
    throw new Notice("A note is typed but not saved. Decide the record, or empty the note's field.");
}

// `way` names the record to go on from, and may ask for `backward`, or for the next even if it is `decided`.
export async function go(way = {}) {
  const answer = await call(`/api/next?${queryWith(way)}`);
  if (answer.record || !(way.backward || way.decided)) return show(answer);
  say(`No record comes ${way.backward ? "before" : "after"} this one yet.`);
}

// `named` has a record's key and id, or only its id under `record`.
export async function open(named, { revisit = false } = {}) {
  const answer = await call(`/api/record?${queryWith(named)}`);
  const missing = answer.record
    ? ""
    : `This dataset has no record “${named.record ?? named.id}”. Choose one from the list.`;
  await show(answer, { revisit, missing });
}

export function openAddress() {
  state.query = queryInAddress();
  const { record } = state.query;
  return record === undefined ? go() : open({ record }, { revisit: true });
}
