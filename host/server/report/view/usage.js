// Draws who has held the cards over time, and why the others were idle.

const idleCauses = new Map([
  ["reserved", "Idle: reserved for waiting jobs"], ["fragmented", "Idle: of no use to the jobs that wait"],
  ["quota", "Idle: jobs wait for quota"], ["no-demand", "Idle: no demand"], ["unusable", "Unusable"],
  ["unknown", "Not counted"],
]);

/** A series has card-milliseconds between each time and the next. The first is drawn lowest. */
function readSeries({usedByQueue, usedByOthers, idle}) {
  const idleBy = new Map(idle);
  return [
    ...usedByQueue.map(([name, amounts], index) =>
      ({label: name ? `Queue ${name}` : "Other schedulers", style: `queue-${index}`, amounts})),
    {label: "Other queues", style: "queue-rest", amounts: usedByOthers?.[1]},
    ...[...idleCauses].map(([cause, label]) => ({label, style: cause, amounts: idleBy.get(cause)})),
  ].filter(series => series.amounts?.some(amount => amount > 0));
}

const usageSeries = readSeries(cluster.usage);

function shape(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** Each area is a flight of steps, since only the mean between two times is known. */
function stackedAreas(times) {
  const [width, height] = [1000, 100];
  let level = times.slice(1).map(() => 0);
  const levels = usageSeries.map(({amounts}) =>
    level = level.map((below, step) => below + amounts[step] / (times[step + 1] - times[step])));
  const top = Math.max(1, Math.round(Math.max(...level)));
  const x = time => width * (time - times[0]) / (times.at(-1) - times[0]);
  const y = cards => height * (1 - cards / top);
  // The highest is painted first, so that no seam shows between two areas.
  const areas = usageSeries.map(({label, style}, index) => {
    const steps = levels[index].map((cards, step) => `V${y(cards)}H${x(times[step + 1])}`);
    return shape("path", {class: style, d: `M0 ${height}${steps.join("")}V${height}Z`}, [shape("title", {}, [label])]);
  }).reverse();
  const middle = shape("line", {x2: width, y1: height / 2, y2: height / 2});
  const attributes = {viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img",
                      "aria-label": "Cards over time. The table below has the sums."};
  return {top, picture: shape("svg", attributes, [...areas, middle])};
}

function drawUsage([{times}]) {
  const {top, picture} = stackedAreas(times);
  const duration = times.at(-1) - times[0];
  const sumOf = series => sum(series.amounts, amount => amount);
  const whole = sum(usageSeries, sumOf);
  return [
    make("div.chart", [
      make("h2", ["Cards over the last ", span(duration), make("span.faint", " (UTC)")]),
      make("div.axis.upright", [0, top / 2, top].map(cards => make("span", cardFigure(cards)))),
      picture, timeAxis(times[0], times.at(-1)),
    ]),
    table("series", usageSeries, [
      ["Use", "subject", series => [make(`span.swatch.${series.style}`), series.label]],
      ["Card-hours", "number", series => cardFigure(sumOf(series) / 3_600_000)],
      ["Mean cards", "number", series => cardFigure(sumOf(series) / duration)],
      ["Part", "number", series => `${Math.round(100 * sumOf(series) / whole)}%`],
    ]),
  ];
}
