// Draws the tables of view_data.cpp. Names only ever become text nodes, and only one page of rows is in the
// document at a time.

const byId = id => document.getElementById(id);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const compare = (a, b) => (a > b) - (a < b);

// Data

function readCluster(data) {
  const text = index => data.texts[index];
  const resources = data.resources.map(([name, unit, countsCards]) => ({name, unit, countsCards}));
  const amounts = pairs => new Map(pairs.map(([resource, amount]) => [resources[resource], amount]));

  const queues = [];
  for (const [name, parentIndex, weight, fifo, problem, ...lists] of data.queues) {
    const [allocated, reserved, demand, deserved, guarantee, capability] = lists.map(amounts);
    const parent = queues[parentIndex];
    if (parent) parent.hasChildren = true;
    queues.push({name, parent, line: [...parent?.line ?? [], name], weight, fifo, problem, allocated, reserved,
                 demand, deserved, guarantee, capability, podCount: 0, waitingCount: 0});
  }
  const nodes = data.nodes.map(([name, ready, cordoned, problem, uses]) => ({
    name, ready, cordoned, problem: text(problem), cards: [], pods: [],
    uses: uses.map(([resource, used, limit]) => ({resource: resources[resource], used, limit})),
  }));
  const cards = data.cards.map(
    ([node, resource, index, id, model, healthy, slots, usedSlots, memory, usedMemory, cores, usedCores]) => {
      const card = {resource: resources[resource], index, id, model: text(model), healthy, slots, usedSlots,
                    memory, usedMemory, cores, usedCores, tenants: []};
      nodes[node].cards.push(card);
      return card;
    });
  const pods = data.pods.map(([namespace, name, node, queue, state]) => {
    const pod = {name: `${text(namespace)}/${name}`, queue: queues[queue], state: text(state)};
    nodes[node].pods.push(pod);
    for (let level = pod.queue; level; level = level.parent) level.podCount++;
    return pod;
  });
  for (const [pod, card, memory, cores] of data.tenants) cards[card].tenants.push({pod: pods[pod], memory, cores});

  const waiting = data.waiting.map(([namespace, name, hasGroup, queue, placed, minimum, priority, created, causes]) => {
    for (let level = queues[queue]; level; level = level.parent) level.waitingCount++;
    return {
      name: `${text(namespace)}/${name}`, hasGroup, queue: queues[queue], placed, minimum, priority, created,
      causes: causes.map(([kind, reason, count, pod]) => ({kind: text(kind), reason: text(reason), count, pod})),
    };
  });
  waiting.sort((a, b) => b.priority - a.priority || a.created - b.created || compare(a.name, b.name));
  for (const [namespace, name, , , reason] of data.strangers) {
    waiting.push({name: `${text(namespace)}/${name}`, causes: [{kind: "other", reason: text(reason), count: 1}]});
  }
  const evicted = data.evicted.map(([namespace, name, queueName, node, reason]) => ({
    name: `${text(namespace)}/${name}`, queue: queues.find(queue => queue.name === text(queueName)), node,
    reason: text(reason),
  }));

  const natural = new Intl.Collator("en", {numeric: true});
  nodes.sort((a, b) => natural.compare(a.name, b.name));
  const {live, deciding, now} = data;
  return {live, deciding, now, total: amounts(data.total), queues, nodes, pods, waiting, evicted};
}

const cluster = readCluster(JSON.parse(byId("data").textContent));

const isIdle = card => card.healthy && !card.tenants.length;
const hasTrouble = node => !node.ready || node.cordoned || node.problem || node.cards.some(card => !card.healthy);

/** Cards that a vendor's plain device plugin hands out, and that are known only by their count. */
const plainUses = node =>
  node.uses.filter(use => use.resource.countsCards && !node.cards.some(card => card.resource === use.resource));
const cardCount = node => node.cards.length + sum(plainUses(node), use => use.limit);
const busyCount = node => sum(node.cards, card => card.tenants.length > 0) + sum(plainUses(node), use => use.used);
const hasIdleCard = node =>
  node.ready && !node.cordoned && (node.cards.some(isIdle) || plainUses(node).some(use => use.used < use.limit));

// Words

const numberFormat = new Intl.NumberFormat("en", {maximumFractionDigits: 3});
const number = value => numberFormat.format(value);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function bytes(value) {
  const units = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
  const power = Math.max(0, Math.floor(Math.log2(value) / 10));
  return number(Math.round(10 * value / 1024 ** power) / 10) + units[power];
}

const mebibytes = value => bytes(value * 2 ** 20);
const spellerOf = ({unit}) => ({bytes, millicores: value => number(value / 1000), count: number})[unit];

function age(since) {
  const seconds = Math.max(0, Math.floor((cluster.now - since) / 1000));
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return Math.floor(seconds / size) + unit;
}

// Place: all that says what is shown. It lives in the address, so links, history and reloading work.

let place;
const folded = new Set();

function readPlace() {
  const given = new URLSearchParams(location.hash.slice(1));
  place = Object.fromEntries(["tab", "search", "queue", "only", "page"].map(key => [key, given.get(key) ?? ""]));
  if (!sections.has(place.tab)) place.tab = "queues";
  byId("search").value = place.search;
}

const addressOf = to => `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`;

function move(change) {
  place = {...place, page: "", ...change};
  history.replaceState(null, "", addressOf(place));
  draw();
}

const searchWords = () => place.search.toLowerCase().split(/\s+/).filter(Boolean);
const isFound = name => searchWords().some(word => name.toLowerCase().includes(word));
const isInQueue = item => item.queue?.line.includes(place.queue);

// Parts

/** `name` is a tag and its classes, as in "p.faint". Children that are strings become text. */
function make(name, children = [], attributes = {}) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  for (const child of [children].flat(2)) if (child) element.append(child);
  return element;
}

function button(name, children, attributes, action) {
  const element = make(`button.${name}`, children, {type: "button", ...attributes});
  element.addEventListener("click", action);
  return element;
}

const link = (words, to) => make("a", words, {href: addressOf(to)});
const badge = (words, style = "") => make(`span.badge.${style}`, words);
const clipped = words => make("span.clipped", words, {title: words});
const queueLink = queue => queue && link(queue.name, {tab: "queues", queue: queue.name});
const stateBadge = pod => pod.state && badge(pod.state, pod.state);

function bar({limit, parts = [], reserved = 0, mark}) {
  const used = sum(parts, part => part);
  const scale = Math.max(limit, used + reserved) || 1;
  const piece = (style, property, amount) => {
    const element = make(`span.${style}`);
    element.style[property] = `${Math.min(100, 100 * amount / scale)}%`;
    return element;
  };
  return make(`span.bar.${["", "full", "over"][compare(used, limit) + 1]}`, [
    parts.filter(Boolean).map(part => piece("part", "width", part)),
    reserved && piece("reserved", "width", reserved),
    mark && piece("mark", "left", mark),
  ], {"aria-hidden": true});
}

function meter(label, spell, amounts, notes = []) {
  const figures = `${spell(sum(amounts.parts, part => part))} / ${spell(amounts.limit)}`;
  return make("div.meter", [
    make("p", [clipped(label), make("b", figures)]), bar(amounts), make("p.faint", notes.filter(Boolean).join(", ")),
  ]);
}

/** `columns` are a heading, a class and what a row shows. */
function table(items, columns) {
  const cells = item => columns.map(([, style, show]) => make(`td.${style}`, show(item)));
  return make("table", [
    make("thead", make("tr", columns.map(([heading, style]) => make(`th.${style}`, heading, {scope: "col"})))),
    make("tbody", items.map(item => make("tr", cells(item)))),
  ]);
}

// Queues

/** The tightest capability at or above the queue, or else the cluster. */
function limitOf(queue, resource) {
  let tightest;
  for (let level = queue; level; level = level.parent) {
    const limit = level.capability.get(resource);
    if (limit < (tightest?.limit ?? Infinity)) {
      tightest = {limit, source: level === queue ? "own capability" : `capability of ${level.name}`};
    }
  }
  return tightest ?? {limit: cluster.total.get(resource) ?? 0};
}

function queueMeter(queue, resource) {
  const spell = spellerOf(resource);
  const [used, reserved, demand, deserved, guarantee] =
    [queue.allocated, queue.reserved, queue.demand, queue.deserved, queue.guarantee].map(list => list.get(resource) ?? 0);
  const {limit, source} = limitOf(queue, resource);
  return meter(resource.name, spell, {limit, parts: [used], reserved, mark: queue.parent && deserved}, [
    source,
    queue.parent && deserved && `deserves ${spell(deserved)}`,
    guarantee && `guaranteed ${spell(guarantee)}`,
    reserved && `reserved ${spell(reserved)}`,
    demand > used && `wants ${spell(demand)}`,
  ]);
}

function foldButton(queue) {
  if (!queue.hasChildren || place.search) return make("span.fold");
  const open = !folded.has(queue.name);
  const attributes = {id: `fold-${queue.name}`, "aria-expanded": open, "aria-label": `Queues below ${queue.name}`};
  return button("fold", open ? "▾" : "▸", attributes, () => {
    if (!folded.delete(queue.name)) folded.add(queue.name);
    draw();
  });
}

function queueRow(queue) {
  const deepest = 5;
  const named = new Set([queue.allocated, queue.reserved, queue.demand, queue.guarantee, queue.capability]
    .flatMap(list => [...list.keys()]));
  const cardsFirst = (a, b) => b.countsCards - a.countsCards || compare(a.name, b.name);
  return make("section.row.queue", [
    make("div.branch", [
      queue.line.slice(1, deepest + 1).map(() => make("span.guide")),
      foldButton(queue),
      make("div", [
        make("div.heading", [
          make("h2", queue.name, {title: queue.line.join(" / ")}),
          queue.weight !== 1 && badge(`weight ${queue.weight}`),
          queue.fifo && badge("fifo"),
        ]),
        make("p.links", [
          queue.podCount && link(counted(queue.podCount, "pod"), {tab: "nodes", queue: queue.name}),
          queue.waitingCount && link(counted(queue.waitingCount, "waiting job"), {tab: "waiting", queue: queue.name}),
        ]),
      ]),
    ]),
    make("div", [
      make("p.trouble", queue.problem),
      make("div.meters", [...named].sort(cardsFirst).map(resource => queueMeter(queue, resource))),
      !named.size && !queue.problem && make("p.faint", "Idle"),
    ]),
  ]);
}

function queueLegend() {
  return [
    ["allocated", {limit: 2, parts: [1]}], ["at the limit", {limit: 1, parts: [1]}],
    ["reserved for admitted jobs", {limit: 1, reserved: 1}], ["deserved", {limit: 2, mark: 1}],
  ].map(([words, amounts]) => make("span", [bar(amounts), words]))
    .concat(make("span", "Where no capability is named, the limit is the cluster."));
}

// Nodes

function cardTile(card) {
  const part = (label, spell, limit, key) =>
    limit > 0 && meter(label, spell, {limit, parts: card.tenants.map(tenant => tenant[key])});
  const style = card.healthy ? (isIdle(card) ? "idle" : "") : "unhealthy";
  const found = isFound(card.id) || card.tenants.some(({pod}) => isFound(pod.name));
  return make(`div.card.${style}.${found ? "found" : ""}`, [
    make("p", [make("b", String(card.index)), clipped(card.model), !card.healthy && badge("unhealthy", "bad")]),
    make("p.faint", [clipped(card.id), make("span.end", `${card.usedSlots} / ${counted(card.slots, "slot")}`)]),
    make("div.meters", [part("memory", mebibytes, card.memory, "memory"), part("cores", number, card.cores, "cores")]),
    make("ul", card.tenants.map(({pod, memory, cores}) => make(`li.${isFound(pod.name) ? "found" : ""}`, [
      clipped(pod.name), stateBadge(pod),
      make("span.end.faint", [memory && mebibytes(memory), cores && counted(cores, "core")].filter(Boolean).join(", ")),
    ]))),
  ]);
}

function podList(node) {
  if (!node.pods.length) return make("p.faint", "No pods");
  const matters = pod => isFound(pod.name) || isInQueue(pod);
  const details = make("details", make("summary", counted(node.pods.length, "pod")));
  const fill = () => details.children.length > 1 || details.append(make("ul.pods",
    [...node.pods].sort((a, b) => compare(a.name, b.name)).map(pod => make(`li.${matters(pod) ? "found" : ""}`, [
      make("span", pod.name), stateBadge(pod), queueLink(pod.queue) ?? make("span.faint", "another scheduler's"),
    ]))));
  details.addEventListener("toggle", fill);
  details.open = node.pods.some(matters) || !node.cards.length;
  if (details.open) fill();
  return details;
}

function nodeRow(node) {
  // A node advertises one unit for each slot of a shared card, which the tiles tell better.
  const plain = plainUses(node);
  const shown = node.uses.filter(use => use.resource.countsCards
    ? plain.includes(use) : use.used || ["cpu", "memory"].includes(use.resource.name));
  return make("section.row.node", [
    make("div", [
      make("div.heading", [
        make("h2", node.name), !node.ready && badge("not ready", "bad"), node.cordoned && badge("cordoned", "bad"),
      ]),
      make("div.meters", shown.map(({resource, used, limit}) =>
        meter(resource.name, spellerOf(resource), {limit, parts: [used]}))),
    ]),
    make("div", [
      make("p.trouble", node.problem), node.cards.length && make("div.cards", node.cards.map(cardTile)), podList(node),
    ]),
  ]);
}

// Waiting and evicted

function reasonsOf(job) {
  return job.causes.map(({kind, reason, count, pod}) => make("p", [
    badge(kind), " ", reason,
    job.causes.length > 1 && make("span.faint", ` (${pod}${count > 1 ? ` and ${number(count - 1)} more` : ""})`),
  ]));
}

const waitingPods = job => sum(job.causes, cause => cause.count);

const waitingTable = jobs => table(jobs, [
  ["Job", "text", job => [make("b", job.name), " ", job.hasGroup && badge("PodGroup")]],
  ["Queue", "text", job => queueLink(job.queue)],
  ["Priority", "number", job => job.queue && number(job.priority)],
  ["Age", "number", job => job.queue && age(job.created)],
  ["Waiting", "number", job => number(waitingPods(job))],
  ["Placed / minimum", "number", job => job.queue && `${number(job.placed)} / ${number(job.minimum)}`],
  ["Reason", "text", reasonsOf],
]);

const evictedTable = pods => table(pods, [
  ["Pod", "text", pod => make("b", pod.name)],
  ["Queue", "text", pod => queueLink(pod.queue)],
  ["Node", "text", pod => link(pod.node, {tab: "nodes", search: pod.node})],
  ["Reason", "text", pod => pod.reason],
]);

// Sections

const waitKinds = [...new Set(cluster.waiting.flatMap(job => job.causes.map(cause => cause.kind)))].sort();

const sections = new Map(Object.entries({
  queues: {
    title: "Queues", items: cluster.queues, pageSize: 50,
    words: queue => [queue.line, queue.problem],
    inQueue: queue => queue.line.includes(place.queue),
    hides: queue => !place.search && !place.queue && queue.line.slice(0, -1).some(name => folded.has(name)),
    draw: queues => queues.map(queueRow), legend: queueLegend,
  },
  nodes: {
    title: "Nodes", items: cluster.nodes, pageSize: 20,
    words: node => [node.name, node.problem, node.cards.map(card => `${card.id} ${card.model}`),
                    node.pods.map(pod => pod.name)],
    inQueue: node => node.pods.some(isInQueue),
    filters: [["with cards", cardCount], ["with an idle card", hasIdleCard], ["in trouble", hasTrouble]],
    draw: nodes => nodes.map(nodeRow),
  },
  waiting: {
    title: "Waiting", items: cluster.waiting, pageSize: 50,
    words: job => [job.name, job.queue?.name, job.causes.map(cause => `${cause.pod ?? ""} ${cause.reason}`)],
    inQueue: isInQueue,
    filters: waitKinds.map(kind => [kind, job => job.causes.some(cause => cause.kind === kind)]),
    draw: waitingTable,
  },
  evicted: {
    title: "Evicted", items: cluster.evicted, pageSize: 50,
    words: pod => [pod.name, pod.queue?.name, pod.node, pod.reason],
    inQueue: isInQueue,
    draw: evictedTable,
  },
}));
if (!cluster.evicted.length) sections.delete("evicted");

function matchesIn(section) {
  const words = searchWords();
  const textOf = item => item.text ??= section.words(item).flat().join("\n").toLowerCase();
  return section.items.filter(item =>
    (!place.queue || section.inQueue(item)) && words.every(word => textOf(item).includes(word)));
}

function drawTabs(matches) {
  byId("tabs").replaceChildren(...[...sections].map(([tab, {title}]) =>
    make("a", [`${title} `, make("span.faint", number(matches.get(tab).length))], {
      id: `tab-${tab}`, href: addressOf({tab, search: place.search, queue: place.queue}),
      "aria-current": tab === place.tab && "page",
    })));
}

function drawFilters(filters, matches) {
  const chips = filters.map(([only, test]) => {
    const pressed = only === place.only;
    return button("chip", [`${only} `, make("span.faint", number(matches.filter(test).length))],
                  {id: `only-${only}`, "aria-pressed": pressed}, () => move({only: pressed ? "" : only}));
  });
  if (place.queue) {
    chips.unshift(button("chip", `in queue ${place.queue} ×`, {id: "in-queue", "aria-pressed": true},
                         () => move({queue: ""})));
  }
  byId("filters").replaceChildren(...chips);
}

function drawPage(section, items) {
  const pages = Math.max(1, Math.ceil(items.length / section.pageSize));
  const page = Math.min(Math.max(parseInt(place.page) || 1, 1), pages);
  const first = (page - 1) * section.pageSize;
  const shown = items.slice(first, first + section.pageSize);
  const nothing = make("p.empty", section.items.length ? "Nothing here matches." : "None.");
  byId("list").replaceChildren(...[shown.length ? section.draw(shown) : nothing].flat());
  byId("legend").replaceChildren(...section.legend?.() ?? []);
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
  drawPage(section, matches.get(place.tab).filter(item => passes(item) && !section.hides?.(item)));
  document.title = `${section.title} · Scoria`;
  if (!focused.isConnected) (byId(focused.id) ?? byId(`tab-${place.tab}`)).focus();
}

function drawTotals() {
  const {nodes, pods, waiting, evicted} = cluster;
  const note = (count, words) => count > 0 && `${number(count)} ${words}`;
  const tile = (title, figure, notes) => make("div", [
    make("dt", title), make("dd.figure", figure), make("dd.faint", notes.filter(Boolean).join(", ")),
  ]);
  byId("totals").replaceChildren(
    tile("Nodes", number(nodes.length), [note(sum(nodes, node => !node.ready), "not ready"),
                                         note(sum(nodes, node => node.cordoned), "cordoned")]),
    tile("Cards in use", `${number(sum(nodes, busyCount))} / ${number(sum(nodes, cardCount))}`,
         [note(sum(nodes, node => sum(node.cards, card => !card.healthy)), "unhealthy")]),
    tile("Pods on nodes", number(pods.length), [note(sum(pods, pod => pod.state === "new"), "new"),
                                                note(evicted.length, "evicted")]),
    tile("Pods waiting", number(sum(waiting, waitingPods)), [waiting.length && `in ${counted(waiting.length, "job")}`]));
  const time = `${new Date(cluster.now).toISOString().slice(0, 19).replace("T", " ")} UTC`;
  byId("standby").hidden = cluster.deciding;
  byId("source").textContent =
    cluster.live ? `The cluster at ${time}. Reload for the present.` : `A simulation, with the clock at ${time}.`;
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
  readPlace();
  draw();
}

byId("search").addEventListener("input", event => move({search: event.target.value}));
addEventListener("keydown", onKey);
addEventListener("hashchange", arrive);
drawTotals();
arrive();
