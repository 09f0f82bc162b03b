// Draws reservations and maintenance windows on one axis of time, which begins now.

const timeAxis = (from, to) => make("div.axis", [from, (from + to) / 2, to].map(time =>
  make("span", moment(to - from > 600_000 ? 60_000 * Math.round(time / 60_000) : time))));

function bookingRow(entry, horizon) {
  const at = time => percent(time - cluster.now, horizon - cluster.now);
  const stretch = (style, from, to) =>
    styled(make(`span.${style}`), {left: at(from), width: `calc(${at(to)} - ${at(from)})`});
  const {job, start, nodeNames} = entry;
  let pieces = [stretch("unusable", start, entry.end)];
  if (job && start === null) pieces = [stretch("reserved.open", cluster.now, horizon)];
  if (job && start !== null) pieces = [stretch("reserved", cluster.now, start), stretch("start", start, start)];
  const room = nodeNames.length
    ? [entry.cards > 0 ? `${countedCards(entry.cards)} on ` : "On ", nodeLinks(nodeNames, 4)]
    : "It has reserved quota, and no node yet";
  return make("section.row.booking", [
    make("div", [
      make("div.heading", [make("h2", job ? jobLink(job) : "Maintenance"), job && badge("reservation")]),
      make("p.links", queueLink(job?.queue)),
    ]),
    make("div", [
      make("p", job ? startInWords(entry) : windowInWords(entry)),
      make("div.track", pieces, {"aria-hidden": true}),
      make("p.faint", room),
    ]),
  ]);
}

function drawSchedule(entries) {
  const hour = 3_600_000;
  const last = Math.max(...entries.map(entry => entry.end ?? entry.start ?? 0));
  const horizon = cluster.now + hour * Math.max(1, Math.ceil((last - cluster.now) / hour));
  return [
    make("div.row.scale", [make("span.faint", "From now, in UTC"), timeAxis(cluster.now, horizon)]),
    ...entries.map(entry => bookingRow(entry, horizon)),
  ];
}
