"use strict";
// Every page starts with this. Users' names only ever become text nodes or text on a canvas, never markup.

const data = JSON.parse(document.getElementById("data").textContent);

// These are Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
const colours = {
  blue: "#0072b2", orange: "#e69f00", green: "#009e73", sky: "#56b4e9",
  purple: "#cc79a7", red: "#d55e00", yellow: "#f0e442", grey: "#999999",
};
const palette = Object.values(colours);
const ink = getComputedStyle(document.body).color;

Chart.defaults.color = ink;
Chart.defaults.borderColor = "#8884";
Chart.defaults.locale = "en-US";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.align = "start";
Chart.defaults.plugins.legend.labels.boxWidth = 12;

const slot = id => document.getElementById(id);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((best, item) => (value(item) > value(best) ? item : best), items[0]);

const wholeFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const fractionFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 5 });
const number = value => (Math.abs(value) >= 1e4 ? wholeFormat : fractionFormat).format(value);
const percent = share => `${(100 * share).toFixed(1)}%`;

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

function abridged(name, most = 44) {
  return name.length <= most ? name : `${name.slice(0, most / 4)}…${name.slice(-(most * 3) / 4)}`;
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);
const controls = (...children) => element("div", { className: "controls" }, ...children);
const axis = (text, more = {}) => ({ type: "linear", title: { display: true, text }, ...more });

function logAxis(text, more = {}) {
  const isRound = value => /^[125]e/.test(value.toExponential());
  return axis(text, { type: "logarithmic", ticks: { callback: v => (isRound(v) ? number(v) : null) }, ...more });
}

// A dataset has one colour, so its entry in the legend cannot disagree with its marks.
function series(label, colour, points, more = {}) {
  return { label, data: points, backgroundColor: colour, borderColor: colour, ...more };
}

const line = (label, colour, points, more = {}) =>
  series(label, colour, points, { showLine: true, pointRadius: 0, pointHitRadius: 4, borderWidth: 1.6, ...more });

// This is the ring around the point that the reader has chosen.
const ring = () =>
  series("chosen", "transparent", [], { borderColor: ink, borderWidth: 2, pointRadius: 9, pointHoverRadius: 9, order: -1 });

// `tip` gives the text for a point, and `pick` hears of a click on one.
function addChart(parent, { type = "scatter", height = 260, labels, datasets, x, y, tip, pick, ...more }) {
  const canvas = element("canvas", { role: "img", ariaLabel: parent.closest("section").firstChild.textContent });
  const box = element("div", { className: "chart" }, canvas);
  box.style.height = `${height}px`;
  parent.append(box);
  const tooltip = { filter: item => item.dataset.label !== "chosen" };
  if (tip) tooltip.callbacks = { title: () => "", label: item => tip(item.raw, item) };
  const options = { scales: { x, y }, plugins: { tooltip }, ...more };
  if (pick) {
    options.onClick = (event, _, chart) => {
      const [hit] = chart.getElementsAtEventForMode(event.native, "nearest", { intersect: true }, false);
      // The chart must finish with this event before its data change.
      if (hit) queueMicrotask(() => pick(chart.data.datasets[hit.datasetIndex].data[hit.index]));
    };
  }
  return new Chart(canvas, { type, data: { labels, datasets }, options });
}
