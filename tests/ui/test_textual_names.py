"""The private names of Textual that we use.

Textual may rename one in any release, and an override or an assignment would then silently do
nothing. So each is listed here, and the list is checked against both Textual and our source.
"""

import ast
import inspect
import pkgutil
import re
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from textual.screen import Screen

ROOT = Path(__file__).parents[2]
GUARDED = {
    "textual._xterm_parser": ["XTermParser"],
    "textual.app:App": [
        "_batch_count",
        "_disable_notifications",
        "_disable_tooltips",
        "_driver",
        "_fatal_error",
        "_handle_exception",
    ],
    "textual.drivers.linux_driver:LinuxDriver": ["_file", "_writer_thread"],
    "textual.keys": ["_character_to_key"],
    "textual.screen:Screen": [
        "_compositor",
        "_compositor_refresh",
        "_layout_required",
        "_on_timer_update",
        "_repaint_required",
        "_update_timer",
    ],
    "textual.widget:Widget": ["_repaint_regions"],
}
# What we use of the private classes that those names lead to.
MEMBERS = {
    "textual._compositor:Compositor": ["visible_widgets"],
    "textual._xterm_parser:XTermParser": ["feed", "parse_mouse_code"],
}
OF_NAMED_TUPLES = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}


@cache
def defined_by(owner):
    """Return the names in a module, or in a class and its instances."""
    assigned = re.findall(r"self\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(owner))
    return {*vars(owner), *assigned}


def textual_names_of(owner):
    bases = getattr(owner, "__mro__", [owner])
    modules = ((base, inspect.getmodule(base).__name__) for base in bases)
    return {name for base, at in modules if at.startswith("textual") for name in defined_by(base)}


def is_private(name):
    return re.match(r"_[^_]", name) and name not in OF_NAMED_TUPLES


def names_in(node):
    """Yield each name that is defined, read or assigned in a class."""
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute):
            yield part.attr
        elif isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef):
            yield part.name
        elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            yield part.id


def private_uses(source, namespace):
    """Return the names of Textual that a module imports, inherits or reaches for in an object."""
    tree = ast.parse(source)
    imported, inherited, reached, own = set(), set(), set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.Import() | ast.ImportFrom():
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                paths = (prefix + alias.name for alias in node.names)
                found = (path for path in paths if re.match(r"textual\b.*\._", path))
                imported |= {path.rpartition(".")[2] for path in found}
            case ast.ClassDef(name=name):
                inherited |= set(names_in(node)) & textual_names_of(namespace.get(name, object))
            case ast.Attribute(value=ast.Name(id="self"), attr=name) | ast.FunctionDef(name=name):
                own.add(name)
            case ast.Attribute(attr=name):
                reached.add(name)
            case ast.Call(
                func=ast.Name(id="getattr" | "hasattr" | "setattr"),
                args=[_, ast.Constant(value=str(name)), *_],
            ):
                reached.add(name)
    return imported | set(filter(is_private, inherited | (reached - own)))


def test_the_list_is_what_the_source_uses():
    """Only ui may import Textual, which import-linter checks."""
    uses = {}
    for file in ROOT.glob("zeph_tui/ui/**/*.py"):
        module = import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
        if found := private_uses(file.read_text("utf-8"), vars(module)):
            uses[file] = found
    assert set().union(*uses.values()) == {name for names in GUARDED.values() for name in names}
    assert {file.parent.name for file in uses} == {"terminal"}


@pytest.mark.parametrize(("owner", "names"), [*GUARDED.items(), *MEMBERS.items()])
def test_textual_has_each_listed_name(owner, names):
    assert set(names) <= textual_names_of(pkgutil.resolve_name(owner))


def test_the_timer_that_we_replace_still_sets_the_frame_rate():
    assert "UPDATE_PERIOD" in Screen._update_timer.fget.__code__.co_names


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("from textual._wait import wait_for_idle", {"wait_for_idle"}),
        ("import textual._wait", {"_wait"}),
        ("from textual.keys import _normalize_key_list", {"_normalize_key_list"}),
        ("def f(app): app._filters.clear()", {"_filters"}),
        ("def f(app): getattr(app, '_filters')", {"_filters"}),
        ("class A(Screen):\n def _on_idle(self): pass", {"_on_idle"}),
        ("class A(Screen):\n def f(self): self._dirty_widgets = 1", {"_dirty_widgets"}),
        ("class A(Screen):\n def _ours(self, other): other._ours(self._too)", set()),
    ],
)
def test_every_kind_of_use_is_found(source, found):
    namespace = {"Screen": Screen, "__name__": __name__}
    exec(source, namespace)
    assert private_uses(source, namespace) == found
