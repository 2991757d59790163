// Drags: across words, of a handle, of an arc or a mention, and of a label's button. Most are a whole correction.
import { covers } from "/assets/targets.js";
import { connection, moveArrow, relabel, reshapable, reshape } from "./actions.js";
import { highlight } from "./record.js";
import { render } from "./render.js";
import { byId, choose, chosenTarget, endAt, state } from "./state.js";
import { enqueueSeen, pressed } from "./turns.js";

// The word under the pointer, and the spans of the arc or bar under it.
function placeAt({ clientX, clientY }) {
  const under = document.elementsFromPoint(clientX, clientY);
  const find = (selector) => under.map((node) => node.closest(selector)).find(Boolean)?.dataset;
  const [word, target] = [find("#record [data-token]"), find("#record :is(.name, .span)")];
  return { word: word ? Number(word.token) : null, spans: target ? JSON.parse(target.spans) : null };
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

function justChoose(spans, word) {
  state.clicked = word;
  choose(spans);
  render();
}

// Each kind of drag says which spans it covers at a place, or null if it has no use for that, and what a drop does.
function handleDrag(which) {
  const span = reshapable();
  return {
    spansAt: ({ word }) => (word === null ? null : [withEndAt(span, which, word)]),
    drop: ([reshaped]) => enqueueSeen(pressed(), () => reshape(reshaped)),
  };
}

function wordsDrag(from) {
  return {
    spansAt: ({ word }) => (word === null ? null : [[Math.min(from, word), Math.max(from, word) + 1]]),
    drop: justChoose,
  };
}

// `still` is what a drag that ends where it began chooses.
function edgeDrag(start, still) {
  return {
    spansAt({ word, spans }) {
      if (spans?.length === 1) return String(spans[0]) === String(start) ? still : [start, spans[0]];
      if (word === null) return null;
      return covers([start], word) ? still : [start, endAt(word)];
    },
    drop(spans, word) {
      justChoose(spans, word);
      const correction = spans.length === 2 && connection(spans);
      if (correction) enqueueSeen(pressed(), correction);
    },
  };
}

function arrowDrag(edge) {
  return {
    spansAt: ({ word, spans }) => (word === null || spans || covers(edge, word) ? null : [edge[0], endAt(word)]),
    drop: (to) => enqueueSeen(pressed(), () => moveArrow(edge, to)),
  };
}

function labelDrag(label) {
  return {
    spansAt: ({ word, spans }) => spans ?? (word === null ? null : [endAt(word)]),
    mustEndThere: true,
    drop: (spans) => enqueueSeen(pressed(), () => relabel(label, { spans })),
  };
}

function dragFrom(event) {
  const { target } = event;
  const button = target.closest("[data-label]");
  if (button) return labelDrag(button.dataset.label);
  if (!target.closest("#record")) return null;
  if (target.dataset.end !== undefined) return handleDrag(Number(target.dataset.end));
  const { word, spans } = placeAt(event);
  const isEdgeTask = state.view.kind === "edge";
  if (target.closest(".name, .span")) {
    if (!isEdgeTask || !spans) return null;
    return spans.length === 2 ? arrowDrag(spans) : edgeDrag(spans[0], null);
  }
  if (!target.closest("[data-token]") || word === null) return null;
  state.clicked = word;
  if (event.shiftKey && state.choice.length) return enqueueSeen(pressed(), () => shiftClick(word));
  const startsInChoice = isEdgeTask && state.choice.length === 1 && covers(state.choice, word);
  const still = startsInChoice ? state.choice : [[word, word + 1]];
  const drag = isEdgeTask ? edgeDrag(startsInChoice ? still[0] : endAt(word), still) : wordsDrag(word);
  return { ...drag, spans: still, word };
}

document.addEventListener("pointerdown", (event) => {
  if (event.button === 0 && state.view && !state.view.pair) state.dragging = dragFrom(event);
});

// The arcs stay as they are during a drag, lest the words move from under the pointer.
document.addEventListener("pointermove", (event) => {
  const { dragging } = state;
  if (!dragging) return;
  const place = placeAt(event);
  const spans = dragging.spansAt(place);
  // A drag that writes a decision is called off by dropping it outside the drawing.
  const isOutside = !byId("record").contains(document.elementFromPoint(event.clientX, event.clientY));
  const isCalledOff = dragging.mustEndThere || (isOutside && state.view.kind === "edge");
  if (!spans && !isCalledOff) return;
  Object.assign(dragging, { spans, word: place.word });
  highlight(spans ?? state.choice);
});

document.addEventListener("pointerup", () => {
  const { dragging } = state;
  state.dragging = null;
  if (dragging?.spans) dragging.drop(dragging.spans, dragging.word);
});
document.addEventListener("pointercancel", () => Object.assign(state, { dragging: null }));
