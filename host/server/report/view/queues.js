// Draws the queue tree, with who borrows and who lends.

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

const isAccelerator = resource => Boolean(resource.counter) || resource.name.startsWith("model/");

/** Accelerators are in cards, as the scheduler weighs them against shares, and not in requests. */
function standingOf(queue, resource) {
  const [used = 0, reserved = 0, demand = 0, deserved = 0] = resource.counter
    ? queue.standings.get(resource) ?? []
    : [queue.allocated, queue.reserved, queue.demand, queue.deserved].map(list => list.get(resource));
  return {used, reserved, demand, deserved: queue.parent ? deserved : 0, guarantee: queue.guarantee.get(resource) ?? 0};
}

const sharingQueues = cluster.queues.filter(queue => queue.parent);
const anyHasShare = sharingQueues.some(queue => queue.deserved.size);

/** A queue with no share of an accelerator borrows all that it holds of it. */
function borrowedBy(queue, resource) {
  if (!queue.parent || !anyHasShare || !(resource.counter || queue.deserved.has(resource))) return 0;
  const {used, deserved} = standingOf(queue, resource);
  return Math.max(used - deserved, 0);
}

/** A guarantee is never lent. */
function lendableBy(queue, resource) {
  const {used, deserved, guarantee} = standingOf(queue, resource);
  return Math.max(deserved - Math.max(used, guarantee), 0);
}

/** Whether a queue that is neither above nor below this one holds more than its share. */
function hasBorrower(queue, resource) {
  resource.holders ??= sharingQueues.filter(each => standingOf(each, resource).used > standingOf(each, resource).deserved);
  return resource.holders.some(other => !other.line.includes(queue.name) && !queue.line.includes(other.name));
}

function resourcesOf(queue) {
  const lists = [queue.allocated, queue.reserved, queue.demand, queue.guarantee, queue.capability];
  const all = new Set(lists.flatMap(list => [...list.keys()]));
  // A plugin that divides by demand names every resource, if only with zero.
  for (const [resource, share] of queue.parent ? queue.deserved : []) if (share > 0) all.add(resource);
  // The links already count the pods, so those need a meter only against a limit or a share.
  const matters = resource =>
    resource.name !== "pods" || limitOf(queue, resource).source || (queue.parent && queue.deserved.has(resource));
  return [...all].filter(matters).sort((a, b) => isAccelerator(b) - isAccelerator(a) || compare(a.name, b.name));
}

const borrows = queue => resourcesOf(queue).some(resource => borrowedBy(queue, resource));
const lends = queue => resourcesOf(queue).some(resource => lendableBy(queue, resource) && hasBorrower(queue, resource));

function queueMeters(queue, resource) {
  const {counter} = resource;
  const spell = counter ? cardFigure : spellerOf(resource);
  const {used, reserved, demand, deserved, guarantee} = standingOf(queue, resource);
  const capability = limitOf(queue, resource);
  const requests = queue.allocated.get(resource) ?? 0;
  // A capability counts requests, so where those are for slices it gets a meter of its own.
  const apart = counter && capability.source && requests !== used;
  const {limit, source} = counter && (apart || !capability.source) ? {limit: counter.total} : capability;
  const [borrowed, lendable] = [borrowedBy(queue, resource), lendableBy(queue, resource)];
  const notes = [
    source,
    deserved && `deserves ${spell(deserved)}`,
    guarantee && `guaranteed ${spell(guarantee)}`,
    borrowed && `${deserved ? "" : "no share, "}borrows ${spell(borrowed)}`,
    lendable && `${hasBorrower(queue, resource) ? "lends up to" : "can lend"} ${spell(lendable)}`,
    reserved && `reserved ${spell(reserved)}`,
    demand > used && `wants ${spell(demand)}`,
  ];
  const unit = counter?.countsSlots ? slotWord(resource) : isAccelerator(resource) ? "card" : "";
  return [
    meter(resource.name, spell, {limit, parts: [used], reserved, mark: deserved}, notes, unit),
    apart && meter(resource.name, number, {limit: capability.limit, parts: [requests]}, [capability.source], "request"),
  ];
}

function heldCards({held}) {
  if (!held.length) return null;
  const each = [...held].sort((a, b) => b.cards - a.cards)
    .map(({model, cards}) => held.length > 1 ? `${cardFigure(cards)} ${model}` : model);
  return make("p.held", [make("b", countedCards(sum(held, ({cards}) => cards))), make("span.faint", `: ${each.join(", ")}`)]);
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
  const isIdleQueue = !queue.allocated.size && !queue.demand.size && !queue.reserved.size;
  return make("section.row.queue", [
    make("div.branch", [
      queue.line.slice(1, deepest + 1).map(() => make("span.guide")),
      foldButton(queue),
      make("div", [
        make("div.heading", [
          make("h2", queue.name, {title: queue.line.join(" / ")}),
          queue.weight !== 1 && badge(`weight ${queue.weight}`),
          queue.fifo && badge("fifo"),
          borrows(queue) && badge("borrows", "borrows"),
          lends(queue) && badge("lends", "lends"),
          isIdleQueue && !queue.problem && badge("idle"),
        ]),
        make("p.links", [
          queue.podCount && link(counted(queue.podCount, "pod"), {tab: "nodes", queue: queue.name}),
          queue.waitingCount && link(counted(queue.waitingCount, "waiting job"), {tab: "waiting", queue: queue.name}),
        ]),
      ]),
    ]),
    make("div", [
      make("p.trouble", queue.problem),
      heldCards(queue),
      make("div.meters", resourcesOf(queue).map(resource => queueMeters(queue, resource))),
    ]),
  ]);
}

function queueLegend() {
  return [
    ["allocated", {limit: 2, parts: [1]}], ["at the limit", {limit: 1, parts: [1]}],
    ["reserved for admitted jobs", {limit: 1, reserved: 1}], ["deserved", {limit: 2, mark: 1}],
  ].map(([words, amounts]) => make("span", [bar(amounts), words]))
    .concat(make("span", "Where no capability is named, the limit is what the queues can share of the cluster."));
}
