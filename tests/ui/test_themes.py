import codecs

import pytest
from rich.color import ColorType

from zeph_tui.base.errors import UserError
from zeph_tui.config.files import config_file
from zeph_tui.config.loading import load_settings
from zeph_tui.config.themes import find_theme, load_theme, theme_names
from zeph_tui.ui.render.lines import BLANK, Block
from zeph_tui.ui.render.styles import STAND_INS
from zeph_tui.ui.transcript.entries import Fixed

SHIPPED = ["dark", "high-contrast", "light", "terminal"]
PAINTED = SHIPPED[:3]
REPLY = "# Title\n\nPlain `inline` [link](https://example.org)\n\n```python\ndef f(): 1  # so\n```"


@pytest.fixture(autouse=True)
def a_plain_terminal(home, monkeypatch):
    monkeypatch.delenv("COLORFGBG", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)


def write_theme(content, name="mine.toml"):
    file = config_file().parent / "themes" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def contrast(*colors):
    """As WCAG 2 defines it."""

    def luminance(color):
        channels = [value / 255 for value in bytes.fromhex(color[1:])]
        r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b

    darker, lighter = sorted(map(luminance, colors))
    return (lighter + 0.05) / (darker + 0.05)


def segments(user):
    return [part for strip in user.app.screen._compositor.render_strips() for part in strip]


def style_of(user, text):
    return next(part.style for part in segments(user) if part.text.strip().startswith(text))


async def every_screen(user):
    """Yield the segments of a reply with a selection, the palette, the picker and the history."""
    await user.ask("hi")
    await user.pilot.double_click(offset=user.place_of("inline"))
    steps = [(), ("x", "shift+left"), ("backspace", "/"), ("backspace", "ctrl+t")]
    for keys in [*steps, ("escape", *"/history", "enter")]:
        await user.press(*keys)
        for part in segments(user):
            yield part


def test_every_shipped_theme_colours_every_role():
    assert theme_names() == SHIPPED
    assert "effort.auto" in STAND_INS and len(set(STAND_INS.values())) == len(STAND_INS)
    for name in SHIPPED:
        assert load_theme(name).colors.keys() == STAND_INS.keys()


@pytest.mark.parametrize("name", PAINTED)
def test_every_text_colour_stands_out_on_every_background(name):
    colors = dict(load_theme(name).colors)
    background, surface, selection, _ = (
        colors.pop(f"colors.{role}") for role in ("background", "surface", "selection", "border")
    )
    pairs = [(color, paper) for color in colors.values() for paper in (background, surface)]
    least = 7 if name == "high-contrast" else 4.5
    assert [p for p in [*pairs, (colors["colors.text"], selection)] if contrast(*p) < least] == []


@pytest.mark.parametrize("name", PAINTED)
async def test_all_text_on_screen_has_contrast(launch, server, name):
    server.will(text=REPLY)
    async with launch() as user:
        user.app.show_theme(load_theme(name), keep=True)
        async for text, style, _ in every_screen(user):
            assert style.bgcolor.name in load_theme(name).colors.values(), text
            if any(character.isalnum() for character in text):
                assert contrast(style.color.name, style.bgcolor.name) >= 4.5, text


async def test_the_terminal_theme_paints_no_background_and_no_rgb(launch, server):
    server.will(text=REPLY)
    async with launch() as user:
        user.app.show_theme(load_theme("terminal"), keep=True)
        styles = [part.style async for part in every_screen(user)]
        assert {style.bgcolor for style in styles} == {None}
        assert {style.color.type for style in styles if style.color} == {ColorType.STANDARD}


async def test_with_no_color_selections_and_effort_still_show(launch, server, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    server.will(text=REPLY)
    async with launch() as user:
        await user.enter("/effort high")
        parts = [part async for part in every_screen(user)]
        assert {(part.style.color, part.style.bgcolor) for part in parts} == {(None, None)}
        assert {"inline", "x", "[high]"} <= {part.text for part in parts if part.style.reverse}


async def test_a_new_theme_restyles_everything_and_draws_nothing_again(launch, server):
    server.will(text=REPLY)
    async with launch() as user:
        await user.enter("/effort high")
        await user.ask("hi")
        drawn = []
        user.view.transcript.add(Fixed([Block(lambda width: drawn.append(width) or [BLANK])]))
        light = load_theme("light")
        user.app.show_theme(light, keep=True)
        await user.pilot.pause()
        assert len(drawn) == 1
        roles = {"Plain": "colors.text", "def": "code.keyword", "high": "effort.high"}
        for text, role in {**roles, "╭": "colors.border"}.items():
            assert style_of(user, text).color.name == light.colors[role]


@pytest.mark.parametrize(
    ("variable", "name"),
    [("0;15", "light"), ("0;default;7", "light"), ("15;0", "dark"), ("7;8", "dark"), ("x", "dark")],
)
def test_the_default_follows_the_terminal(monkeypatch, variable, name):
    monkeypatch.setenv("COLORFGBG", variable)
    assert load_theme().name == name and load_theme("dark").name == "dark"


@pytest.mark.parametrize(
    "content",
    [
        '[colors]\naccent = "#ff00aa"\nerror = "bright_red"\n[code]',
        '[ Colours ]\r\n" ACCENT " = " #F0A "\r\nError = "Bright Red"\r\n',
        codecs.BOM_UTF8 + b'colors.accent = "FF00AA"\ncolors.error = "bright-red"',
        '[colors]\naccent = "#ff00aa"\nerror = "bright_red"'.encode("utf-16"),
    ],
)
def test_a_users_theme_may_give_only_some_keys(content):
    write_theme(content, "Mine.TOML")
    assert theme_names() == [*SHIPPED, "mine"]
    given = {"colors.accent": "#ff00aa", "colors.error": "bright_red"}
    assert load_theme(" MINE ").colors == load_theme("dark").colors | given


@pytest.mark.parametrize(
    ("background", "base"),
    [("#fdf6e3", "light"), ("#002b36", "dark"), ("white", "light"), ("default", "terminal")],
)
def test_the_keys_left_out_suit_the_background(background, base):
    write_theme(f'colors.background = "{background}"')
    assert load_theme("mine").colors["code.string"] == load_theme(base).colors["code.string"]


def test_a_users_file_can_adjust_a_shipped_theme():
    before = load_theme("light").colors
    write_theme('code.string = "red"', "light.toml")
    assert load_theme("light").colors == before | {"code.string": "red"}


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('[colors]\nacent = "red"\ntext = 1', "line 2: colors.acent: unknown key. Did you mean"),
        ('[code]\nstring = "#12"', "line 2: code.string: write a colour"),
        ("[effort]\nhigh = [3]", "effort.high: write a colour"),
        ('colors.text = "reverse"', "colors.text: write a colour"),
        ('[colors]\ntext = "red"\nTEXT = "red"', "colors.TEXT: is set twice"),
        ('colors = "red"', "colors: unknown key"),
        ("[colors", "not valid TOML"),
    ],
)
def test_a_broken_theme_falls_back_with_one_message(content, named):
    file = write_theme(content)
    theme, warning = find_theme("mine")
    assert theme.name == "dark" and "\n" not in warning
    assert str(file) in warning and named in warning


def test_a_missing_theme():
    theme, warning = find_theme("ligth")
    assert theme.name == "dark" and "Did you mean light?" in warning and "ligth.toml" in warning
    assert find_theme("light") == (load_theme("light"), "")
    with pytest.raises(UserError, match="not a theme"):
        load_theme("../config")


async def test_the_command_previews_and_saves(launch, configure):
    def paper():
        return next(iter(user.app.screen._compositor.render_strips()[0])).style.bgcolor.name

    dark, light = (load_theme(name).colors["colors.background"] for name in ("dark", "light"))
    configure('# mine\n[keys]\ntheme = "f5"')
    async with launch() as user:
        await user.press(*"a draft", "f5", "down", "down")
        assert "› light" in user.screen and paper() == light
        await user.press("escape")
        assert (paper(), user.draft, load_settings().theme) == (dark, "a draft", "")
        await user.press("ctrl+u", *"/theme", "enter", "down", "down", "enter")
        assert (paper(), user.draft, load_settings().theme) == (light, "", "light")
        await user.enter("/theme nope")
        assert "is not a theme" in user.screen and paper() == light
    assert "# mine" in load_settings().file.read_text()
