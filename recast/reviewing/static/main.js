// Starts the page, and keeps it abreast of other reviewers.
import "./keys.js";
import "./mouse.js";
import { call, enqueue, go, open } from "./actions.js";
import { filters, readFilters, say, state } from "./state.js";

const POLL_MILLISECONDS = 2000;

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("change", (event) => {
  readFilters();
  if (event.target.matches("select") && event.target.matches(":hover")) event.target.blur();
  enqueue(() => go().then(() => say("")));
});

// The record in sight is never changed under the reviewer's hands: a decision on it is refused as stale instead.
setInterval(async () => {
  const answer = await call("/api/log").catch(() => null);
  if (!answer || !state.overview || answer.log === state.overview.log || state.dragging) return;
  enqueue(async () => {
    if (answer.log <= state.overview.log) return;
    if (!state.view) return go();
    const place = new URLSearchParams(location.search);
    state.overview = (await call(`/api/record?${place}`)).overview;
    state.listing = await call(`/api/list?${place}&start=${state.listing.start}`);
  });
}, POLL_MILLISECONDS);

enqueue(() => open(state.query.record));
