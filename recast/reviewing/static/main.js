// Starts the page, and keeps it abreast of the filters, the browser's history and other reviewers.
import "./bulk.js";
import "./dragging.js";
import "./keys.js";
import "./mouse.js";
import { call, go, hasUnsavedWork, list, openAddress, requireSaved, writeAddress } from "./moving.js";
import { filters, inSight, queryWith, readFilters, say, state } from "./state.js";
import { changeScene, enqueue } from "./turns.js";

const POLL_MILLISECONDS = 1000;

function goToFirstListed() {
  const wanted = Object.fromEntries([...filters.elements].map((field) => [field.name, field.value]));
  enqueue(async () => {
    requireSaved();
    Object.assign(state.query, wanted);
    changeScene();
    await go();
    say("");
  });
}

// Typing narrows the list and nothing else. Only Enter, or a choice from a menu, brings another record into sight.
filters.addEventListener("input", (event) => {
  if (event.target.type !== "search") return;
  readFilters();
  writeAddress();
  const typed = event.target.value;
  enqueue(() => event.target.value === typed && list());
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  goToFirstListed();
});
filters.addEventListener("change", (event) => {
  if (!event.target.matches("select")) return;
  if (event.target.matches(":hover")) event.target.blur();
  goToFirstListed();
});

addEventListener("popstate", () =>
  enqueue(async () => {
    if (hasUnsavedWork()) writeAddress({ asNewPage: true });
    requireSaved();
    await openAddress();
    say("");
  }),
);
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());

// The record in sight is never changed under the reviewer's hands: a decision on it is refused as stale instead.
const isNews = ({ log, rounds }) => log > state.overview.log || rounds > state.overview.rounds;

async function catchUp(news) {
  if (!isNews(news)) return;
  if (!state.view && !state.missing) return go();
  state.overview = await call(`/api/overview?${queryWith({})}`);
  await list({ start: state.listing.start });
  if (!state.view?.awaits_learner) return;
  // Suggestions stand beside the labels, so the learner's first may come late.
  const { record } = await call(`/api/record?${queryWith(inSight())}`);
  if (record?.seen === state.view.seen) state.view = record;
}

setInterval(async () => {
  const news = await call("/api/log").catch(() => null);
  if (news && state.overview && isNews(news) && !state.dragging) enqueue(() => catchUp(news));
}, POLL_MILLISECONDS);

enqueue(openAddress);
