// Reads the tables of view_data.cpp. The scripts of this folder are joined into one, in the order that
// CMakeLists.txt gives.

const byId = id => document.getElementById(id);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const compare = (a, b) => (a > b) - (a < b);

/** The data has cards in thousandths. They are added up before they are divided, so that sums stay exact. */
const inCards = thousandths => thousandths / 1000;

function readCounts(...lists) {
  const [total, free, used, reserved, unusable] = [0, 1, 2, 3, 4].map(at => inCards(sum(lists, list => list[at])));
  return {total, free, used, reserved, unusable};
}

const readPool = ([counts, nodeCount, whollyFree]) => ({...readCounts(counts), nodeCount, whollyFree});

function readReservation([start, promised, nodeNames, cards], job, nodesByName) {
  const reservation = {job, start, promised, nodeNames, cards: inCards(cards)};
  for (const name of nodeNames) nodesByName.get(name)?.reservations.push(reservation);
  return reservation;
}

/** Nodes with the same window share one entry. */
function groupMaintenance(nodes) {
  const windows = new Map();
  for (const {name, maintenance, counts} of nodes.filter(node => node.maintenance)) {
    const key = JSON.stringify(maintenance);
    if (!windows.has(key)) windows.set(key, {...maintenance, nodeNames: [], cards: 0});
    windows.get(key).nodeNames.push(name);
    windows.get(key).cards += counts.total;
  }
  return [...windows.values()];
}

function readCluster(data) {
  const text = index => data.texts[index];
  const resources = data.resources.map(([name, unit, countsCards]) => ({name, unit, countsCards}));
  for (const [resource, [countsSlots, total]] of data.counters) {
    resources[resource].counter = {countsSlots, total: inCards(total)};
  }
  for (const [resource, size] of data.memoryUnits) resources[resource].bytesEach = size;
  const amounts = pairs => new Map(pairs.map(([resource, amount]) => [resources[resource], amount]));

  const queues = [];
  for (const [name, parentIndex, weight, fifo, problem, ...lists] of data.queues) {
    const [allocated, reserved, demand, deserved, guarantee, capability] = lists.slice(0, 6).map(amounts);
    const standings = amounts(lists[6].map(([resource, figures]) => [resource, figures.map(inCards)]));
    const held = lists[7].map(([model, cards]) => ({model: text(model), cards: inCards(cards)}));
    const parent = queues[parentIndex];
    if (parent) parent.hasChildren = true;
    queues.push({name, parent, line: [...parent?.line ?? [], name], weight, fifo, problem, allocated, reserved,
                 demand, deserved, guarantee, capability, standings, held, podCount: 0, waitingCount: 0});
  }
  const nodes = data.nodes.map(([name, ready, cordoned, problem, uses, models, window, underMaintenance]) => ({
    name, ready, cordoned, problem: text(problem), cards: [], pods: [], reservations: [], underMaintenance,
    maintenance: window && {start: window[0], end: window[1], daily: window[2]},
    models: models.map(([model, counts]) => ({name: text(model), ...readCounts(counts)})),
    counts: readCounts(...models.map(([, counts]) => counts)),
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

  const nodesByName = new Map(nodes.map(node => [node.name, node]));
  const waiting = data.waiting.map(
    ([namespace, name, hasGroup, queue, placed, minimum, priority, created, causes, podNames, reserved]) => {
      for (let level = queues[queue]; level; level = level.parent) level.waitingCount++;
      const job = {
        name: `${text(namespace)}/${name}`, hasGroup, queue: queues[queue], placed, minimum, priority, created,
        causes: causes.map(([kind, reason, count, pod]) => ({kind: text(kind), reason: text(reason), count, pod})),
        podNames: podNames.map(pod => `${text(namespace)}/${pod}`),
      };
      job.reservation = reserved && readReservation(reserved, job, nodesByName);
      return job;
    });
  waiting.sort((a, b) => b.priority - a.priority || a.created - b.created || compare(a.name, b.name));
  for (const [namespace, name, , , reason] of data.strangers) {
    const causes = [{kind: "other", reason: text(reason), count: 1}];
    waiting.push({name: `${text(namespace)}/${name}`, causes, podNames: []});
  }
  const departed = ([namespace, name, queueName, node, reason]) => ({
    name: `${text(namespace)}/${name}`, queue: queues.find(queue => queue.name === text(queueName)), node,
    reason: text(reason),
  });
  const [evicted, ended] = [data.evicted.map(departed), data.ended.map(departed)];

  const natural = new Intl.Collator("en", {numeric: true});
  nodes.sort((a, b) => natural.compare(a.name, b.name));
  const models = data.models.map(([name, pool]) => ({name: text(name), ...readPool(pool)}));
  models.sort((a, b) => b.total - a.total || natural.compare(a.name, b.name));
  const schedule = [...waiting.map(job => job.reservation).filter(Boolean), ...groupMaintenance(nodes)];
  schedule.sort((a, b) => compare(a.start ?? Infinity, b.start ?? Infinity));
  const [times, usedByQueue, usedByOthers, idle] = data.usage;
  const {live, deciding, now} = data;
  return {live, deciding, now, total: amounts(data.total), queues, nodes, pods, waiting, evicted, ended, models,
          schedule, allCards: readPool(data.allCards), usage: {times, usedByQueue, usedByOthers, idle}};
}

const cluster = readCluster(JSON.parse(byId("data").textContent));

const isIdle = card => card.healthy && !card.tenants.length;
const isWhollyFree = ({counts}) => counts.total > 0 && counts.free === counts.total;
const hasModel = (node, name) => node.models.some(model => model.name === name);
const hasTrouble = node => !node.ready || node.cordoned || node.underMaintenance || node.problem ||
                           node.counts.unusable > 0 || node.cards.some(card => !card.healthy);
const hasIdleCard = node => node.counts.free >= 1 && (!node.cards.length || node.cards.some(isIdle));
