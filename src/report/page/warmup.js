// The start of the run, against the log of the iteration.

const WARMUP_HEIGHT = 200;
const LEAST_TRIALS = 8; // Acceptance is pooled over chains, and soon over this many iterations.

const placeOf = (iteration) => Math.log(Math.max(iteration, 0.6));

function warmupFigure(warmup, title, upright, draw) {
  const times = warmup.iterations[0].map(placeOf);
  const across = { range: padded(extent(times), 0.01), log: true };
  return figure(title, (width) => {
    const frame = plot(width, WARMUP_HEIGHT, title, across, upright);
    if (warmup.length !== null) {
      const x = frame.x(placeOf(warmup.length));
      frame.marks.prepend(
        stroke(`M${x} ${frame.top}H${frame.right}V${frame.bottom}H${x}Z`, "shade"),
      );
    }
    draw(frame, times);
    return frame.root;
  });
}

const drawChains = (frame, times, chains) =>
  chains.forEach((values, chain) => frame.line(times, values, `line ${chainClass(chain)}`));

// A start may lie so far from the rest that it would flatten them. So the scale is asinh: even
// where the chains settle, and logarithmic beyond. Its ticks are at round values.
function squeezedAxis(chains) {
  const [low, high] = extent(
    chains.flatMap((values) => values.slice(Math.floor(0.7 * values.length))),
  );
  const [middle, unit] = [(low + high) / 2, high - low || 1];
  const squeeze = (value) => (value === null ? null : Math.asinh((value - middle) / unit));
  const range = padded(extent(chains.flat().map(squeeze)));
  const gap = (range[1] - range[0]) / 5;
  const ticks = sequence(5, (i) => {
    const at = range[0] + (i + 0.5) * gap;
    const power = Math.floor(Math.log10(0.6 * unit * Math.cosh(at) * Math.min(gap, 1)));
    const value = Math.round((middle + unit * Math.sinh(at)) / 10 ** power) * 10 ** power;
    return { at: squeeze(value), label: spell(value, power, Math.abs(value)) };
  });
  return { range, ticks, squeeze, isBent: range[1] - range[0] > 2 };
}

function logDensityFigure(warmup) {
  const { logDensity, thermalisation } = warmup;
  const upright = squeezedAxis(logDensity);
  return warmupFigure(
    warmup,
    caption("Log density", upright.isBent && "far values squeezed"),
    upright,
    (frame, times) => {
      drawChains(
        frame,
        times,
        logDensity.map((values) => values.map(upright.squeeze)),
      );
      if (thermalisation === null) return;
      const x = frame.x(placeOf(thermalisation));
      const side = x > frame.left + frame.width / 2 ? -1 : 1;
      frame.post(placeOf(thermalisation), "guide");
      const label = `thermalised at ${grouped(thermalisation)}`;
      frame.root.append(
        words(label, x + 5 * side, frame.bottom - 7, side > 0 ? "start" : "end", { class: "name" }),
      );
    },
  );
}

function stepFigure(warmup) {
  const logs = warmup.step.map((steps) => steps.map((step) => (step > 0 ? Math.log(step) : null)));
  if (!logs.flat().some(Number.isFinite)) return "";
  const [low, high] = extent(logs.flat());
  const upright = { range: padded([low - 0.05, high + 0.05]), log: true };
  return warmupFigure(warmup, "Step size, log scale", upright, (frame, times) =>
    drawChains(frame, times, logs),
  );
}

function pooledAcceptance({ iterations: [iterations], acceptance }) {
  const [times, rates] = [[], []];
  let [from, accepted, trials] = [0, 0, 0];
  iterations.forEach((iteration, i) => {
    for (const chain of acceptance) {
      if (i === 0 || chain[i] === null) continue;
      accepted += chain[i] * (iteration - iterations[i - 1]);
      trials += iteration - iterations[i - 1];
    }
    if (trials && iteration - from >= Math.min(Math.max(from / 2, 1), LEAST_TRIALS + from / 8)) {
      times.push(placeOf(iteration));
      rates.push(accepted / trials);
      [from, accepted, trials] = [iteration, 0, 0];
    }
  });
  return [times, rates];
}

function describeWarmup({ length, thermalisation }) {
  if (length === null) return "This is the run up to its last checkpoint.";
  const took = length ? `Warm-up took ${counted(length, "iteration")}` : "There was no warm-up";
  const arrival =
    thermalisation === null
      ? "The chains were not seen to thermalise."
      : "By the dashed line, every chain had reached the range of the later draws.";
  return `${took}; the shaded part is the start of sampling. ${arrival}`;
}

function showWarmup(section, warmup) {
  const note = section.querySelector(".caption");
  if (!warmup) return note.append("The run holds no record of its warm-up.");
  note.append(`${describeWarmup(warmup)} Iterations are on a log scale.`);
  const acceptance = warmupFigure(
    warmup,
    "Acceptance, over all chains",
    { range: [-0.02, 1.02] },
    (frame) => frame.line(...pooledAcceptance(warmup), "line plain"),
  );
  section
    .querySelector(".body")
    .append(
      html("div", { class: "panels" }, logDensityFigure(warmup), stepFigure(warmup), acceptance),
    );
}
