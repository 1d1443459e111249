// The four plots of one variable.

const PANEL_HEIGHT = 132;
const NO_AXIS = { ticks: [] };

const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
const caption = (...parts) => parts.filter(Boolean).join(", ");

function traceFigure({ log, stride, chains }) {
  const some = chains.length < data.chains && `${chains.length} chains`;
  const title = caption(
    "Trace",
    stride > 1 && `one draw in ${grouped(stride)}`,
    some,
    log && "log scale",
  );
  return figure(title, (width) => {
    const across = { range: [0, data.draws], whole: true };
    const upright = { range: padded(extent(chains.flat())), log, margin: width > 250 ? 40 : 0 };
    const frame = plot(width, PANEL_HEIGHT, title, across, upright);
    for (const [chain, values] of [...chains.entries()].reverse()) {
      const times = values.map((_, i) => 1 + i * stride);
      if (values.length > 1) frame.line(times, values, `trace ${chainClass(chain)}`);
      else frame.dots(times, values, chainClass(chain), 4);
    }
    frame.add(
      data.divergedAt.map((t) => `M${frame.x(t + 1)} ${frame.bottom}v-6`).join(""),
      "trouble",
    );
    return frame.root;
  });
}

// The range that holds all but a little of the exact mass, which shows any mode that was missed.
function exactRange(curve) {
  let mass = 0;
  const inside = curve.filter(([x, density], i) => {
    if (i > 0) mass += ((x - curve[i - 1][0]) * (density + curve[i - 1][1])) / 2;
    return mass > 0.025 && mass < 0.975;
  });
  return inside.map(([x]) => x);
}

function densityFigure({ log, range, outside, shares }, exact, height = PANEL_HEIGHT) {
  const title = caption(
    log ? "Density of the log" : "Density",
    outside > 0 && `${percent(outside)} out of view`,
  );
  const heights = shares.map((share) => (share * shares.length) / (range[1] - range[0]));
  const curve = (exact ?? []).map(([x, density]) =>
    log ? [Math.log(x), x * density] : [x, density],
  );
  const shown = padded(extent([...range, ...exactRange(curve)]), 0.02);
  const tallest = Math.max(...heights);
  const peak = extent(curve.filter(([x]) => x >= shown[0] && x <= shown[1]).map(([, y]) => y))[1];
  const top = 1.04 * Math.max(tallest, exact ? Math.min(peak, 2 * tallest) : 0);
  return figure(title, (width) => {
    const upright = { range: [0, top], ...(height === PANEL_HEIGHT && NO_AXIS) };
    const frame = plot(width, height, title, { range: shown, log }, upright);
    frame.bars(range, heights, "bars");
    frame.line(
      curve.map(([x]) => x),
      curve.map(([, y]) => y),
      "exact",
    );
    return frame.root;
  });
}

// Up to eight chains get a row each. More are laid over one another. Each should follow the mean
// of them all, which is level unless there are ties.
function rankFigure(chains) {
  const title = "Ranks by chain";
  const top = 1.1 * Math.max(1.5, ...chains.flat());
  const rows = chains.length <= 8 ? chains.length : 1;
  const ticks = [0, 0.5, 1].map((at) => ({ at, label: percent(at) }));
  const meanAt = (_, bin) => chains.reduce((sum, shares) => sum + shares[bin], 0) / chains.length;
  const even = chains.length === data.chains ? chains[0].map(meanAt) : [1];
  return figure(title, (width) => {
    const frame = plot(
      width,
      PANEL_HEIGHT,
      title,
      { range: [0, 1], ticks },
      { range: [0, rows * top], ...NO_AXIS },
    );
    chains.forEach((shares, chain) => {
      const middles = shares.map((_, i) => (i + 0.5) / shares.length);
      if (chains.length > rows) frame.line(middles, shares, `trace ${chainClass(chain)}`);
      else frame.bars([0, 1], shares, `filled ${chainClass(chain)}`, (rows - 1 - chain) * top);
    });
    for (let row = 0; row < rows; row++) frame.add(frame.skyline([0, 1], even, row * top), "guide");
    return frame.root;
  });
}

function lagFigure({ step, values }) {
  const title = values.length ? "Autocorrelation by lag" : "No autocorrelation: no chain moves";
  const ticks = [-1, -0.5, 0, 0.5, 1].map((at) => ({ at, label: minus(String(at)) }));
  const low = Math.min(-0.1, ...values) - 0.03;
  return figure(title, (width) => {
    const across = { range: [-0.7 * step, (Math.max(values.length, 2) - 0.3) * step], whole: true };
    const upright = { range: [low, 1], ticks: ticks.filter(({ at }) => at >= low) };
    const frame = plot(width, PANEL_HEIGHT, title, across, upright);
    const stems = values.map((value, k) => `M${frame.x(k * step)} ${frame.y(0)}V${frame.y(value)}`);
    frame.add(stems.join(""), "plain", Math.min(5, (0.6 * frame.width) / values.length));
    frame.level(0, "axis");
    return frame.root;
  });
}

function cellOf(variable, cell) {
  const shown = variable.cells[cell] === "-" ? "\u2013" : minus(variable.cells[cell]);
  return (variable.marked >> cell) & 1 ? html("mark", {}, shown) : shown;
}

const exactFor = (variable) => (variable.name === "lp__" ? undefined : data.exact);

function plotsOf(variable) {
  if (!variable.sketch) {
    const reason = variable.caveat || "left out to keep this file small";
    return html("p", { class: "caption" }, `No plots: ${reason}.`);
  }
  const { trace, bins, ranks, lags } = unpackSketch(variable.sketch);
  const figures = [
    traceFigure(trace),
    densityFigure(bins, exactFor(variable)),
    rankFigure(ranks),
    lagFigure(lags),
  ];
  return html("div", { class: "panels" }, ...figures);
}

function variableCard(variable) {
  const cell = (key) => cellOf(variable, CELL[key]);
  const heading = html("header", {}, html("h3", {}, variable.name));
  if (!Number.isNaN(figureOf(variable, "mean"))) {
    heading.append(
      html("p", {}, "mean ", cell("mean"), ", 90% from ", cell("q5"), " to ", cell("q95")),
    );
  }
  if (!Number.isNaN(figureOf(variable, "rhat"))) {
    heading.append(
      html(
        "p",
        {},
        "R-hat ",
        cell("rhat"),
        ", bulk ESS ",
        cell("bulk"),
        ", tail ESS ",
        cell("tail"),
      ),
    );
  }
  return html(
    "article",
    { class: "card", id: `column-${variable.column}` },
    heading,
    plotsOf(variable),
  );
}
