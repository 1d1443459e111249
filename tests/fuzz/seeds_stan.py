"""The programs of the examples, tests and docs, and a call of each function of the library."""

import ast
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import check_programs

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "src" / "stan" / "library"
FLAGS = ["-max_len=2500", "-mutate_depth=3", "-len_control=0", "-entropic=0"]
WORDS = """functions data transformed parameters model generated quantities int real vector
row_vector matrix array simplex ordered cov_matrix cholesky_factor_corr void <lower=0> <upper=1>
<offset=1> <multiplier=2> else profile("") jacobian+= _lp _rng _lpdf _lupdf _lcdf _cdf _jacobian
T[0,1] /* */ // .*= 1e-3 2i tuple""".split()  # noqa: SIM905

BLOCK = re.compile(r"\b(model|parameters|data|functions|quantities) \{")
SIGNATURE = re.compile(r"^(?:array\[,*\] )?\w+ (\w+)\(([^)]*)\)", re.MULTILINE)
FORMAL = re.compile(r"(?:array\[(,*)\] )?(\w+) \w+")
VALUES = {"int": "N", "real": "a", "vector": "v", "row_vector": "v'", "matrix": "M"}
VALUES |= {"sequence": "v", "any": "v", "function": "f"}
DECLARATIONS = {
    "data": {"N": "int", "k": "array[N] int", "y": "vector[N]"},
    "parameters": {"a": "real", "v": "vector[N]", "M": "matrix[N, N]"},
}
CALLBACKS = {
    "ode": "vector f(real t, vector z) { return -t * z; }",
    "int": "array[] real f(real t, array[] real z, array[] real p, array[] real r, array[] int i)"
    " { return z; }",
    "red": "real f(array[] real z, int first, int last) { return sum(z); }",
}


def in_program(body: str, functions: str = "") -> str:
    """Declares those of the usual names that the body uses."""
    used = {"N", *re.findall(r"\w+", body)}
    blocks = [f"functions {{ {functions} }}"] if functions else []
    for block, names in DECLARATIONS.items():
        lines = [f"{kind} {name};" for name, kind in names.items() if name in used]
        blocks.append(f"{block} {{ {' '.join(lines)} }}")
    return "\n".join([*blocks, body])


def library_calls() -> dict[str, str]:
    """By name, the longest call of each public function."""
    calls: dict[str, str] = {}
    for path in sorted(LIBRARY.glob("*.stan")):
        for name, formals in SIGNATURE.findall(path.read_text()):
            values = []
            for formal in FORMAL.finditer(formals):
                dims = 0 if formal[1] is None else len(formal[1]) + 1
                values.append("{" * dims + VALUES[formal[2]] + "}" * dims)
            if not name.endswith("__"):
                calls[name] = max(calls.get(name, ""), f"{name}({', '.join(values)})", key=len)
    return calls


def library_programs() -> Iterator[str]:
    for name, call in library_calls().items():
        call = call.replace("{N}", "k")
        if name.endswith("_rng"):
            body = f"generated quantities {{ print({call}); }}"
        elif name.endswith("_jacobian"):
            body = f"transformed parameters {{ jacobian += {call}; }}"
        else:
            call = call.replace("lpmf(N", "lpmf(k").replace("lpdf(a", "lpdf(y")
            body = f"model {{ target += {call}; }}"
        yield in_program(body, CALLBACKS[name[:3]] if "(f," in call else "")


def python_strings(path: Path) -> Iterator[str]:
    """With the module's plain string constants filled into its f-strings."""
    tree = ast.parse(path.read_text())
    known = {
        ast.unparse(node.targets[0]): str(node.value.value)
        for node in tree.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    }

    def spell(node: ast.AST) -> str:
        if isinstance(node, ast.JoinedStr):
            return "".join(map(spell, node.values))
        if isinstance(node, ast.FormattedValue):
            return known.get(ast.unparse(node.value), "2")
        if isinstance(node, ast.BinOp):
            return spell(node.left) + spell(node.right)
        return (
            str(node.value) if isinstance(node, ast.Constant) else known.get(ast.unparse(node), "")
        )

    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.JoinedStr | ast.Constant | ast.BinOp):
            yield spell(node)
        else:
            pending.extend(ast.iter_child_nodes(node))


def c_strings(path: Path) -> list[str]:
    joined = re.sub(r'"\s*\n\s*"', "", path.read_text())
    return [found.replace("\\n", "\n") for found in re.findall(r'"((?:[^"\\\n]|\\.)*)"', joined)]


def written_programs() -> Iterator[str]:
    texts = [path.read_text() for path in sorted(ROOT.glob("[et]*/**/*.stan"))]
    for path in sorted(ROOT.glob("docs/*.md")):
        texts += re.findall(r"```stan\n(.*?)```", path.read_text(), re.DOTALL)
    for path in sorted(ROOT.glob("tests/stan/*.py")):
        texts += python_strings(path)
    for path in sorted(ROOT.glob("tests/ir/*.c")):
        texts += c_strings(path)
    return (re.sub(r"[ \t]+", " ", text.replace("@", "")) for text in texts if BLOCK.search(text))


def definitions_in(name: str) -> dict[str, Any]:
    """Runs a test module but for its tests and its imports, which need other packages."""
    tree = ast.parse((ROOT / "tests" / "stan" / name).read_text())
    tree.body = [node for node in tree.body if not re.match("import |@pytest", ast.unparse(node))]
    scope = {"random": random}
    exec(compile(tree, name, "exec"), scope)
    return scope


def random_programs() -> Iterator[str]:
    programs = definitions_in("test_random_programs.py")
    likelihoods = definitions_in("test_random_likelihoods.py")
    for seed in range(30):
        writer = programs["Writer"](seed)
        writer.scalars, writer.vectors = ["a"], ["v"]
        yield f"""functions {{ {programs["DEFINITIONS"]} }}
            data {{ int n; vector[n] d; array[n] int order; matrix[n, n] M; }}
            parameters {{ vector[n] x; }}
            model {{ real a = x[1]; vector[3] v = x;
                {writer.block(2, False)[0]} target += a * v; }}"""
        block = likelihoods["vectorised" if seed % 3 else "row_by_row"](random.Random(seed))
        yield f"{likelihoods['PREAMBLE']} model {{ {block.replace('KEEP', '')} }}"


def seeds(program: Path) -> Iterator[bytes]:
    texts = *written_programs(), *library_programs(), *random_programs()
    return (text.encode() for text in texts)


def afterwards(build: Path) -> None:
    check_programs.check(build, "stan", runs=40)
