// Spells amounts and times.

const numberFormat = new Intl.NumberFormat("en", {maximumFractionDigits: 3});
const number = value => numberFormat.format(value);
const cardFormat = new Intl.NumberFormat("en", {maximumFractionDigits: 2});
/** A sliver of a card must not read as none. */
const cardFigure = value => (value > 0 && value < .01 ? numberFormat : cardFormat).format(value);
const countedCards = (value, noun = "card") => `${cardFigure(value)} ${noun}${value === 1 ? "" : "s"}`;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** What one of a resource is called where it is less than a card. */
const slotWord = ({name}) => name.startsWith("deviceclass/") || name.includes("/mig-") ? "device" : "slot";

function bytes(value) {
  const units = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
  const power = Math.max(0, Math.floor(Math.log2(value) / 10));
  return number(Math.round(10 * value / 1024 ** power) / 10) + units[power];
}

const mebibytes = value => bytes(value * 2 ** 20);
const spellerOf = ({unit, bytesEach}) => bytesEach ? value => bytes(value * bytesEach)
  : ({bytes, millicores: value => number(value / 1000), count: number})[unit];

function span(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return Math.floor(seconds / size) + unit;
}

const age = since => span(cluster.now - since);

/** Times are in UTC, as in reasons and logs. One that no calendar reaches is left as a number. */
const stamp = time => new Date(time).toJSON()?.replace("T", " ").slice(0, -5) ?? String(time);

/** It leaves out the date if that is the cluster's, and the seconds if there are none. */
function moment(time) {
  const [date, clock = ""] = stamp(time).split(" ");
  return `${stamp(cluster.now).startsWith(date) ? "" : `${date} `}${clock.replace(/:00$/, "")}`;
}

function startInWords({start, promised}) {
  if (start === null) return "start not known";
  if (start <= cluster.now) return "starts once others have left";
  const second = 1000 * Math.ceil(start / 1000);
  return `starts ${promised ? "by" : "at about"} ${moment(second)} UTC, in ${span(start - cluster.now)}`;
}

const windowInWords = ({start, end, daily}) => `${moment(start)} to ${moment(end)} UTC${daily ? ", daily" : ""}`;
