// Elements, and the frame that every plot is drawn in. Text is only ever added as text.

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const chainClass = (chain) => `c${chain % 8}`;
const stroke = (d, kind, width = "") =>
  svg("path", { d, class: kind, style: `stroke-width:${width}` });
const words = (label, x, y, anchor, more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, ...more }, label);
const picture = (width, height, title) =>
  svg("svg", {
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": title,
  });

function shortened(label, pixels) {
  const [letters, room] = [[...label], Math.floor(pixels / CHARACTER_WIDTH)];
  if (letters.length <= room) return label;
  const tail = Math.floor(room / 3);
  return `${letters.slice(0, room - tail - 1).join("")}\u2026${letters.slice(-tail).join("")}`;
}

// A rectangle of a picture, with scales from values to pixels. Marks are clipped to it.
class Frame {
  constructor(root, box, across, upright) {
    const { left, top, width, height } = box;
    Object.assign(this, box, { root, right: left + width, bottom: top + height });
    this.x = scale(across.range, left, this.right);
    this.y = scale(upright.range, this.bottom, top);
    this.marks = svg("svg", {
      x: left,
      y: top,
      width,
      height,
      viewBox: `${left} ${top} ${width} ${height}`,
    });
    root.append(this.marks);
  }

  add(d, kind, width) {
    if (d) this.marks.append(stroke(d, kind, width));
  }

  // A missing value breaks the line.
  line(xs, ys, kind) {
    const known = (i) => Number.isFinite(xs[i]) && Number.isFinite(ys[i]);
    const step = (x, i) =>
      known(i) ? `${known(i - 1) ? "L" : "M"}${this.x(x)} ${this.y(ys[i])}` : "";
    this.add(xs.map(step).join(""), kind);
  }

  dots(xs, ys, kind, size) {
    this.add(xs.map((x, i) => `M${this.x(x)} ${this.y(ys[i])}h.01`).join(""), `dots ${kind}`, size);
  }

  // Bars of equal width that fill a range.
  bars(range, heights, kind, base = 0) {
    this.add(`${this.skyline(range, heights, base)}V${this.y(base)}H${this.x(range[0])}Z`, kind);
  }

  skyline([low, high], heights, base) {
    const edge = (i) => this.x(low + ((high - low) * i) / heights.length);
    const tops = heights.map((height, i) => `V${this.y(base + height)}H${edge(i + 1)}`);
    return `M${edge(0)} ${this.y(base + heights[0])}${tops.join("")}`;
  }

  level(y, kind) {
    this.add(`M${this.left} ${this.y(y)}H${this.right}`, kind);
  }

  post(x, kind) {
    this.add(`M${this.x(x)} ${this.top}V${this.bottom}`, kind);
  }

  // A label at either end is moved inwards rather than let it stick out.
  ticksBelow(ticks) {
    const marks = ticks.map(({ at }) => `M${this.x(at)} ${this.bottom}v4`);
    this.root.append(stroke(`M${this.left} ${this.bottom}H${this.right}${marks.join("")}`, "axis"));
    for (const tick of ticks) {
      const half = labelWidth([tick]) / 2 - 4;
      const x = Math.min(Math.max(this.x(tick.at), this.left + half), this.right - half);
      this.root.append(words(tick.label, x, this.bottom + 15, "middle"));
    }
  }

  ticksBeside(ticks) {
    for (const { at, label } of ticks)
      this.root.append(words(label, this.left - 5, this.y(at) + 4, "end"));
  }
}

// One frame that fills a picture, with its ticks and level grid lines.
function plot(width, height, title, across, upright) {
  const [top, inner] = [6, height - 26];
  const levels = chooseTicks(upright, inner, true);
  const left = levels.length ? Math.max(labelWidth(levels) + 7, upright.margin ?? 0) : 4;
  const box = { left, top, width: width - left - 4, height: inner };
  const frame = new Frame(picture(width, height, title), box, across, upright);
  if (!upright.bare) for (const { at } of levels) frame.level(at, "grid");
  frame.ticksBeside(levels);
  frame.ticksBelow(chooseTicks(across, box.width, false));
  return frame;
}

// A figure is drawn once it is in the page, at the width that it is given there.
const painters = new WeakMap();

function figure(caption, paint) {
  const node = html("figure", {}, html("figcaption", {}, caption), html("div"));
  painters.set(node, paint);
  return node;
}

function paintFigures(within) {
  const figures = [...within.querySelectorAll("figure")];
  const widths = figures.map((node) => Math.max(node.clientWidth, 120));
  figures.forEach((node, i) => node.lastChild.replaceChildren(painters.get(node)(widths[i])));
}
