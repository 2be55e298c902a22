
// Both timelines have one scale, and move together.
function pairedTimelines(runs) {
  const cycles = Math.max(...runs.map(run => run.cycles));
  const timelines = runs.map((run, side) => new Timeline(slot(["before", "after"][side]), run, {
    cycles, moved: (low, span) => timelines[1 - side].show(low, span),
  }));
}

function movedLayers(moved) {
  const signed = value => `${value > 0 ? "+" : ""}${number(value)}`;
  const most = moved.filter(move => move.before >= 0 && move.after >= 0).slice(0, 15);
  addChart(slot("moved"), {
    type: "bar", indexAxis: "y", height: 100 + 28 * most.length, labels: most.map(move => abridged(move.layer, 36)),
    datasets: ["before", "after"].map((side, i) => series(side, palette[i], most.map(move => move[side]))),
    x: axis("cycles"), y: { ticks: { autoSkip: false } },
  });
  new Table(slot("moved"), [
    { name: "layer", value: move => move.layer },
    { name: "before", value: move => move.before, format: number },
    { name: "after", value: move => move.after, format: number },
    { name: "change", value: move => move.after - move.before, format: signed },
    { name: "mostly", value: move => move.cause && `${move.cause} ${signed(move.cause_change)}` },
    { name: "earlier name", value: move => move.earlier_name },
  ]).show(moved);
}

if (slot("before")) pairedTimelines(data.runs.map(readRun));
if (slot("moved")) movedLayers(data.moved);
