"""Compares real output with what a page shows.

Another processor or compiler rounds otherwise, and so makes other draws. So the words must be the
same, and the numbers must agree as well as two runs can.
"""

import math
import re

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?![\w.]*\w)")
UNTRUSTED = "Not converged"

# Lines about one run, whose numbers are luck; and what such a run may or may not mention.
OF_ONE_RUN = re.compile(r"\d+ draws|^step |^Converged|^Saved in|^Tempering|round trips")
INCIDENTAL = re.compile(
    r", thinned by \d+|(?<=preconditioner )\w+|(?:not thermalised|thermalised in \d+ iterations)"
    r"|^(?:Divergent trajectories|Restarted in warm-up).*\n",
    re.MULTILINE,
)


def words_of(line):
    return NUMBER.sub("#", line).split()


def last_digit(number):
    digits, _, exponent = number.partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2])) if "." in digits else 0


def plain_lines_agree(shown, real):
    """Whole numbers are exact. Others may be out by two in the last digit, or by rounding."""
    pairs = zip(NUMBER.findall(shown), NUMBER.findall(real), strict=False)
    return words_of(shown) == words_of(real) and (
        bool(OF_ONE_RUN.search(shown))
        or all(math.isclose(float(a), float(b), abs_tol=2.01 * last_digit(a)) for a, b in pairs)
    )


def rows_agree(shown, real, is_trusted):
    """Of a summary, whose first columns are the name, mean, mcse and sd."""
    ours, theirs = (re.split(r"\s{2,}", line) for line in (shown, real))
    if ours[0] != theirs[0] or not is_trusted:
        return ours[0] == theirs[0]
    (mean, mcse, sd), (real_mean, real_mcse, real_sd) = (map(float, r[1:4]) for r in (ours, theirs))
    rounding = last_digit(ours[1]) + last_digit(theirs[1])
    error = math.hypot(mcse + last_digit(ours[2]) / 2, real_mcse)
    return abs(mean - real_mean) <= 5 * error + rounding and 0.4 < sd / real_sd < 2.5


def without_luck_of_reasons(lines, names):
    """Which symptoms a bad run shows, and in which variable, is luck. Its last reason is not,
    though it may be more or less sure that a target is improper."""
    start = next((n for n, line in enumerate(lines) if line.startswith(UNTRUSTED)), None)
    if start is None:
        return lines
    end = next((n for n in range(start, len(lines)) if lines[n].startswith("Saved")), len(lines))
    words = ["NAME" if word in names else word for word in words_of(lines[end - 1])]
    reason = "improper" if "improper" in lines[end - 1] else " ".join(words)
    return [*lines[: start + 1], reason, *lines[end:]]


def lines_of(text):
    """Each with whether it is a row of a summary."""
    if UNTRUSTED in text:  # Warm-up may have fallen back on another sampler.
        text = re.sub(r"^\w+(?=: \d+ chains)", "SAMPLER", text, flags=re.MULTILINE)
    lines, rows, in_table = INCIDENTAL.sub("", text).rstrip().splitlines(), set(), False
    for number, line in enumerate(lines):
        if in_table := in_table and bool(line):
            rows.add(number)
        in_table |= line.startswith("variable  ")
    lines = without_luck_of_reasons(lines, {lines[number].split()[0] for number in rows})
    return [(line, number in rows) for number, line in enumerate(lines)]


def disagreement(shown, real):
    """The first line of `shown` that `real` does not bear out, or None."""
    ours, theirs = lines_of(shown), lines_of(real)
    for (line, is_row), (other, is_other_row) in zip(ours, theirs, strict=False):
        if is_row and is_other_row:
            agrees = rows_agree(line, other, UNTRUSTED not in shown)
        else:
            agrees = plain_lines_agree(line, other)
        if not agrees:
            return line
    return None if len(ours) == len(theirs) else f"{len(ours)} lines, and not {len(theirs)}"
