// Unpacks what pack.c and variables.c wrote.

const data = JSON.parse(document.getElementById("data").textContent);

const BASE_64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const CELL = { mean: 0, mcse: 1, sd: 2, q5: 3, q50: 4, q95: 5, bulk: 6, tail: 7, rhat: 8, tau: 9 };

function unpack(packed, width) {
  const [low, high, codes] = packed.split(" ");
  return sequence(codes.length / width, (i) => {
    let code = 0;
    for (const letter of codes.substr(i * width, width)) code = 64 * code + BASE_64.indexOf(letter);
    return Number(low) + (high - low) * (code / (64 ** width - 1));
  });
}

function byChain(values, chains) {
  const length = values.length / chains;
  return sequence(chains, (chain) => values.slice(chain * length, (chain + 1) * length));
}

function unpackSketch(packed) {
  const [width, chains, logs, stride, trace, low, high, outside, shares, ranks, lagStep, lags] =
    packed;
  return {
    trace: { log: logs > 0, stride, chains: byChain(unpack(trace, width), chains) },
    bins: { log: logs > 1, range: [low, high], outside, shares: unpack(shares, width) },
    ranks: byChain(unpack(ranks, width), chains),
    lags: { step: lagStep, values: unpack(lags, width) },
  };
}

// The worst come first. `marked` has a bit for each cell that misses the usual advice.
const variables = data.variables.map(([name, column, cells, marked, caveat, sketch], place) => {
  const stem = /^(.+?)(\.\d|\[)/s.exec(name)?.[1];
  const scalarsFirst = stem ? column : -1 / (1 + column);
  return {
    name,
    stem,
    column,
    place,
    scalarsFirst,
    marked,
    caveat,
    sketch,
    cells: cells.split(" "),
  };
});

const figureOf = (variable, cell) => Number(variable.cells[CELL[cell]]);

// The variables whose names have one stem, such as beta.1 and beta.2.
function findArrays() {
  const arrays = new Map();
  for (const variable of variables) {
    const { stem } = variable;
    if (!stem || Number.isNaN(figureOf(variable, "q50"))) continue;
    if (!arrays.has(stem)) arrays.set(stem, []);
    arrays.get(stem).push(variable);
  }
  return [...arrays]
    .filter(([, elements]) => elements.length > 1 && elements.some((v) => figureOf(v, "sd") > 0))
    .map(([name, elements]) => ({ name, elements: elements.sort((a, b) => a.column - b.column) }));
}
