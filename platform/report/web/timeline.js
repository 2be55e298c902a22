
// The first four share out a layer's time, in the order of TimeKind in page_data.cpp.
const kinds = [
  { name: "computing", colour: colours.blue },
  { name: "waiting for memory", colour: colours.orange },
  { name: "waiting for SDP or PDP", colour: colours.green },
  { name: "loading weights or starting", colour: colours.sky },
  { name: "host operator", colour: colours.purple },
  { name: "transfer", colour: colours.red },
  { name: "firmware", colour: colours.grey },
];
const layerKinds = kinds.slice(0, 4);
const [hostKind, transferKind, firmwareKind] = kinds.slice(4);

// Turns the rows of inference_data() into objects. An operation is a hardware layer, a host operator or a transfer.
function readRun(run) {
  const operations = run.operations.map(
    ([name, nodeList, engines, start, end, slack, core, work, stalls, macs = 0, bytes = [0, 0, 0, 0], tile]) => {
      const operation = { name, nodeList, engines, start, end, slack, core, work, stalls, macs, bytes, tile };
      operation.nodes = run.nodes[nodeList];
      operation.cycles = end - start;
      if (stalls) {
        operation.times = [work, 0, 0, 0];
        stalls.forEach((cycles, i) => (operation.times[run.stalls[i][1]] += cycles));
        operation.kind = kinds[operation.times.indexOf(Math.max(...operation.times))];
      } else {
        operation.kind = engines === "host" ? hostKind : transferKind;
      }
      return operation;
    });
  return { ...run, operations };
}

// Returns each track's bars, in the order of time.
function tracksOf(run) {
  const tracks = new Map();
  const add = (track, bar) => (tracks.get(track) ?? tracks.set(track, []).get(track)).push(bar);
  for (const operation of run.operations.slice().sort((a, b) => (a.core ?? 1e9) - (b.core ?? 1e9) || a.start - b.start)) {
    const { name, start, end, kind, stalls, core, engines } = operation;
    for (const engine of engines.split("+")) {
      add(stalls ? `core${core} ${engine}` : engine, { name, start, end, kind, operation });
    }
  }
  for (const [device, start, end, read, written] of run.transfers) {
    add(`device ${device}`, { name: `${size(read)} read, ${size(written)} written`, start, end, kind: transferKind });
  }
  for (const [start, end, index] of run.criticalPath) {
    const operation = run.operations[index];
    add("critical path", { name: operation?.name ?? "firmware", start, end, kind: operation?.kind ?? firmwareKind, operation });
  }
  for (const bars of tracks.values()) bars.sort((a, b) => a.start - b.start);
  return tracks;
}

class Timeline {
  static narrowest = 8;

  // `pick` hears of a click on an operation, and `moved` of each range of cycles that the reader chooses.
  constructor(parent, run, { cycles = run.cycles, pick = null, moved = () => {} }) {
    Object.assign(this, { cycles: Math.max(cycles, Timeline.narrowest), pick, moved, tracks: tracksOf(run), chosen: null });
    const used = new Set([...this.tracks.values()].flatMap(bars => bars.map(bar => bar.kind)));
    this.kinds = kinds.filter(kind => used.has(kind));
    const shape = { grouped: false, minBarLength: 1, borderSkipped: false, categoryPercentage: 0.8, barPercentage: 1 };
    const parted = { borderColor: "#fff", borderWidth: ({ raw }) => (raw?.wide ? { right: 1 } : 0) };
    parent.append(controls(button("Zoom in", () => this.zoom(0.5)), button("Zoom out", () => this.zoom(2)),
      button("Show all", () => this.move(0, this.cycles))));
    this.chart = addChart(parent, {
      type: "bar", indexAxis: "y", height: 110 + 28 * this.tracks.size, labels: [...this.tracks.keys()],
      datasets: [
        ...this.kinds.map(kind => series(kind.name, kind.colour, [], { ...shape, ...parted })),
        series("chosen", "transparent", [], { ...shape, minBarLength: 4, borderColor: ink, borderWidth: 2, order: -1 }),
      ],
      x: axis("cycles", { ticks: { includeBounds: false, maxRotation: 0, precision: 0 } }),
      y: { grid: { display: false }, ticks: { autoSkip: false }, afterFit: scale => (scale.width = 110) },
      tip: ({ bar, count }) =>
        `${abridged(bar.name)}: ${number(bar.end - bar.start)} cycles${count > 1 ? `, and ${count - 1} more` : ""}`,
    });
    this.chart.options.plugins.legend.labels.filter = entry => Boolean(pick) || entry.text !== "chosen";
    this.listen(this.chart.canvas);
    this.show(0, this.cycles);
  }

  listen(canvas) {
    let drag = null;
    canvas.style.touchAction = "pan-y";
    canvas.addEventListener("wheel", event => {
      if (!this.chart.isPointInArea({ x: event.offsetX, y: event.offsetY })) return;
      event.preventDefault();
      this.zoom(1.3 ** Math.sign(event.deltaY), this.chart.scales.x.getValueForPixel(event.offsetX));
    }, { passive: false });
    canvas.onpointerdown = event => {
      if (!this.chart.isPointInArea({ x: event.offsetX, y: event.offsetY })) return;
      drag = { x: event.clientX, low: this.low, moved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
      if (!drag || !(drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) return;
      this.move(drag.low + (drag.x - event.clientX) * this.cyclesPerPixel(), this.span);
    };
    canvas.onpointerup = event => {
      if (drag && !drag.moved) this.click(event.offsetX, event.offsetY);
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
  }

  click(x, y) {
    const bars = [...this.tracks.values()][this.chart.scales.y.getValueForPixel(y)] ?? [];
    const cycle = this.chart.scales.x.getValueForPixel(x);
    const distance = bar => Math.max(bar.start - cycle, cycle - bar.end);
    const nearest = largest(bars.filter(bar => bar.operation), bar => -distance(bar));
    if (nearest && distance(nearest) < 4 * this.cyclesPerPixel()) this.pick?.(nearest.operation);
  }

  cyclesPerPixel() {
    return this.span / Math.max(this.chart.chartArea?.width ?? 0, 100);
  }

  zoom(factor, about = this.low + this.span / 2) {
    const span = Math.max(this.span * factor, Timeline.narrowest);
    this.move(about - ((about - this.low) * span) / this.span, span);
  }

  move(low, span) {
    this.show(low, span);
    this.moved(this.low, this.span);
  }

  // Outlines an operation, and brings it into view if it cannot be seen.
  choose(operation, reveal = true) {
    this.chosen = operation;
    const hidden = operation.end < this.low || operation.start > this.low + this.span;
    if (!reveal || (!hidden && operation.cycles >= 2 * this.cyclesPerPixel())) return this.show(this.low, this.span);
    const span = Math.min(this.span, Math.max(operation.cycles, Timeline.narrowest) * 20);
    return this.move((operation.start + operation.end - span) / 2, span);
  }

  show(low, span) {
    this.span = Math.min(span, this.cycles);
    this.low = Math.max(0, Math.min(low, this.cycles - this.span));
    const datasets = this.chart.data.datasets;
    const points = datasets.map(() => []);
    for (const [track, bars] of this.tracks) {
      const visible = bars.filter(bar => bar.end >= this.low && bar.start <= this.low + this.span);
      for (const point of this.merged(visible, track)) points[this.kinds.indexOf(point.bar.kind)].push(point);
      for (const bar of visible) {
        if (bar.operation === this.chosen) points.at(-1).push({ x: [bar.start, bar.end], y: track, bar });
      }
    }
    datasets.forEach((dataset, i) => (dataset.data = points[i]));
    Object.assign(this.chart.options.scales.x, { min: this.low, max: this.low + this.span });
    this.chart.update();
  }

  // Bars that share a few pixels become one, named after the longest, so the work does not grow with the network.
  merged(bars, track) {
    const grain = 4 * this.cyclesPerPixel();
    const points = [];
    for (const bar of bars) {
      const last = points.at(-1);
      if (last && bar.end - last.x[0] < grain) {
        last.x[1] = Math.max(last.x[1], bar.end);
        last.count += 1;
        if (bar.end - bar.start > last.bar.end - last.bar.start) last.bar = bar;
      } else {
        points.push({ x: [bar.start, bar.end], y: track, bar, count: 1, wide: bar.end - bar.start > grain });
      }
    }
    return points;
  }
}
