// The elements of an array side by side, and the diagnostics of all variables at once.

const MOST_IN_FOREST = 30;
const MOST_NAMED_IN_FOREST = 100;

const spanOf = (elements) =>
  padded(extent(elements.flatMap((v) => [figureOf(v, "q5"), figureOf(v, "q95")])));

// Calls `draw` for the sound elements and then for the marked ones, with their places.
function byHealth(elements, draw) {
  const places = elements.map((_, i) => i);
  draw(
    places.filter((i) => !elements[i].marked),
    "plain",
  );
  draw(
    places.filter((i) => elements[i].marked),
    "trouble",
  );
}

function paintForest({ name, elements }, width) {
  const ticks = elements.map((v, i) => ({ at: -i, label: shortened(v.name, 0.4 * width) }));
  const across = { range: spanOf(elements) };
  const upright = { range: [0.4 - elements.length, 0.6], ticks, bare: true };
  const frame = plot(width, 30 + 16 * elements.length, `Intervals of ${name}`, across, upright);
  for (const { at } of chooseTicks(across, frame.width, false))
    frame.post(at, at ? "grid" : "guide");
  byHealth(elements, (places, kind) => {
    const at = (i, cell) => figureOf(elements[i], cell);
    frame.add(
      places
        .map((i) => `M${frame.x(at(i, "q5"))} ${frame.y(-i)}H${frame.x(at(i, "q95"))}`)
        .join(""),
      kind,
      1.6,
    );
    frame.dots(
      places.map((i) => at(i, "q50")),
      places.map((i) => -i),
      kind,
      7,
    );
  });
  return frame.root;
}

// Pointing at an element names it.
function paintCaterpillar(name, elements, width) {
  const across = { range: [0, elements.length + 1], whole: true };
  const frame = plot(width, 220, `Intervals of ${name}`, across, {
    range: spanOf(elements),
    margin: 40,
  });
  const pitch = frame.width / elements.length;
  frame.level(0, "guide");
  byHealth(elements, (places, kind) => {
    const at = (i, cell) => figureOf(elements[i], cell);
    const stems = places.map(
      (i) => `M${frame.x(i + 1)} ${frame.y(at(i, "q5"))}V${frame.y(at(i, "q95"))}`,
    );
    frame.add(stems.join(""), `${kind} stems`, Math.min(Math.max(0.7 * pitch, 1), 3));
    frame.dots(
      places.map((i) => i + 1),
      places.map((i) => at(i, "q50")),
      kind,
      Math.min(Math.max(pitch, 2), 5),
    );
  });
  const note = words("", frame.right, 14, "end", { class: "name" });
  frame.root.append(note);
  frame.root.onpointerleave = () => note.replaceChildren();
  frame.root.onpointermove = ({ clientX }) => {
    const x = clientX - frame.root.getBoundingClientRect().left - frame.left;
    const v = elements[Math.round((x / frame.width) * across.range[1]) - 1];
    note.replaceChildren(
      v
        ? `${v.name}: ${minus(`${v.cells[CELL.q50]} (${v.cells[CELL.q5]} to ${v.cells[CELL.q95]})`)}`
        : "",
    );
  };
  return frame.root;
}

function arrayCard(array) {
  const { name, elements } = array;
  const heading = html(
    "header",
    {},
    html("h3", {}, name),
    html("p", {}, counted(elements.length, "element")),
  );
  const named = elements[0].name.includes(" ");
  if (elements.length <= (named ? MOST_NAMED_IN_FOREST : MOST_IN_FOREST)) {
    return html(
      "article",
      { class: "card" },
      heading,
      figure("", (width) => paintForest(array, width)),
    );
  }
  const sorted = [...elements].sort((a, b) => figureOf(a, "q50") - figureOf(b, "q50"));
  return html(
    "article",
    { class: "card wide" },
    heading,
    html(
      "div",
      { class: "halves" },
      figure("In order", (width) => paintCaterpillar(name, elements, width)),
      figure("Sorted by median", (width) => paintCaterpillar(name, sorted, width)),
    ),
  );
}

function overviewFigure(judged) {
  const title = `R-hat against the lesser ESS, for ${counted(judged.length, "variable")}`;
  const xs = judged.map((v) =>
    Math.log(Math.max(1, Math.min(figureOf(v, "bulk"), figureOf(v, "tail")))),
  );
  const ys = judged.map((v) => figureOf(v, "rhat"));
  const [ess, rhat] = [Math.log(400), 1.01];
  return figure(title, (width) => {
    const across = { range: padded(extent([...xs, ess])), log: true };
    const frame = plot(width, 170, title, across, {
      range: padded(extent([...ys, 1, rhat]), 0.08),
    });
    frame.post(ess, "guide");
    frame.level(rhat, "guide");
    byHealth(judged, (places, kind) =>
      frame.dots(
        places.map((i) => xs[i]),
        places.map((i) => ys[i]),
        kind,
        3.5,
      ),
    );
    return frame.root;
  });
}
