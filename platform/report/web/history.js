
data.trends.forEach((runs, index) => {
  const points = runs.map(([commit, passed, y], x) => ({ x, y, commit, passed })).filter(point => point.y !== null);
  addChart(slot(`trend-${index}`), {
    clip: false,
    datasets: [
      series("failed", colours.red, points.filter(point => !point.passed), { pointStyle: "rectRot", pointRadius: 7 }),
      line(data.field, colours.blue, points, { pointRadius: 3 }),
    ],
    x: axis("commit", { ticks: { precision: 0, callback: x => runs[x]?.[0].slice(0, 10) } }), y: axis(data.field),
    tip: ({ commit, y }) => `${commit}: ${number(y)}`,
  });
});
