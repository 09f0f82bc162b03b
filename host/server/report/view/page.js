// Lists the sections, and draws the one that the address names. Only one page of rows is in the document at a time.

const waitKinds = [...new Set(cluster.waiting.flatMap(job => job.causes.map(cause => cause.kind)))].sort();

const departedSection = (title, items) => ({
  title, items, pageSize: 50,
  words: pod => [pod.name, pod.queue?.name, pod.node, pod.reason],
  names: pod => [pod.name],
  inQueue: isInQueue,
  draw: departedTable,
});

const sections = new Map(Object.entries({
  queues: {
    title: "Queues", items: cluster.queues, pageSize: 50,
    words: queue => [queue.line, queue.problem],
    names: queue => [queue.name],
    filters: [["borrowers", borrows], ["lenders", lends]],
    inQueue: queue => queue.line.includes(place.queue),
    hides: queue => !place.search && !place.queue && !place.only &&
                    queue.line.slice(0, -1).some(name => folded.has(name)),
    draw: queues => queues.map(queueRow), legend: queueLegend,
  },
  nodes: {
    title: "Nodes", items: cluster.nodes, pageSize: 20,
    words: node => [node.name, node.problem, node.cards.map(card => `${card.id} ${card.model}`),
                    node.models.map(model => model.name), node.pods.map(pod => pod.name)],
    names: node => [node.name, ...node.pods.map(pod => pod.name)],
    inQueue: node => node.pods.some(isInQueue),
    admits: node => (!place.node || node.name === place.node) && (!place.model || hasModel(node, place.model)),
    filters: [["with cards", node => node.counts.total], ["with free cards", node => node.counts.free],
              ["with an idle card", hasIdleCard], ["wholly free", isWhollyFree],
              ["reserved", node => node.reservations.length || node.counts.reserved], ["in trouble", hasTrouble]],
    draw: nodes => nodes.map(nodeRow),
  },
  waiting: {
    title: "Waiting", items: cluster.waiting, pageSize: 50,
    words: job => [job.name, job.queue?.name, job.podNames, job.causes.map(cause => cause.reason)],
    names: job => [job.name, ...job.podNames],
    inQueue: isInQueue,
    filters: waitKinds.map(kind => [kind, job => job.causes.some(cause => cause.kind === kind)]),
    draw: waitingTable,
  },
  schedule: {
    title: "Schedule", items: cluster.schedule, pageSize: 50,
    words: entry => [entry.job?.name ?? "maintenance", entry.job?.queue?.name, entry.nodeNames],
    names: () => [],
    inQueue: entry => entry.job && isInQueue(entry.job),
    draw: drawSchedule,
  },
  usage: {
    title: "Usage", items: usageSeries.length ? [cluster.usage] : [], pageSize: 1, isOnePicture: true,
    words: () => [], names: () => [], inQueue: () => true,
    draw: drawUsage,
  },
  evicted: departedSection("Evicted", cluster.evicted),
  ended: departedSection("Ended", cluster.ended),
}));
for (const tab of ["schedule", "usage", "evicted", "ended"]) if (!sections.get(tab).items.length) sections.delete(tab);

function matchesIn(section) {
  const words = searchWords();
  const textOf = item => item.text ??= section.words(item).flat().join("\n").toLowerCase();
  const found = section.items.filter(item => (!place.queue || section.inQueue(item)) &&
    (section.admits?.(item) ?? true) && words.every(word => textOf(item).includes(word)));
  if (!words.length) return found;
  const exact = new Set(found.filter(item => isExact(section, item)));
  // The queues stay in the order of their tree.
  return section.items === cluster.queues ? found : [...exact, ...found.filter(item => !exact.has(item))];
}

const isExact = (section, item) => section.names(item).some(isSought);

/** A section that has the very name goes before one that has it as a part, and the preferred before others. */
function tabWithResults(preferred) {
  if (!searchWords().length) return preferred;
  const tabs = [...new Set([preferred, ...sections.keys()])].map(tab => [tab, matchesIn(sections.get(tab))]);
  const hasExact = ([tab, found]) => found.some(item => isExact(sections.get(tab), item));
  return (tabs.find(hasExact) ?? tabs.find(([, found]) => found.length))?.[0] ?? preferred;
}

/** The tab in which a search began. It is shown again whenever it has the best results. */
let searchOrigin;

/** A search is of the whole cluster, so it ends all narrowing. */
function search(words) {
  searchOrigin ??= place.tab;
  place = {search: words};
  move({tab: tabWithResults(searchOrigin)});
}

const tabAddress = tab => addressOf({tab, search: place.search, queue: place.queue});

function drawTabs(matches) {
  byId("tabs").replaceChildren(...[...sections].map(([tab, {title, isOnePicture}]) =>
    make("a", [`${title} `, !isOnePicture && make("span.faint", number(matches.get(tab).length))], {
      id: `tab-${tab}`, href: isOnePicture ? addressOf({tab}) : tabAddress(tab),
      "aria-current": tab === place.tab && "page",
    })));
}

function drawFilters(filters, matches) {
  const chips = filters.map(([only, test]) => {
    const pressed = only === place.only;
    return button("chip", [`${only} `, make("span.faint", number(matches.filter(test).length))],
                  {id: `only-${only}`, "aria-pressed": pressed}, () => move({only: pressed ? "" : only}));
  });
  for (const [key, words] of [["queue", "in queue"], ["model", "model"], ["node", "node"]]) {
    if (!place[key]) continue;
    chips.unshift(button("chip", `${words} ${place[key]} ×`, {id: `in-${key}`, "aria-pressed": true},
                         () => move({[key]: ""})));
  }
  byId("filters").replaceChildren(...chips);
}

function nothingHere(section, matches) {
  const elsewhere = [...matches].filter(([tab, found]) => place.search && tab !== place.tab && found.length);
  return make("p.empty", [
    section.items.length ? "Nothing here matches." : "None.",
    elsewhere.map(([tab, found]) =>
      [" ", make("a", `${sections.get(tab).title} has ${number(found.length)}.`, {href: tabAddress(tab)})]).flat(),
  ]);
}

function drawPage(section, items, nothing) {
  const pages = Math.max(1, Math.ceil(items.length / section.pageSize));
  const page = Math.min(Math.max(parseInt(place.page) || 1, 1), pages);
  const first = (page - 1) * section.pageSize;
  const shown = items.slice(first, first + section.pageSize);
  byId("list").replaceChildren(...[shown.length ? section.draw(shown) : nothing].flat());
  byId("legend").replaceChildren(...section.legend?.() ?? []);
  byId("toolbar").hidden = Boolean(section.isOnePicture);
  byId("range").textContent =
    shown.length ? `${number(first + 1)}–${number(first + shown.length)} of ${number(items.length)}` : "0 of 0";
  for (const [id, to] of [["previous", page - 1], ["next", page + 1]]) {
    const possible = to >= 1 && to <= pages;
    // A button that was really disabled would lose the focus.
    Object.assign(byId(id), {hidden: pages === 1, ariaDisabled: !possible, onclick: () => possible && move({page: to})});
  }
}

function draw() {
  const focused = document.activeElement;
  const section = sections.get(place.tab);
  const matches = new Map([...sections].map(([tab, each]) => [tab, matchesIn(each)]));
  const filters = section.filters ?? [];
  const passes = new Map(filters).get(place.only) ?? (() => true);
  drawTabs(matches);
  drawFilters(filters, matches.get(place.tab));
  drawPage(section, matches.get(place.tab).filter(item => passes(item) && !section.hides?.(item)),
           nothingHere(section, matches));
  document.title = `${section.title} · Scoria`;
  if (!focused.isConnected) (byId(focused.id) ?? byId(`tab-${place.tab}`)).focus();
}

function onKey(event) {
  // Some keyboards make brackets with AltGr, which also reads as Control and Alt.
  const chord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (chord || event.target === byId("search")) return;
  const id = new Map([["/", "search"], ["[", "previous"], ["]", "next"]]).get(event.key);
  if (!id) return;
  event.preventDefault();
  byId(id).focus();
  byId(id).click();
}

function arrive() {
  searchOrigin = undefined;
  readPlace();
  draw();
  // On a small screen, the totals would hide where a link has led.
  const {top} = byId("controls").getBoundingClientRect();
  if (location.hash && (top < 0 || top > .6 * innerHeight)) byId("controls").scrollIntoView();
}

byId("search").addEventListener("input", event => search(event.target.value));
addEventListener("keydown", onKey);
addEventListener("hashchange", arrive);
drawTotals();
drawModels();
arrive();
