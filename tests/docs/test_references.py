"""The references are complete, and what the pages point to is there."""

import inspect
import re
import typing

import pytest
from markdown_pages import PAGES, ROOT, name_of, prose_of
from not_run import dry_run

pytestmark = pytest.mark.unsanitized


def code_in(text):
    return re.findall(r"`([^`]+)`", text)


def names_in(page):
    return set(re.findall(r"\w+", " ".join(code_in(prose_of(ROOT / page)))))


def options_of(metrolane, command):
    text = metrolane(command, "--help").stdout
    return set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", text, re.MULTILINE))


def test_each_command_has_a_section_with_just_its_options(metrolane):
    parts = re.split(r"^## (\w+)$", prose_of(ROOT / "docs/command-line.md"), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    commands = re.findall(r"^  (\w+)   ", metrolane("--help").stdout, re.MULTILINE)
    assert set(sections) == {*commands, "Environment"}
    for command in commands:
        named = set(re.findall(r"--[a-z][a-z-]*", sections[command]))
        assert named == options_of(metrolane, command), command


def test_every_variable_of_the_environment_is_listed():
    sources = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    variables = set(re.findall(r'"(METROLANE_[A-Z_]+)"', sources))
    assert "METROLANE_CACHE" in variables
    assert variables <= names_in("docs/command-line.md")


def test_every_public_name_of_c_is_in_its_reference_and_no_other():
    code = "".join(path.read_text() for path in ROOT.glob("include/*.h"))
    code = re.sub(r"/\*.*?\*/", "", code, flags=re.DOTALL)
    public = set(re.findall(r"\b(?:metro|METRO)_\w+", code))
    documented = names_in("docs/c-api.md")
    assert public == {name for name in documented if name.lower().startswith("metro_")}
    bodies = "".join(re.findall(r"typedef struct \w+ \{(.*?)\}", code, re.DOTALL))
    bodies = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", bodies, flags=re.DOTALL)
    fields = set(re.findall(r"(\w+)(?:\[.*?\])?[,;]", bodies))
    assert {"on_draw", "betas", "q5"} <= fields
    assert fields - documented == set()


def public_names_of(thing):
    """Its members, and the parameters of all that can be called."""
    if inspect.isfunction(thing):
        parameters = inspect.signature(thing).parameters.values()
        return {p.name for p in parameters if p.kind != p.VAR_KEYWORD and p.name != "self"}
    if not inspect.isclass(thing):
        return set()
    if typing.is_typeddict(thing):
        return set(thing.__optional_keys__)
    own = {*vars(thing), *thing.__annotations__}
    names = {name for name in own if not name.startswith("_")}
    is_made_by_users = thing.__name__ in ("Function", "Model", "Proposal")
    methods = names | ({"__init__"} if is_made_by_users else set())
    return names.union(*(public_names_of(vars(thing).get(name)) for name in methods))


@pytest.mark.native
@pytest.mark.usefixtures("package")
def test_every_public_name_of_python_is_in_its_reference():
    import metrolane

    members = (public_names_of(getattr(metrolane, name)) for name in metrolane.__all__)
    public = set(metrolane.__all__).union(*members)
    assert {"vectorized", "swap_rates", "all_rows", "max_time", "warming_up"} <= public
    assert public - names_in("docs/python.md") == set()


@pytest.mark.native
@pytest.mark.usefixtures("package")
def test_python_and_the_command_line_have_the_same_options(metrolane):
    from metrolane import Move, _function, _options, _sample

    spelt_otherwise = {"move": "moves", "bound": "bounds", "factor": "factors"}

    def in_python(command):
        names = (option[2:].replace("-", "_") for option in options_of(metrolane, command))
        return {spelt_otherwise.get(name, name) for name in names} - {"all"} | {"progress"}

    of_functions = _function.FunctionOptions.__optional_keys__
    assert _sample.Arguments.__optional_keys__ - of_functions == in_python("sample") - {"set"}
    assert _options.Goal.__optional_keys__ == in_python("resume") - {"threads"}
    for key in Move.__optional_keys__ - {"sampler"}:
        value = "normal" if key == "proposal" else 0.5 if key == "accept" else 1
        metrolane("sample", "--move", f"mala,{key}={value}", "--help")
    refusal = metrolane("sample", "--move", "mala,x=1", status=2).stderr
    assert all(key in refusal for key in Move.__optional_keys__ - {"sampler"})


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_what_a_page_points_to_is_there(page):
    prose = prose_of(page)
    assert "```" not in prose, "a fence is indented or left open"
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link
    for code in code_in(prose) if page.name != "CHANGELOG.md" else []:
        if re.fullmatch(r"make [^&|]+", code):
            dry_run(code)
        for path in re.findall(r"(?:^| )(\w+/[\w./-]*\w)(?= |$)", code):
            bases = [ROOT, ROOT / "src"] if page.name == "architecture.md" else [ROOT]
            for base in bases:
                is_ours = (base / path.split("/")[0]).is_dir() and not path.startswith("build")
                assert not is_ours or (base / path).exists(), path


def test_the_readmes_figures_are_those_that_were_measured():
    figures = re.findall(r"\b(\d+)x\b", prose_of(ROOT / "README.md"))
    section = prose_of(ROOT / "docs/performance.md").split("\n## Against other samplers")[1]
    measured = re.findall(r"(?<=\| )[\d.]+(?= \|)", section.split("\n## ")[0])
    assert figures
    assert {int(figure) for figure in figures} <= {int(float(each) + 0.5) for each in measured}


def test_the_readme_leads_to_every_page():
    links = set(re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text()))
    assert set(map(name_of, PAGES)) - links == {"README.md"}
