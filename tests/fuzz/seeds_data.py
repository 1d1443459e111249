"""Seeds for fuzz_data.c: a sound case of each kind, and the tables and JSON that the tests hold."""

import ast
import itertools
import re
import struct
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GROUPS, MATCHES, BOUNDED, IN_C = (bytes([number]) for number in range(4))

FLAGS = ["-max_len=2048"]
TOKENS = r"""log_y city home away x1 X.2 u NA #N/A NaN -Inf 1e999 1,250 1.250 true yes Total null ""
points unconstrained chain .iteration lp__ ...1 ,... <f8 >i2 |b1 <f2 <f16 \u0000 2147483648"""
WORDS = [
    *TOKENS.split(),
    *(f"\x1e\x1e{kind}" for kind in "cCjJnNtskfoimpd"),
    *["\ufeff", "\u00a0", "\u2212", "u\u0308", "\r\n", "Unnamed: 0"],
    *["# save_warmup = 1\n", "# num_warmup = 2\n", "# thin = 2\n", "# Adaptation terminated\n"],
]

TABLE = "log_y,city,n,x1,x2,u\n2.75,Oslo,3,1,0.5,7\n-1000.5,New York,0,0,1,8\n0.125,Oslo,12,2,1,7\n"
NUMBERED = TABLE.replace("Oslo", "1").replace("New York", "2")
GAMES = "game,x,y,home,away,s,X_1,X_2\na,0.5,yes,Ajax,Roma,2,1,2\nb,1.5,no,Roma,Lyon,,3,4\n"
PLAIN = '{"y": [0.5, -1]}'
DRAWS = "".join(f"{-t / 3},0.9,{t * 7 % 5}.5,{t % 3}\n" for t in range(12))


def npy(kind: str, order: bool, shape: tuple[int, ...], values: bytes) -> bytes:
    header = repr({"descr": kind, "fortran_order": order, "shape": shape}).ljust(118).encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + values


def command(model: bytes, *arguments: str | bytes) -> bytes:
    return model + b"\x1e\x1e".join(a.encode() if isinstance(a, str) else a for a in arguments)


def sound_cases() -> Iterator[bytes]:
    for model, table in itertools.product([GROUPS, IN_C], [TABLE, NUMBERED]):
        yield command(model, "c" + table)
        yield command(model, "t" + table.replace(",", ";").replace(".", ","), "kX=1,x*", "fcity")
        yield command(model, "c" + table.replace("x", "w"), "C1 2\n3 4\n5 6\n", "sK=2")
        for kind, order in ("<f8", False), (">f4", True), ("<i2", True), ("|b1", False):
            values = bytes(range(6 * int(kind[2])))
            yield command(model, "c" + table, b"n" + npy(kind, order, (3, 2), values))
    yield command(GROUPS, "c" + TABLE.replace(",u", ",v"), "ctown,u\nOslo,1\nNew York,2\nRome,3\n")
    yield command(GROUPS, "c" + NUMBERED.replace(",u", ",v"), "cid,u\n2,0.5\n1,1.5\n")
    yield command(GROUPS, "c" + TABLE.replace("Oslo", "NA"), "fcity=NA,...")
    yield command(GROUPS, "c" + TABLE.replace("city", "v"), 'j{"city": ["a", "b", "a"]}')
    yield command(MATCHES, "c" + GAMES, "fhome=Roma,Lyon,Ajax")
    yield command(BOUNDED, b"N" + npy("<f2", False, (2,), b"\x00\x3c\x00\x7c"))
    for kind in ">f8", "<f16", "<i1", "<i4", ">i8", "|u1", "<u2", "<u4", "<u8":
        yield command(BOUNDED, b"N" + npy(kind, False, (2,), bytes(2 * int(kind[2:]))))
    yield command(BOUNDED, "J[1, NaN]", "oseed=5", "osampler=nuts", "odraws=1e3", "oinit=./x")
    yield command(IN_C, "oproposal=normal", "oprecondition=diag", "owarmup=0", "ooutput=x")
    yield command(BOUNDED, "j" + PLAIN, 'i{"s": 2, "p": [0.2, 0.3, 0.5], "z": [0, 0.5]}')
    yield command(BOUNDED, "j" + PLAIN, 'p{"points": [{"unconstrained": [0, 1, 2, 3, "NaN"]}]}')
    yield command(BOUNDED, "sy=[]", "m[[2, 1, 0], [1, 2, 0], [0, 0, 1]]")
    yield command(IN_C, 'i{"s": 2, "z": [0, 0.5]}', "m[[2, 1, 0], [1, 2, 0], [0, 0, 1]]")
    cmdstan = "d# stan_version_major = 2\n# save_warmup = 1\n# num_warmup = 2\n"
    yield command(IN_C, *[f"{cmdstan}lp__,accept_stat__,b.1,b.2\n{DRAWS}# Elapsed\n"] * 2)
    many = ",".join(f"b.{j}" for j in range(45)) + "".join(
        f"\n{t % 3}.5," + ",".join([str(t)] * 44) for t in range(5)
    )
    yield command(IN_C, "d" + many)
    yield command(IN_C, "dchain,draw,a\n" + "".join(f"{t % 2},{t},0.{t}\n" for t in range(10)))


def texts_in_tests() -> Iterator[str]:
    for path in sorted(ROOT.glob("tests/cli/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value
    for path in sorted(ROOT.glob("tests/io/*.c")):
        for parts in re.findall(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+', path.read_text()):
            joined = re.sub(r'(?<!\\)"\s*"', "", parts.strip())[1:-1]
            yield joined.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')
    for path in sorted(ROOT.glob("examples/*/*.json")):
        yield path.read_text()


def seeds(_program: Path) -> Iterator[bytes]:
    yield from sound_cases()
    for number, text in enumerate(texts_in_tests()):
        content, model = text.encode(errors="replace"), bytes([number % 4])
        if text.startswith(("{", "[")):
            yield command(model, (b"p" if "points" in text else b"t") + content)
        elif text.count("\n") > 1 and not re.search("[{}]", text):
            yield command(model, b"c" + content)
            yield command(model, b"d" + content)
