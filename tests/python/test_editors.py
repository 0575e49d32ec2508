"""The editors' grammars know the lexer's keywords and the frontend's builtins, and no others."""

import json
import re
import shutil
import subprocess

import pytest

# Each piece of a line of Peak, and what it is.
SAMPLE = [
    ("in", "keyword"),
    (" step: ", None),
    ("bf16", "type"),
    ("[", None),
    ("0xf_f", "number"),
    ("] ", None),
    ("block", "keyword"),
    ("[offset] ", None),
    ("pad", "keyword"),
    ("(", None),
    ("2.5e-3", "number"),
    (") ", None),
    ("@any", "type"),
    ("; ", None),
    ("for", "keyword"),
    (" first ", None),
    ("in", "keyword"),
    (" ", None),
    ("0", "number"),
    ("..", None),
    ("max", "builtin"),
    ("(nn.sum(x1), ", None),
    ("inf", "constant"),
    (") ", None),
    ("step", "keyword"),
    (" ", None),
    ("16KiB", "number"),
    (" ", None),
    ('"if // "', "string"),
    (" ", None),
    ("// let", "comment"),
]
LINE = "".join(text for text, _ in SAMPLE)
KINDS = [kind for text, kind in SAMPLE for _ in text]
SCOPES = {
    "comment": "comment",
    "string": "string",
    "keyword.other": "keyword",
    "keyword.control": "keyword",
    "storage": "type",
    "constant.language": "constant",
    "constant.numeric": "number",
    "support": "builtin",
}
GROUPS = {
    "peakKeyword": "keyword",
    "peakControl": "keyword",
    "peakClause": "keyword",
    "peakType": "type",
    "peakSpace": "type",
    "peakConstant": "constant",
    "peakBuiltin": "builtin",
    "peakNumber": "number",
    "peakFloat": "number",
    "peakString": "string",
    "peakComment": "comment",
}


def words(pattern):
    """The whole words that a regular expression spells out."""
    return set(re.findall(r"[a-z]\w+", re.sub(r"\\ze|\\.|\[\[:.*?\]\]?|\[A-Z.*?\]", " ", pattern)))


def kind_of(scope):
    return next((kind for start, kind in SCOPES.items() if scope.startswith(start)), None)


@pytest.fixture(scope="module")
def textmate(root):
    return json.loads((root / "editors/textmate/peak.tmLanguage.json").read_text())["patterns"]


@pytest.fixture(scope="module", params=["textmate", "vim"])
def known(request, root, textmate):
    """The words that a grammar has of a kind."""
    rules = [(kind_of(rule.get("name", "")), rule.get("match", "")) for rule in textmate]
    if request.param == "vim":
        text = (root / "editors/vim/syntax/peak.vim").read_text()
        found = re.findall(r"^syntax (?:keyword|match) (\w+) (.*)", text, re.MULTILINE)
        rules = [(GROUPS.get(group), pattern) for group, pattern in found]
    return lambda wanted: {word for kind, rule in rules if kind == wanted for word in words(rule)}


def test_keywords_are_the_lexers(root, known):
    lexer = (root / "grammar/lexer.re").read_text()
    assert known("keyword") == set(re.findall(r'^ *"([a-z]+)" \{ return word', lexer, re.MULTILINE))


def test_builtins_are_the_frontends(root, known):
    code = "".join(path.read_text() for path in (root / "frontend").rglob("*.c"))
    tables = re.findall(r"const Builtin \w+\[\] =(.*?)\};", code, re.DOTALL)
    assert known("builtin") == set(re.findall(r'\{"(\w+)",', "".join(tables)))


def test_types_spaces_and_constants_are_the_frontends(root, known):
    types = (root / "ir/types.c").read_text() + (root / "frontend/names.c").read_text()
    spelled = set(re.findall(r'"([a-z_0-9]+)"', types))
    assert known("type") | known("constant") <= spelled
    assert set(re.findall(r'"([ifub]+\d+|bool|\w*sem|\w+mem|hbm)"', types)) <= known("type")


def test_textmate_colours_a_line(textmate):
    """As an editor does: the rule that matches first wins, and among equals the earlier one."""
    kinds = []
    rules = [
        (re.compile(rule.get("match") or f"{rule['begin']}.*?(?:{rule['end']})"), rule)
        for rule in textmate
    ]
    while len(kinds) < len(LINE):
        found = [(m, rule) for pattern, rule in rules if (m := pattern.match(LINE, len(kinds)))]
        kinds += [kind_of(found[0][1]["name"])] * len(found[0][0][0]) if found else [None]
    assert kinds == KINDS


@pytest.mark.skipif(not shutil.which("vim"), reason="Vim is not installed")
def test_vim_colours_a_line(root, tmp_path):
    (tmp_path / "sample.pk").write_text(LINE + "\n")
    groups = "map(range(1, col('$') - 1), {_, n -> synIDattr(synID(1, n, 1), 'name')})"
    set_up = [f"let &rtp = '{root}/editors/vim,' . &rtp", "syntax on", "edit sample.pk"]
    commands = [*set_up, f"call writefile({groups}, 'groups')", "quit"]
    vim = ["vim", "-N", "-u", "NONE", "-i", "NONE", "-n", "-es"]
    subprocess.run([*vim, *(f"+{c}" for c in commands)], cwd=tmp_path, check=True, timeout=60)
    assert [GROUPS.get(g) for g in (tmp_path / "groups").read_text().splitlines()] == KINDS
