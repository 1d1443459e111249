"""NAME=ARRAY.npy, checked by a model that prints what it was given."""

import json
from pathlib import Path

import numpy as np
import pytest

MODEL = """
data { int I; int J; int K; array[I, J, K] real x; }
transformed data { print(x); }
parameters { real mu; }
model { mu ~ std_normal(); }
"""


@pytest.fixture
def read(metrolane):
    Path("m.stan").write_text(MODEL)
    Path("at.json").write_text('{"points": []}')

    def run(shape, status=0):
        Path("sizes.json").write_text(json.dumps(dict(zip("IJK", shape, strict=True))))
        done = metrolane("logp", "m.stan", "sizes.json", "x=x.npy", "--at=at.json", status=status)
        return done.stderr if status else np.array(json.loads(done.stderr))

    return run


LONG_DOUBLE = pytest.param("g", marks=pytest.mark.native)


@pytest.mark.parametrize(
    "kind", ["f2", "f4", "f8", LONG_DOUBLE, "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]
)
def test_types_in_both_byte_orders_and_both_element_orders(read, kind):
    values = np.arange(24).reshape(2, 3, 4) * (0.25 if kind[0] in "fg" else 5)
    values = values + 130 if kind[0] == "u" else values - 5
    for byte_order, element_order in ["<C", ">F"]:
        array = values.astype(byte_order + kind, order=element_order)
        np.save("x.npy", array)
        assert np.array_equal(read(array.shape), array)


@pytest.mark.parametrize("shape", [(2500, 4, 5), (3, 7, 2000), (1, 1, 1)])
def test_fortran_order_across_pieces(read, shape):
    array = np.arange(np.prod(shape), dtype=float).reshape(shape, order="F")
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version=(2, 0))
    assert np.array_equal(read(shape), array)


def test_files_that_hold_no_plain_array(read):
    for array, words in [
        (np.array(["a"]), "holds text"),
        (np.array([1j]), "holds complex numbers"),
        (np.array([None]), "holds Python objects"),
        (np.zeros(2, [("a", "f8")]), "holds records"),
        (np.zeros((1,) * 13), "more than 12 dimensions"),
    ]:
        np.save("x.npy", array)
        assert words in read((1, 1, 1), status=1)
    np.save("x.npy", np.zeros(5))
    whole = Path("x.npy").read_bytes()
    for spoilt, words in [(whole[:-1], "shorter"), (whole * 2, "more follows"), (b"", "empty")]:
        Path("x.npy").write_bytes(spoilt)
        assert words in read((1, 1, 1), status=1)


@pytest.mark.native
def test_a_longdouble_of_another_architecture_is_refused(read):
    ones = {63: 0x3FFF << 112, 112: 0x3FFF << 64 | 1 << 63}  # By the bits of this machine's.
    np.save("x.npy", np.ones((1, 1, 1), "<g"))
    foreign = ones[np.finfo("g").nmant].to_bytes(16, "little")
    Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:-16] + foreign)
    assert "save it as float64" in read((1, 1, 1), status=1)


@pytest.mark.native
@pytest.mark.skipif(np.finfo("g").nmant != 63, reason="only x86's longdouble has padding")
def test_the_padding_of_a_longdouble_may_hold_anything(read):
    array = np.array([[[0, 1.5, -2]]], "<g")
    np.save("x.npy", array)
    for top in 0x3F, 0x40, 0x7F, 0x01:
        whole = bytearray(Path("x.npy").read_bytes())
        whole[-33::16] = [top] * 3
        Path("x.npy").write_bytes(whole)
        assert np.array_equal(read(array.shape), array)
