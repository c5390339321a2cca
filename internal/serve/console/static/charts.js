// Charts come drawn. This gives their values under the pointer, and opens a dragged stretch as the window.
const leastDrag = 6;
const [tip, selection] = ["tip", "selection"].map((className) => Object.assign(document.createElement("div"), { className }));
let drag;

const chartAt = ({ target }) => target.closest?.("svg[data-from]");

// placeIn is how far across a chart the pointer is, from 0 to 1.
function placeIn(chart, { clientX }) {
  const { left, width } = chart.getBoundingClientRect();
  return Math.min(Math.max((clientX - left) / width, 0), 1);
}

function showValues(chart, place) {
  const under = [...chart.querySelectorAll("[data-value]")].filter(({ x, width }) => Math.abs(x.baseVal.value + width.baseVal.value / 2 - 100 * place) <= width.baseVal.value / 2);
  const oneOfEachLine = [...new Map(under.map((point) => [point.parentNode, point.dataset])).values()];
  tip.textContent = oneOfEachLine.length ? `${oneOfEachLine[0].at}: ${oneOfEachLine.map(({ value }) => value).join(", ")}` : "No sample";
  tip.style.setProperty("--place", place);
  chart.after(tip);
}

document.addEventListener("pointerdown", (event) => {
  const chart = chartAt(event);
  if (chart && event.button === 0) drag = { chart, start: placeIn(chart, event), x: event.clientX };
});

document.addEventListener("pointermove", (event) => {
  const chart = drag?.chart ?? chartAt(event);
  if (!chart) return tip.remove();
  const place = placeIn(chart, event);
  showValues(chart, place);
  if (!drag) return;
  selection.style.setProperty("--place", Math.min(drag.start, place));
  selection.style.setProperty("--width", Math.abs(drag.start - place));
  chart.after(selection);
});

function zoom({ dataset }, places) {
  const address = new URL(dataset.zoom || location.href, location.href);
  const minutes = places.map((place) => Math.round((Number(dataset.from) + place * (dataset.to - dataset.from)) / 60000)).sort((a, b) => a - b);
  const [from, to] = [minutes[0], Math.max(minutes[1], minutes[0] + 15)].map((minute) => new Date(minute * 60000).toISOString().replace(".000", ""));
  for (const name of ["lookback", "offset"]) address.searchParams.delete(name);
  address.searchParams.set("from", from);
  address.searchParams.set("to", to);
  address.hash = "charts";
  location.assign(address);
}

for (const name of ["pointerup", "pointercancel"]) {
  document.addEventListener(name, (event) => {
    if (drag && name === "pointerup" && Math.abs(event.clientX - drag.x) > leastDrag) zoom(drag.chart, [drag.start, placeIn(drag.chart, event)]);
    drag = undefined;
    selection.remove();
  });
}
