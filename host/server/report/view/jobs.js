// Draws the jobs that wait, and the pods that a simulation has evicted or ended.

function reasonsOf(job) {
  return job.causes.map(({kind, reason, count, pod}) => make("p", [
    badge(kind), " ", reason,
    job.causes.length > 1 && make("span.faint", ` (${pod}${count > 1 ? ` and ${number(count - 1)} more` : ""})`),
  ]));
}

const waitingPods = job => sum(job.causes, cause => cause.count);

function jobCell(job) {
  const found = job.podNames.filter(name => name !== job.name && isFound(name) && !isFound(job.name));
  const sought = found.find(isSought) ?? found[0];
  return [make("b", job.name), " ", job.hasGroup && badge("PodGroup"), sought && make("p.faint", `has pod ${sought}`)];
}

const waitingTable = jobs => table("jobs", jobs, [
  ["Job", "subject", jobCell],
  ["Queue", "text", job => queueLink(job.queue)],
  ["Priority", "number", job => job.queue && number(job.priority)],
  ["Age", "number", job => job.queue && age(job.created)],
  ["Waiting", "number", job => number(waitingPods(job))],
  ["Placed / minimum", "number", job => job.queue && `${number(job.placed)} / ${number(job.minimum)}`],
  ["Reason", "reason", job => [
    job.reservation && make("p.notice", [
      link("Reserved", {tab: "schedule", search: job.name}), `: ${startInWords(job.reservation)}`,
    ]),
    reasonsOf(job),
  ]],
]);

const departedTable = pods => table("jobs", pods, [
  ["Pod", "subject", pod => make("b", pod.name)],
  ["Queue", "text", pod => queueLink(pod.queue)],
  ["Node", "text", pod => pod.node && nodeLink(pod.node)],
  ["Reason", "reason", pod => pod.reason],
]);
