import pytest

from tests.support.chat import effort_in
from zeph_tui.commands import REGISTRY
from zeph_tui.config.loading import load_settings
from zeph_tui.ui.keys.defaults import CHAT_KEYS, EDITING_KEYS, MESSAGE_KEYS
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.keys.names import key_label


@pytest.fixture
def keymap(write_config):
    def keymap(lines):
        write_config(f"[keys]\n{lines}")
        return Keymap(load_settings())

    return keymap


@pytest.mark.parametrize(
    ("keys", "draft"),
    [
        ("ctrl+a X ctrl+e Y", "Xone two threeY"),
        ("ctrl+b ctrl+b ctrl+f X", "one two threXe"),
        ("alt+b alt+b alt+f X", "one twoX three"),
        ("ctrl+a ctrl+d alt+d", " two three"),
        ("ctrl+w ctrl+w ctrl+a ctrl+y", "two threeone "),
        ("/ a . b ctrl+w", "one two "),
        ("alt+b ctrl+k ctrl+a ctrl+y", "threeone two "),
        ("alt+b ctrl+u ctrl+e ctrl+y", "threeone two "),
        ("ctrl+u ctrl+underscore", "one two three"),
        ("ctrl+j X ctrl+p ctrl+e ctrl+k ctrl+n", "one two threeX"),
    ],
)
async def test_readline(launch, keys, draft):
    async with launch() as user:
        await user.press(*"one two three", *keys.split())
        assert user.draft == draft and not user.view.overlay


async def test_rebound_keys_work_and_are_hinted(launch, configure, server):
    configure(
        '[keys]\nmodel = "F5"\nsend = "ctrl+x"\nnew_line = "enter"\nstats = ["Alt-S"]\nyank = []\n'
        '[keys.messages]\nretry = "!"'
    )
    async with launch(size=(120, 30)) as user:
        assert "F5 model" in user.status and "Ctrl+T" not in user.screen and "!" not in user.screen
        await user.press("ctrl+t", "h", "enter", "i", "ctrl+w", "ctrl+y", "o")
        assert user.draft == "h\no" and "Enter new line" in user.status
        await user.press("ctrl+x")
        await user.sees("tok/s")
        await user.press("f5", "right", "enter", "tab")
        await user.sees("! retry")
        await user.press("exclamation_mark")
        await user.until(lambda: len(server.received) == 2)
        assert effort_in(server.body) == "high"
        await user.press("alt+s")
        await user.sees("By effort")


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('modell = "f5"', "keys.modell: no action has this name. Did you mean model?"),
        ('model = "ctrl+pgeup"', "is not a key. Did you mean pageup?"),
        ('model = "hyperr+x"', "is not a key"),
        ('model = ""', "is not a key"),
        ("model = 5", "is not a key"),
        ('model = "m"', "needed for typing"),
        ('model = "ctrl+m"', "terminals send ctrl+m as Enter"),
        ('model = "enter"', "Enter clashes with send"),
        ("send = []", "it needs a key"),
        ('messages = "f5"', "no action has this name"),
        ('messages.close = "nope"', "keys.messages.close"),
    ],
)
def test_a_wrong_entry_leaves_the_defaults_and_says_why(keymap, lines, said):
    found, default = keymap(lines), Keymap()
    assert (found.chat.keys, found.messages.keys) == (default.chat.keys, default.messages.keys)
    assert said in found.warning and "config.toml: keys." in found.warning
    assert "\n" not in found.warning


def test_clashes(keymap):
    found = keymap('model = "f5"\nstats = "F5"')
    assert found.commands["f5"] == "model" and "stats: F5 clashes with model" in found.warning
    shared = keymap('find = ["ctrl+f", "f5"]')
    assert (shared.commands["ctrl+f"], shared.editing["ctrl+f"]) == ("find", "char-right")
    assert not keymap('find = ["ctrl+f", "f5"]\nchar-right = "ctrl+f"').warning
    swapped = keymap('model = "f2"\nhistory = "Control + T"')
    assert (swapped.label("history"), swapped.warning) == ("Ctrl+T", "")


@pytest.mark.parametrize(
    ("scope", "action", "key", "loser", "left"),
    [
        ("chat", "model", "ctrl+p", "earlier-prompt", ["up"]),
        ("chat", "stats", "f9", "step-effort-down", ["ctrl+shift+tab"]),
        ("chat", "stats", "ctrl+t", "model", []),
        ("chat", "stats", "ctrl+y", "yank", []),
        ("messages", "retry", "u", "half-page-up", ["ctrl+u"]),
        ("picker", "next", "escape", "close", ["ctrl+c"]),
    ],
)
def test_a_key_is_taken_from_the_action_that_had_it(keymap, scope, action, key, loser, left):
    found = keymap(f'{action} = "{key}"' if scope == "chat" else f'{scope}.{action} = "{key}"')
    expected = getattr(Keymap(), scope).keys | {action: [key], loser: left}
    assert (getattr(found, scope).keys, found.warning) == (expected, "")


def test_a_needed_action_keeps_a_key(keymap):
    found = keymap('picker.next = "ctrl+c"\npicker.previous = "escape"')
    assert found.warning.endswith("keys.picker.previous: Esc clashes with close. It is ignored.")
    assert found.picker.keys == Keymap().picker.keys | {"next": ["ctrl+c"], "close": ["escape"]}
    # Once the entry for send is ignored, Enter is its only key again.
    found = keymap('model = "enter"\nsend = "escape"')
    assert found.chat.keys == Keymap().chat.keys and found.warning.count("It is ignored.") == 2


def test_the_defaults_do_not_clash_and_need_no_extended_protocol():
    commands = [command.key for command in REGISTRY if command.key]
    for names in (
        [name for key in CHAT_KEYS for name in key.names.split()] + commands,
        [name for key in EDITING_KEYS for name in key.names.split()],
        [name for key in MESSAGE_KEYS for name in key.names.split()],
    ):
        assert len(names) == len(set(names))
    firsts = [key.names.split()[0] for key in (*CHAT_KEYS, *EDITING_KEYS)] + commands
    assert not [name for name in firsts if "+enter" in name or "ctrl+shift" in name]
    bindable = [c.name for c in REGISTRY if c.runs_alone and c.name not in ("undo", "redo")]
    assert len(Keymap().chat.keys) == len(CHAT_KEYS + EDITING_KEYS) + len(bindable)


async def test_f1_lists_every_key(launch):
    async with launch(size=(140, 150)) as user:
        await user.press("f1")
        keymap = user.app.keymap
        bound = [*keymap.controls, *keymap.editing, *keymap.commands]
        bound += [name for panel in keymap.panels.values() for name in panel.among(panel.keys)]
        assert not [name for name in bound if key_label(name) not in user.screen]
