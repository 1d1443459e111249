// Fills the page. Long lists are shown a part at a time, so that it opens at once.

const NARROW = 660;
const [page, find, order] = ["main", "#find", "#order"].map((key) => document.querySelector(key));
const sectionOf = (id) => document.getElementById(id);

function reveal(id) {
  sectionOf(id).hidden = false;
  return sectionOf(id);
}

// Shows a short list whole, and a long one `first` at a time with a button for more.
function showList(items, first, noun, holder, footer, make) {
  let shown = 0;
  const extend = (count) => {
    const nodes = items.slice(shown, shown + count).map(make);
    shown += nodes.length;
    holder.append(...nodes);
    paintFigures(holder);
    const button = html("button", {}, "Show more");
    button.onclick = () => extend(Math.max(first, shown));
    footer.replaceChildren(
      ...(shown < items.length
        ? [`${grouped(shown)} of ${counted(items.length, noun)}.`, button]
        : []),
    );
  };
  holder.replaceChildren();
  extend(items.length <= 2 * first ? items.length : first);
}

// A variable that is not among the cards yet is put before them.
function visit(variable) {
  const holder = sectionOf("variables").querySelector(".body");
  if (!sectionOf(`column-${variable.column}`)) {
    holder.prepend(variableCard(variable));
    paintFigures(holder.firstChild);
  }
}

function tableRow(variable) {
  const link = html("a", { href: `#column-${variable.column}` }, variable.name);
  link.onclick = () => visit(variable);
  const heading = html(
    "th",
    { scope: "row" },
    link,
    variable.caveat && html("small", {}, variable.caveat),
  );
  return html(
    "tr",
    {},
    heading,
    ...variable.cells.map((_, cell) => html("td", {}, cellOf(variable, cell))),
  );
}

function showVariables() {
  const wanted = find.value.trim().toLowerCase();
  const inexact = (variable) => variable.name.toLowerCase() !== wanted;
  const chosen = variables
    .filter((variable) => variable.name.toLowerCase().includes(wanted))
    .sort((a, b) => inexact(a) - inexact(b) || a[order.value] - b[order.value]);
  const cards = reveal("variables");
  showList(chosen, 20, "variable", sectionOf("rows"), sectionOf("more-rows"), tableRow);
  showList(
    chosen,
    10,
    "variable",
    cards.querySelector(".body"),
    cards.querySelector(".more"),
    variableCard,
  );
  if (!chosen.length) sectionOf("more-rows").append("No variable has that in its name.");
}

function showLegend() {
  const entry = (kind, label) => html("span", {}, html("i", { class: kind }), label);
  const name = (chain) =>
    data.chains > chain + 8
      ? `${chain + 1}, ${chain + 9}${data.chains > chain + 16 ? "\u2026" : ""}`
      : chain + 1;
  const chains = sequence(Math.min(data.chains, 8), (chain) =>
    entry(chainClass(chain), `${chain ? "" : "chain "}${name(chain)}`),
  );
  sectionOf("chains").append(
    ...[...chains, ...(data.diverged ? [entry("diverged", "divergence")] : [])].flatMap((node) => [
      node,
      " ",
    ]),
  );
}

function showWhole() {
  const judged = variables.filter((variable) => figureOf(variable, "rhat") > 0);
  if (judged.length > 40) sectionOf("overview").append(overviewFigure(judged));
  if (document.querySelector(".verdict.good") && variables.some((variable) => variable.marked)) {
    sectionOf("remarks").append(
      "The verdict judges only the parameters, and by the run's own goal. ",
    );
  }
  if (data.omitted) {
    sectionOf("remarks").append(
      `To keep this file small, the best ${counted(data.omitted, "variable")} are left out; summary.csv has them all.`,
    );
  }
  const formula = variables.find((variable) => exactFor(variable) && variable.sketch);
  if (formula) {
    reveal("exact")
      .querySelector(".body")
      .append(densityFigure(unpackSketch(formula.sketch).bins, data.exact, 300));
  }
  if (data.corner) showCorner(reveal("pairs"), data.corner);
  showWarmup(reveal("warmup"), data.warmup);
}

function showArrays() {
  const arrays = findArrays();
  if (!arrays.length) return;
  const section = reveal("intervals");
  const holder = fill(section.querySelector(".body"), { class: "body halves" }, []);
  showList(arrays, 6, "array", holder, section.querySelector(".more"), arrayCard);
}

let paintedWidth;

function classifyWidth() {
  paintedWidth = page.clientWidth;
  page.classList.toggle("narrow", paintedWidth < NARROW);
}

function layOut(printing) {
  page.classList.toggle("printing", printing);
  if (page.clientWidth === paintedWidth) return;
  classifyWidth();
  paintFigures(page);
}

classifyWidth();
showWhole();
paintFigures(page);
sectionOf("summary").hidden = !variables.length;
if (variables.length) {
  find.value = new URLSearchParams(location.hash.slice(1)).get("find") ?? "";
  find.oninput = order.onchange = showVariables;
  sectionOf("tools").hidden = false;
  showLegend();
  showVariables();
  showArrays();
}
for (const section of document.querySelectorAll("section:not([hidden])")) {
  sectionOf("contents").append(
    html("a", { href: `#${section.id}` }, section.querySelector("h2").textContent),
  );
}
addEventListener("resize", () => layOut(page.classList.contains("printing")));
addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(false));
