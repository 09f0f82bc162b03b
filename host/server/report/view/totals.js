// Draws the top of the page: the totals, and the physical cards by model.

const cardStates = ["used", "reserved", "unusable", "free"];

const stateBar = counts => make("span.bar.states", cardStates.filter(state => counts[state]).map(state =>
  styled(make(`span.${state}`), {width: percent(counts[state], counts.total)})), {"aria-hidden": true});

function whollyFreeCell(pool) {
  const figures = `${number(pool.whollyFree)} of ${number(pool.nodeCount)}`;
  if (!pool.whollyFree) return make("span.faint", figures);
  const names = pool.name && cluster.nodes.filter(node => isWhollyFree(node) && hasModel(node, pool.name));
  return [link(figures, {tab: "nodes", model: pool.name, only: "wholly free"}),
          names && make("span.examples.faint", [": ", nodeLinks(names.map(node => node.name), 2)])];
}

function drawModels(most = 8) {
  const {models, allCards} = cluster;
  const figure = state => pool => make(pool[state] ? "span" : "span.faint", cardFigure(pool[state]));
  const rows = [...models.slice(0, most), ...models.length > 1 ? [allCards] : []];
  const drawn = table("models", rows, [
    ["Model", "subject", pool => pool.name ? link(pool.name, {tab: "nodes", model: pool.name}) : make("b", "All models")],
    ["", "drawn", stateBar],
    ["Free", "number.free", figure("free")],
    ["Used", "number.used", figure("used")],
    ["Reserved", "number.reserved", figure("reserved")],
    ["Unusable", "number.unusable", figure("unusable")],
    ["Cards", "number", figure("total")],
    ["Wholly free nodes", "whole", whollyFreeCell],
  ]);
  const more = button("chip", `Show all ${number(models.length)} models`, {}, () => drawModels(Infinity));
  byId("models").replaceChildren(drawn, ...models.length > most ? [more] : []);
  byId("models").hidden = !models.length;
}

function drawTotals() {
  const {nodes, pods, waiting, evicted, ended, allCards} = cluster;
  const note = (count, words) => count > 0 && `${number(count)} ${words}`;
  const tile = (title, figure, notes) => make("div", [
    make("dt", title), make("dd.figure", figure), make("dd.faint", notes.filter(Boolean).join(", ")),
  ]);
  byId("totals").replaceChildren(
    tile("Nodes", number(nodes.length), [note(sum(nodes, node => !node.ready), "not ready"),
                                         note(sum(nodes, node => node.cordoned), "cordoned"),
                                         note(sum(nodes, node => node.underMaintenance), "under maintenance")]),
    tile("Free cards", `${cardFigure(allCards.free)} of ${cardFigure(allCards.total)}`,
         [allCards.total && `${counted(allCards.whollyFree, "node")} wholly free`]),
    tile("Pods on nodes", number(pods.length), [note(sum(pods, pod => pod.state === "new"), "new"),
                                                note(evicted.length, "evicted"), note(ended.length, "ended")]),
    tile("Pods waiting", number(sum(waiting, waitingPods)), [waiting.length && `in ${counted(waiting.length, "job")}`]));
  const time = `${stamp(cluster.now)} UTC`;
  byId("standby").hidden = cluster.deciding;
  byId("source").textContent =
    cluster.live ? `The cluster at ${time}. Reload for the present.` : `A simulation, with the clock at ${time}.`;
}
