// Scales, and ticks at round numbers. On a log axis, values are natural logs.

const CHARACTER_WIDTH = 6.3;

const minus = (label) => label.replaceAll("-", "\u2212");
const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const sequence = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : [0, 1];
}

function padded([low, high], share = 0.04) {
  const room = share * (high - low) || Math.abs(low) / 10 || 1;
  return [low - room, high + room];
}

// `power` is that of the last digit which matters, and `size` the largest value on the axis.
function spell(value, power, size) {
  if (value === 0) return "0";
  const digits = Math.floor(Math.log10(Math.abs(value)) + 1e-9) - power;
  if ((size >= 1e-3 && size < 1e6) || (digits > 3 && power > -17 && size < 1e17)) {
    return minus(value.toFixed(Math.max(0, -power)));
  }
  return minus(value.toExponential(Math.min(Math.max(digits, 0), 16)).replace("+", ""));
}

// Multiples of 1, 2 or 5 times a power of ten: from the finest set to the coarsest.
function* linearTicks(low, high, whole) {
  const first = Math.floor(Math.log10((high - low) / 12));
  const size = Math.max(Math.abs(low), Math.abs(high));
  for (let power = whole ? Math.max(first, 0) : first; power <= first + 3; power++) {
    for (const step of [1, 2, 5].map((factor) => factor * 10 ** power)) {
      const start = Math.ceil(low / step - 1e-9);
      const values = sequence(
        Math.floor(high / step + 1e-9) - start + 1,
        (i) => (start + i) * step,
      );
      yield values.map((at) => ({ at, label: spell(at, power, size) }));
    }
  }
}

function* logTicks(low, high) {
  const [first, last] = [Math.floor(low / Math.LN10), Math.ceil(high / Math.LN10)];
  if (high - low < Math.LN10) {
    for (const ticks of linearTicks(Math.exp(low), Math.exp(high))) {
      yield ticks.map(({ at, label }) => ({ at: Math.log(at), label }));
    }
  }
  const powers = sequence(last - first + 1, (i) => first + i);
  const tick = (factor, power) => {
    const value = Number(`${factor}e${power}`);
    return { at: Math.log(value), label: spell(value, power, value) };
  };
  const inside = ({ at }) => at >= low && at <= high;
  for (const factors of [
    [1, 2, 5],
    [1, 3],
  ]) {
    yield powers.flatMap((power) => factors.map((factor) => tick(factor, power))).filter(inside);
  }
  for (const every of [1, 2, 3, 5, 10, 20, 50, 100, 200]) {
    yield powers
      .filter((power) => power % every === 0)
      .map((power) => tick(1, power))
      .filter(inside);
  }
}

const labelWidth = (ticks) => CHARACTER_WIDTH * Math.max(0, ...ticks.map((t) => t.label.length));

// The finest ticks whose labels have room. An axis is {range, log, whole, ticks}.
function chooseTicks(axis, pixels, upright) {
  const [low, high] = axis.range;
  if (axis.ticks || !(high - low > 0 && high - low < Infinity)) return axis.ticks ?? [];
  let finer = [];
  for (const ticks of axis.log ? logTicks(low, high) : linearTicks(low, high, axis.whole)) {
    const room = upright ? 14 + pixels / 16 : labelWidth(ticks) + 10 + pixels / 24;
    const gaps = ticks.slice(1).map((tick, i) => ((tick.at - ticks[i].at) * pixels) / (high - low));
    if (ticks.length < 2 && finer.length) {
      const ends = [finer[0], finer.at(-1)];
      const apart = ((ends[1].at - ends[0].at) * pixels) / (high - low);
      return apart > (upright ? 13 : labelWidth(ends) + 4) ? ends : ends.slice(0, 1);
    }
    if (gaps.every((gap) => gap >= room)) return ticks;
    finer = ticks;
  }
  return [];
}

// Far outside the picture a coordinate is held back, since browsers draw huge ones badly.
function scale([low, high], start, end) {
  return (value) => {
    const place = Math.min(Math.max((value - low) / (high - low), -50), 50);
    return Math.round(10 * (start + place * (end - start))) / 10;
  };
}
