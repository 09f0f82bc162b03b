// Keeps all that says what is shown. It lives in the address, so links, history and reloading work.

let place;
const folded = new Set();

function readPlace() {
  const given = new URLSearchParams(location.hash.slice(1));
  const keys = ["tab", "search", "queue", "node", "model", "only", "page"];
  place = Object.fromEntries(keys.map(key => [key, given.get(key) ?? ""]));
  if (!sections.has(place.tab)) place.tab = tabWithResults(place.node || place.model ? "nodes" : "queues");
  byId("search").value = place.search;
}

const addressOf = to => `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`;

function move(change) {
  place = {...place, page: "", ...change};
  history.replaceState(null, "", addressOf(place));
  draw();
}

let lastSearch = {};

/** Every pod's name is compared with them, so they are split only once. */
function searchWords() {
  const {search} = place;
  if (lastSearch.search !== search) lastSearch = {search, words: search.toLowerCase().split(/\s+/).filter(Boolean)};
  return lastSearch.words;
}

const isFound = name => searchWords().some(word => name.toLowerCase().includes(word));
/** Whether the search is this very name, with or without its namespace. */
const isSought = name => searchWords().some(word => `/${name.toLowerCase()}`.endsWith(`/${word}`));
const isInQueue = item => item.queue?.line.includes(place.queue);
