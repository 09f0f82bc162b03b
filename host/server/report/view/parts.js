// Makes the elements that the sections share. Names only ever become text nodes.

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
const named = words => make("span.name", words);
const queueLink = queue => queue && link(queue.name, {tab: "queues", queue: queue.name});
const nodeLink = name => link(name, {tab: "nodes", node: name});
const jobLink = job => link(job.name, {tab: "waiting", search: job.name});
const stateBadge = pod => pod.state && badge(pod.state, pod.state);

/** Links to the first few nodes, and counts the others. */
function nodeLinks(names, most) {
  const links = names.slice(0, most).flatMap((name, index) => [index > 0 && ", ", nodeLink(name)]);
  return make("span", [links, names.length > most && ` and ${number(names.length - most)} more`]);
}

/** The page's policy allows no style attribute, but it allows this. */
function styled(element, properties) {
  Object.assign(element.style, properties);
  return element;
}

const percent = (amount, whole) => `${Math.min(100, Math.max(0, 100 * amount / whole))}%`;

function bar({limit, parts = [], reserved = 0, mark}) {
  const used = sum(parts, part => part);
  const scale = Math.max(limit, used + reserved) || 1;
  const piece = (style, property, amount) => styled(make(`span.${style}`), {[property]: percent(amount, scale)});
  return make(`span.bar.${["", "full", "over"][compare(used, limit) + 1]}`, [
    parts.filter(Boolean).map(part => piece("part", "width", part)),
    reserved && piece("reserved", "width", reserved),
    mark && piece("mark", "left", mark),
  ], {"aria-hidden": true});
}

const labelledBar = (label, figures, drawn, notes) => make("div.meter", [
  make("p", [named(label), make("b", figures)]), drawn, make("p.faint", notes.filter(Boolean).join(", ")),
]);

function meter(label, spell, amounts, notes = [], noun = "") {
  const unit = noun && ` ${noun}${amounts.limit === 1 ? "" : "s"}`;
  const figures = `${spell(sum(amounts.parts, part => part))} / ${spell(amounts.limit)}${unit}`;
  return labelledBar(label, figures, bar(amounts), notes);
}

/** `columns` are a heading, a class and what a row shows. On a narrow screen, each cell carries its heading. */
function table(style, items, columns) {
  const cells = item => columns.map(([heading, kind, show]) => make(`td.${kind}`, show(item), {"data-heading": heading}));
  return make(`table.${style}`, [
    make("thead", make("tr", columns.map(([heading, kind]) => make(`th.${kind}`, heading, {scope: "col"})))),
    make("tbody", items.map(item => make("tr", cells(item)))),
  ]);
}
