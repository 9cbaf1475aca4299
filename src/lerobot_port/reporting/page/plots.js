// One plot of an action, a state, or both. A missing value is null.

const short = (value) => (value === null ? "–" : String(Number(value.toPrecision(3))));

// A missing value breaks the line. "h0" shows a point that has no neighbour.
function line(values, height) {
  const move = (step) => (step && values[step - 1] !== null ? "L" : "M");
  return values.map((value, step) => (value === null ? "" : `${move(step)}${step} ${height(value)}h0`)).join("");
}

// `spans` are the [start, stop] of steps to shade. Dragging calls `seek` with a step.
// Returns the figure, and a function that shows the values of a step.
function drawPlot({ title, unit, series }, last, spans, seek) {
  const known = Object.values(series).flat().filter((value) => value !== null);
  const [low, high] = [Math.min, Math.max].map((pick) => known.reduce((a, b) => pick(a, b), known[0] ?? 0));
  const height = (value) => (high > low ? (84 - (66 * (value - low)) / (high - low)).toFixed(1) : 50);

  const kinds = Object.keys(series);
  const shades = spans.map(([start, stop]) => element("rect", { x: start, width: stop - start, height: 100 }));
  const paths = kinds.map((kind) => element("path", { class: kind, d: line(series[kind], height) })).reverse();
  const readouts = kinds.map((kind) => element("span", { class: kind }));
  const area = element(
    "div",
    { class: "area", "data-high": short(high), "data-low": short(low) },
    element("svg", { viewBox: `0 0 ${last || 1} 100`, preserveAspectRatio: "none", "aria-hidden": true }, ...shades, ...paths),
    element("p", {}, ...readouts),
  );
  area.onpointerdown = area.onpointermove = (event) => {
    if (!event.buttons) return;
    area.setPointerCapture(event.pointerId);
    const box = area.getBoundingClientRect();
    seek(Math.round(((event.clientX - box.left) / box.width) * last));
  };
  return {
    figure: element("figure", {}, element("figcaption", {}, title, " ", element("small", {}, unit)), area),
    show: (step) => readouts.forEach((readout, place) => (readout.textContent = short(series[kinds[place]][step]))),
  };
}
