// Draws the timeline and runs the search. Text from a trace only ever becomes a text node.
"use strict";

const STEP_FOR_NAME = 120; // in pixels
const STEP_INWARD = 20;
const STEP_AFTER_END = 4;
const LAST_STEP = 30;
const ROW_HEIGHT = 20;
const KINDS = {
  launch: "launch",
  memory: "memory",
  wait: "wait",
  other: "other",
  failed: "failed, perhaps harmlessly",
  unfinished: "unfinished",
  focus: "where the finding was noticed",
};

const search = document.getElementById("search");
const timelines = JSON.parse(document.getElementById("timelines")?.textContent ?? "[]");
let shown = []; // for each call of the timeline on show: { call, row, bars }

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function duration(seconds) {
  const size = Math.abs(seconds);
  const [unit, factor] = size >= 1 ? ["s", 1] : size >= 1e-3 ? ["ms", 1e3] : ["\u00b5s", 1e6];
  return `${(seconds * factor).toFixed(size * factor < 100 ? 1 : 0)} ${unit}`;
}

// A call of a second would crowd out a thousand of a microsecond, so by default only order counts.
function scaleFor(calls, zoom, room) {
  const times = [...new Set(calls.flatMap((call) => [call.start, call.end]))].sort((a, b) => a - b);
  const span = times[times.length - 1] - times[0] || 1;
  if (zoom) return (time) => ((time - times[0]) / span) * (room - LAST_STEP) * zoom;
  const starts = new Set(calls.map((call) => call.start));
  const ends = new Set(calls.filter((call) => call.end > call.start).map((call) => call.end));
  const places = new Map();
  let place = 0;
  times.forEach((time, index) => {
    places.set(time, place);
    if (!starts.has(time)) place += STEP_AFTER_END;
    else place += ends.has(times[index + 1]) ? STEP_FOR_NAME : STEP_INWARD;
  });
  return (time) => places.get(time);
}

function choose(entry) {
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
  for (const element of [entry.row, ...entry.bars]) element.classList.add("chosen");
}

function revealRow({ row }) {
  const list = row.closest(".calls");
  list.scrollTop = row.offsetTop - list.clientHeight * 0.7;
}

function revealBar({ bars: [bar] }) {
  const lanes = bar?.closest(".lanes");
  if (lanes) lanes.scrollLeft = bar.offsetLeft - lanes.clientWidth * 0.55;
}

function drawLane(name, entries, place, width) {
  const lane = make("div", { className: "lane" }, make("b", {}, name));
  let deepest = 0;
  let around = [];
  for (const entry of entries) {
    const { call } = entry;
    around = [...around.filter(({ end }) => end > call.start), call];
    const bar = make("span", { className: `bar ${entry.kind}`, title: call.text }, call.label);
    bar.style.left = `${place(call.start)}px`;
    bar.style.width = `${Math.max(place(call.end) - place(call.start), 4)}px`;
    bar.style.top = `${around.length * ROW_HEIGHT}px`;
    bar.onclick = () => {
      choose(entry);
      revealRow(entry);
    };
    deepest = Math.max(deepest, around.length);
    entry.bars.push(bar);
    lane.append(bar);
  }
  lane.style.width = `${width}px`;
  lane.style.height = `${(deepest + 1) * ROW_HEIGHT + 4}px`;
  return lane;
}

function groupBy(key) {
  const groups = new Map();
  for (const entry of shown.filter(({ call }) => key in call && call.kind !== "message")) {
    if (!groups.has(entry.call[key])) groups.set(entry.call[key], []);
    groups.get(entry.call[key]).push(entry);
  }
  return [...groups];
}

function drawLanes(lanes, calls, zoom) {
  const place = scaleFor(calls, zoom, lanes.clientWidth);
  const width = Math.max(...calls.map((call) => place(call.end))) + LAST_STEP;
  lanes.replaceChildren(
    ...groupBy("thread").map(([thread, entries]) =>
      drawLane(`thread ${thread}`, entries, place, width)),
    ...groupBy("stream").map(([stream, entries]) =>
      drawLane(`queued on ${stream}`, entries, place, width)),
  );
}

function drawRow(entry) {
  const { call } = entry;
  const text = make("td", {}, call.text);
  text.style.paddingLeft = `${0.7 + call.depth}rem`;
  const took = call.end > call.start ? duration(call.end - call.start) : "";
  const cells = [duration(call.start), took, String(call.thread)].map((cell) => make("td", {}, cell));
  entry.row = make("tr", { className: entry.kind }, ...cells, text);
  entry.row.dataset.find = "";
  entry.row.onclick = () => {
    choose(entry);
    revealBar(entry);
  };
  return entry.row;
}

function describe(timeline) {
  return [
    `Times count from ${timeline.finding ? "the finding" : "the end"}.`,
    timeline.has_earlier || timeline.has_later ? `These are the ${timeline.calls.length} nearest calls.` : "",
    timeline.has_wrapped ? "The oldest successful calls were overwritten." : "",
    "Look-ups, and most successful queries such as cudaGetDevice, are left out.",
  ].join(" ");
}

function show(view) {
  const timeline = timelines[view.which.selectedIndex];
  const focus = timeline.calls[timeline.focus];
  // The calls around it, and those inside it, passed the same failure on.
  const isInFocus = (call) => call.kind === focus?.kind && call.thread === focus.thread &&
    call.start <= focus.end && focus.start <= call.end;
  shown = timeline.calls.map((call) => ({ call, kind: isInFocus(call) ? "focus" : call.kind, bars: [] }));
  view.remark.textContent = describe(timeline);
  view.rows.replaceChildren(...shown.map(drawRow));
  drawLanes(view.lanes, timeline.calls, Number(view.zoom.value));
  const earlier = shown.filter(({ call }) => call.start <= 0);
  const centre = shown[timeline.focus] ?? earlier[earlier.length - 1] ?? shown[0];
  filter();
  revealRow(centre);
  revealBar(centre);
}

function addTimeline(section) {
  const option = (label, value) => make("option", { value }, label);
  const view = {
    which: make("select", { ariaLabel: "Timeline" }, ...timelines.map(({ name }) => option(name, name))),
    zoom: make("select", { ariaLabel: "Scale" }, option("In order", 0), option("To scale", 1),
      ...[10, 100, 1000].map((zoom) => option(`To scale, ${zoom}\u00d7`, zoom))),
    remark: make("p", { className: "quiet" }),
    lanes: make("div", { className: "card lanes", tabIndex: 0 }),
    rows: make("tbody", {}),
  };
  const head = make("tr", {}, ...["Time", "Took", "Thread", "Call"].map((name) => make("th", {}, name)));
  section.append(
    make("div", { className: "controls" }, view.which, view.zoom),
    view.remark,
    make("div", { className: "legend" },
      ...Object.entries(KINDS).map(([kind, name]) => make("span", { className: kind }, name))),
    view.lanes,
    make("div", { className: "card calls", tabIndex: 0 },
      make("table", {}, make("thead", {}, head), view.rows)),
  );
  view.which.onchange = view.zoom.onchange = () => show(view);
  timelines.forEach(({ finding }, index) => {
    const link = make("a", { href: "#timeline" }, "Show the calls before it");
    link.onclick = () => {
      view.which.selectedIndex = index;
      show(view);
    };
    document.getElementById(`finding-${finding}`)?.append(make("p", {}, link));
  });
  show(view);
}

function filter() {
  const wanted = search.value.trim().toLowerCase();
  const holds = (element) => element.textContent.toLowerCase().includes(wanted);
  let count = 0;
  for (const element of document.querySelectorAll("[data-find]")) {
    element.hidden = !holds(element);
    count += !element.hidden;
  }
  for (const { row, bars } of shown) {
    for (const bar of bars) bar.classList.toggle("unmatched", row.hidden);
  }
  // What the search has unfolded, it folds again.
  for (const details of document.querySelectorAll("details")) {
    const shouldOpen = wanted !== "" && holds(details);
    if (shouldOpen ? !details.open : details.dataset.unfolded) {
      details.open = shouldOpen;
      details.dataset.unfolded = shouldOpen ? "yes" : "";
    }
  }
  document.getElementById("matches").value = wanted && `${count} ${count === 1 ? "match" : "matches"}`;
}

for (const section of document.querySelectorAll("section")) {
  document.getElementById("links").append(make("a", { href: `#${section.id}` }, section.dataset.name));
}
document.querySelector("nav").hidden = false;
search.oninput = filter;
if (timelines.length) addTimeline(document.getElementById("timeline"));
