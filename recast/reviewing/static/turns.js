// Actions take turns, and none may reach a record other than the one that was in sight when the reviewer acted.
import { render } from "./render.js";
import { say, state } from "./state.js";

// Nobody reads a record this fast, so a key or a click that comes sooner was meant for the record before.
const GLANCE_MILLISECONDS = 350;

let work = Promise.resolve();
let waiting = 0;
let scene = 0; // Goes up whenever an earlier key or click no longer means what it meant.
let glanceEnds = 0;
let sceneChanged = false;
let hasSaved = false; // in the present turn

// A refusal by the page itself. Its message is shown as it is.
export class Notice extends Error {}

export function changeScene() {
  scene += 1;
  sceneChanged = true;
}

// What the reviewer has before them at this moment. Take it when a key or a button goes down.
export const moment = () => (sceneChanged || performance.now() < glanceEnds ? null : scene);

// A press can change the page before its click arrives, by taking the focus from a field. The press is what counts.
let atPress = null;
export const pressed = () => atPress;
addEventListener(
  "pointerdown",
  () => {
    atPress = moment();
  },
  { capture: true },
);

// Awaits a request that writes a decision, and notes what came of it, so that a failure is reported truly.
export async function saving(request) {
  try {
    const answer = await request;
    hasSaved = true;
    return answer;
  } catch (error) {
    hasSaved ||= error.saved;
    throw Object.assign(error, { whileSaving: !error.saved });
  }
}

function failure(error) {
  if (error instanceof Notice) return error.message;
  if (error.whileSaving && error.unanswered) return `It is not known whether that was saved: ${error.message}. Reload.`;
  if (error.whileSaving) return `Not saved: ${error.message}.`;
  return hasSaved ? `Saved, but the page could not go on: ${error.message}.` : `That did not work: ${error.message}.`;
}

function showBusy() {
  const left = glanceEnds - performance.now();
  document.body.ariaBusy = String(waiting > 0 || left > 0);
  if (left > 0) setTimeout(showBusy, left);
}

function endTurn() {
  waiting -= 1;
  hasSaved = false;
  render();
  state.reveals = false;
  if (sceneChanged) glanceEnds = performance.now() + GLANCE_MILLISECONDS;
  sceneChanged = false;
  showBusy();
}

// Runs the action once the server has answered those before it. After a failure, what was queued is dropped.
export function enqueue(action) {
  waiting += 1;
  showBusy();
  work = work
    .then(action)
    .catch((error) => {
      scene += 1;
      say(failure(error), true);
    })
    .then(endTurn);
}

// The same for an action on the record in sight. It is dropped unless the scene is still that of `seen`.
export function enqueueSeen(seen, action) {
  enqueue(() => (seen === scene ? action() : noteDropped()));
}

function noteDropped() {
  const status = document.getElementById("status");
  const notice = "A key or click came too soon after that, and did nothing.";
  if (!status.textContent.includes(notice)) status.append(` ${notice}`);
}
