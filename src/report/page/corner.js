// Each pair of a few variables, with the draws that followed a divergence on top.

const CORNER_GAP = 10;
const CORNER_LAYERS = 12; // Dots in one path do not darken one another, so there are several.

function countInBins(values, [low, high], bins) {
  const counts = sequence(bins, () => 0);
  for (const value of values) {
    const bin = Math.floor(((value - low) / (high - low)) * bins);
    if (bin >= 0 && bin < bins) counts[bin]++;
  }
  return counts;
}

// A few far outliers would squeeze the rest into a dot. No divergence is left out.
function rangeOf(values, diverged) {
  const sorted = Float64Array.from(values).sort();
  const cut = Math.floor(sorted.length / 250);
  const [whole, most] = [sorted, sorted.subarray(cut, sorted.length - cut)].map((part) =>
    extent([...part, ...diverged]),
  );
  const trimmed = most[1] > most[0] && most[1] - most[0] < 0.5 * (whole[1] - whole[0]);
  return { range: padded(trimmed ? most : whole), trimmed };
}

function drawPair(frame, across, upright) {
  const size = frame.width > 120 ? 2.6 : 1.8;
  for (let layer = 0; layer < CORNER_LAYERS; layer++) {
    const part = (values) => values.filter((_, i) => i % CORNER_LAYERS === layer);
    frame.dots(part(across.values), part(upright.values), "plain faded", size);
  }
  const bold = size + (across.diverged.length < 100 ? 2.4 : 0.8);
  frame.dots(across.diverged, upright.diverged, "halo", bold + 1.6);
  frame.dots(across.diverged, upright.diverged, "trouble", bold);
}

function drawCell(root, box, across, upright) {
  const counts = across === upright && countInBins(across.values, across.range, 30);
  const frame = new Frame(
    root,
    box,
    across,
    counts ? { range: [0, 1.05 * Math.max(1, ...counts)] } : upright,
  );
  if (counts) frame.bars(across.range, counts, "bars");
  else drawPair(frame, across, upright);
  root.append(stroke(`M${box.left} ${box.top}h${box.width}v${box.height}H${box.left}Z`, "grid"));
  return frame;
}

// The axes come in order of interest, and a narrow page shows fewer of them.
function paintCorner(all, width) {
  const axes = all
    .slice(0, Math.max(2, Math.floor(width / 105)))
    .sort((a, b) => a.column - b.column);
  const sideFor = (margin) =>
    Math.min(axes.length > 2 ? 200 : 280, Math.floor((width - margin) / axes.length) - CORNER_GAP);
  const margin =
    24 + Math.max(...axes.slice(1).map((axis) => labelWidth(chooseTicks(axis, sideFor(60), true))));
  const side = sideFor(margin);
  const pitch = side + CORNER_GAP;
  const root = picture(margin + axes.length * pitch, axes.length * pitch + 30, "Corner plot");
  const name = (axis, x, y, more) =>
    words(shortened(axis.name, side), x, y, "middle", { class: "name", ...more });
  axes.forEach((upright, row) => {
    axes.slice(0, row + 1).forEach((across, column) => {
      const box = { left: margin + column * pitch, top: row * pitch, width: side, height: side };
      const frame = drawCell(root, box, across, upright);
      if (row === axes.length - 1) {
        frame.ticksBelow(chooseTicks(across, side, false));
        root.append(name(across, box.left + side / 2, frame.bottom + 33));
      }
      if (column === 0) {
        if (row > 0) frame.ticksBeside(chooseTicks(upright, sideFor(60), true));
        root.append(name(upright, -box.top - side / 2, 11, { transform: "rotate(-90)" }));
      }
    });
  });
  return root;
}

function showCorner(section, corner) {
  const axes = corner.map(([name, column, log, ...packed]) => {
    const [values, diverged] = packed.map((series) => unpack(series, 2));
    return { name, column, log, values, diverged, ...rangeOf(values, diverged) };
  });
  const [shown, marked] = [axes[0].values.length, axes[0].diverged.length];
  const logs = axes.filter((axis) => axis.log).map((axis) => axis.name);
  section
    .querySelector(".caption")
    .append(
      [
        `${counted(shown, "draw")}${axes.length < variables.length - 1 ? " of a few variables: the worst, taken from different arrays where possible" : ""}.`,
        marked &&
          `In red: ${marked < data.diverged ? `${grouped(marked)} of ` : ""}the ${counted(data.diverged, "draw")} kept after a divergence.`,
        logs.length && `On a log scale: ${logs.join(", ")}.`,
        axes.some((axis) => axis.trimmed) && "A few far outliers are out of view.",
      ]
        .filter(Boolean)
        .join(" "),
    );
  section.querySelector(".body").append(figure("", (width) => paintCorner(axes, width)));
}
