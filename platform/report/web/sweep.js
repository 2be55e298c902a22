
const points = data.points.map(({ keys, fields, ...state }, index) =>
  ({ ...state, keys, values: { point: index, ...keys, ...fields } }));
const namesIn = member => [...new Set(points.flatMap(point => Object.keys(point[member])))];
const text = value => (typeof value === "object" ? JSON.stringify(value) : String(value));
const isNumeric = name => points.every(({ values }) => typeof (values[name] ?? 0) === "number");
const names = namesIn("values");
const constraints = new Set();

function menu(id, options, value) {
  const made = element("select", { id, onchange: refresh }, ...options.map(name => element("option", { value: name }, name)));
  made.value = value ?? options[0];
  return made;
}

function axisChoice(id, label, name) {
  const field = menu(id, names, names.includes(name) ? name : names[0]);
  const logarithmic = element("input", { type: "checkbox", id: `${id}-log`, onchange: refresh });
  slot("axes").append(controls(element("label", {}, `${label} `, field), element("label", {}, logarithmic, " logarithmic")));
  return {
    place: ({ values }) => (isText(field.value) && field.value in values ? text(values[field.value]) : values[field.value]),
    scale: () => {
      logarithmic.disabled = isText(field.value);
      if (!isText(field.value)) return logarithmic.checked ? logAxis(field.value) : axis(field.value, { grace: "5%" });
      const present = points.filter(({ values }) => field.value in values);
      const labels = [...new Set(present.map(({ values }) => text(values[field.value])))];
      return axis(field.value, { type: "category", offset: true, labels });
    },
  };
}

function addConstraint() {
  const field = menu("", names, data.objectives[0]);
  const relation = menu("", ["at most", "at least", "equals"]);
  const limit = element("input", { placeholder: "value", ariaLabel: "value", oninput: refresh });
  const holds = ({ values }) => {
    const [value, wanted] = [values[field.value], limit.value.trim()];
    if (wanted === "") return true;
    if (typeof value !== "number") return relation.value === "equals" && text(value) === wanted;
    const bound = Number(wanted.replace(/,(?=\d{3}\b)/g, ""));
    return relation.value === "at most" ? value <= bound : relation.value === "at least" ? value >= bound : value === bound;
  };
  const row = controls(field, relation, limit, button("Remove", () => {
    constraints.delete(holds);
    row.remove();
    refresh();
  }));
  constraints.add(holds);
  slot("constraints").append(row);
}

function refresh() {
  const kept = points.filter(point => [...constraints].every(holds => holds(point)));
  const marks = wanted => kept.filter(point => point.status === "ok" && wanted(point))
    .map(point => ({ x: across.place(point), y: up.place(point), point }))
    .filter(({ x, y }) => x !== undefined && y !== undefined);
  const shape = (pointStyle, pointRadius) => ({ pointStyle, pointRadius, pointHoverRadius: pointRadius + 1 });
  chart?.destroy();
  slot("points").replaceChildren();
  chart = addChart(slot("points"), {
    height: 420, clip: false,
    datasets: [
      { ...ring(), data: marks(point => point === chosen) },
      series("on the Pareto front", colours.red, marks(point => point.pareto), shape("rectRot", 7)),
      series("feasible", colours.blue, marks(point => point.feasible && !point.pareto), shape("circle", 5)),
      series("misses an expectation", colours.grey, marks(point => !point.feasible), shape("triangle", 5)),
    ],
    x: across.scale(), y: up.scale(),
    tip: ({ point }) => Object.entries(point.keys).map(([key, value]) => `${key}=${text(value)}`),
    pick: ({ point }) => choose(point),
  });
  table.show(kept);
}

function choose(point) {
  chosen = point;
  command.value = point.command;
  copied.textContent = "";
  chart.data.datasets[0].data = chart.data.datasets.slice(1).flatMap(dataset => dataset.data).filter(mark => mark.point === point);
  chart.update();
  table.choose(point);
}

// The clipboard's newer interface is missing from pages that a CI server gives out over plain HTTP.
function copyCommand() {
  command.select();
  copied.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C to copy it";
}

const textNames = new Set(names.filter(name => !isNumeric(name)));
const isText = name => textNames.has(name);
const variety = name => new Set(points.map(({ values }) => text(values[name]))).size;
const [first, second] = data.objectives;
const across = axisChoice("across", "Across", second ? first : largest(namesIn("keys"), variety));
const up = axisChoice("up", "Up", second ?? first);
slot("axes").append(controls(button("Add a constraint", addConstraint)));

const command = element("textarea", { readOnly: true, rows: 3, ariaLabel: "command line" });
const copied = element("span", { role: "status" });
slot("command").append(command, controls(button("Copy", copyCommand), copied));

const table = new Table(slot("table"), [
  ...[...namesIn("keys"), ...data.objectives].map(name => (isText(name)
    ? { name, value: ({ values }) => text(values[name] ?? "") }
    : { name, value: ({ values }) => values[name], format: number })),
  { name: "verdict", value: point => (point.pareto ? "Pareto" : point.feasible ? "feasible" : point.status === "ok" ? "misses" : point.status) },
  { name: "reason", value: point => point.reason },
], { pick: choose });

let chart = null;
let chosen = null;
refresh();
choose(points[data.best ?? 0]);
