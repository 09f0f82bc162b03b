// Draws nodes, their cards and their pods.

function cardTile(card, stands) {
  const part = (label, spell, limit, key) =>
    limit > 0 && meter(label, spell, {limit, parts: card.tenants.map(tenant => tenant[key])});
  const style = card.healthy ? (isIdle(card) ? "idle" : "") : "unhealthy";
  const found = isFound(card.id) || card.tenants.some(({pod}) => stands(pod));
  return make(`div.card.${style}.${found ? "found" : ""}`, [
    make("p", [make("b", String(card.index)), named(card.model), !card.healthy && badge("unhealthy", "bad")]),
    make("p.faint", [named(card.id), make("span.end", `${card.usedSlots} / ${counted(card.slots, "slot")}`)]),
    make("div.meters", [part("memory", mebibytes, card.memory, "memory"), part("cores", number, card.cores, "cores")]),
    make("ul", card.tenants.map(({pod, memory, cores}) => make(`li.${stands(pod) ? "found" : ""}`, [
      named(pod.name), stateBadge(pod),
      make("span.end.faint", [memory && mebibytes(memory), cores && counted(cores, "core")].filter(Boolean).join(", ")),
    ]))),
  ]);
}

function podList(node, stands) {
  if (!node.pods.length) return make("p.faint", "No pods");
  const matters = pod => stands(pod) || isInQueue(pod);
  const details = make("details", make("summary", counted(node.pods.length, "pod")));
  const fill = () => details.children.length > 1 || details.append(make("ul.pods",
    [...node.pods].sort((a, b) => compare(a.name, b.name)).map(pod => make(`li.${matters(pod) ? "found" : ""}`, [
      make("span", pod.name), stateBadge(pod), queueLink(pod.queue) ?? make("span.faint", "another scheduler's"),
    ]))));
  details.addEventListener("toggle", fill);
  details.open = node.pods.some(matters) || !node.cards.length || place.node === node.name;
  if (details.open) fill();
  return details;
}

/** A count that is not one of cards is worth showing only where no tiles tell it better. */
const listsSlots = (node, {resource, limit}) =>
  resource.counter.countsSlots && limit > node.counts.total && !node.cards.some(card => card.resource === resource);

function nodeMeters(node) {
  const modelMeter = model => labelledBar(
    model.name, `${cardFigure(model.used)} / ${countedCards(model.total)}`, stateBar(model),
    cardStates.filter(state => state !== "used" && model[state]).map(state => `${cardFigure(model[state])} ${state}`));
  const shown = node.uses.filter(use => use.resource.counter
    ? listsSlots(node, use) : use.used || ["cpu", "memory"].includes(use.resource.name));
  return [node.models.map(modelMeter), shown.map(({resource, used, limit}) =>
    meter(resource.name, spellerOf(resource), {limit, parts: [used]}, [], resource.counter && slotWord(resource)))];
}

function nodeRow(node) {
  // A pod with the very name stands out alone.
  const hasSought = node.pods.some(pod => isSought(pod.name));
  const stands = pod => (hasSought ? isSought : isFound)(pod.name);
  return make("section.row.node", [
    make("div", [
      make("div.heading", [
        make("h2", nodeLink(node.name)), !node.ready && badge("not ready", "bad"), node.cordoned && badge("cordoned", "bad"),
        node.underMaintenance && badge("under maintenance", "bad"), isWhollyFree(node) && badge("wholly free", "new"),
      ]),
      make("div.meters", nodeMeters(node)),
    ]),
    make("div", [
      make("p.trouble", node.problem),
      node.maintenance && make("p.notice.window", `Maintenance from ${windowInWords(node.maintenance)}`),
      node.reservations.map(each => make("p.notice", ["Reserved for ", jobLink(each.job), `: ${startInWords(each)}`])),
      node.cards.length && make("div.cards", node.cards.map(card => cardTile(card, stands))), podList(node, stands),
    ]),
  ]);
}
