"""The keys in force: the defaults, with the config's [keys] laid over them."""

from collections.abc import Iterable, Mapping, Sequence

from zeph_tui.base.errors import BusyError, UserError, did_you_mean
from zeph_tui.commands import REGISTRY
from zeph_tui.config.schema import Settings
from zeph_tui.ui.keys.defaults import (
    CHAT_KEYS,
    CHAT_NUMBERS,
    COMPARISON_KEYS,
    EDITING_KEYS,
    HISTORY_KEYS,
    MESSAGE_KEYS,
    PICKER_KEYS,
    Key,
)
from zeph_tui.ui.keys.names import key_label, read_key_name
from zeph_tui.ui.terminal.key_codes import SAME_KEY

_ARROWS = {"Up/Down": "↑↓", "Left/Right": "←→"}


class Scope:
    """Actions that are live at the same time, each with its keys."""

    def __init__(
        self, defaults: Sequence[Key], *, needed: Sequence[str] = (), may_type: bool = False
    ) -> None:
        self.keys = {key.action: key.names.split() for key in defaults}
        self._needed = needed  # These must keep a key.
        self._may_type = may_type

    def action(self, key: str) -> str | None:
        return next((action for action, names in self.keys.items() if key in names), None)

    def among(self, actions: Iterable[str]) -> dict[str, str]:
        """Return the action for each key."""
        return {name: action for action in actions for name in self.keys[action]}

    def label(self, action: str) -> str:
        """Return the key to hint, or "" if the action has none."""
        return "".join(map(key_label, self.keys[action][:1]))

    def labels(self, action: str) -> list[str]:
        return list(map(key_label, self.keys[action]))

    def pair(self, back: str, forth: str) -> str:
        """Return the keys of two opposite actions, as one hint."""
        both = "/".join(filter(None, [self.label(back), self.label(forth)]))
        return _ARROWS.get(both, both)

    def hints(self, does: Mapping[str, str]) -> list[str]:
        """Put each action's key before the words for it. One with no key is left out."""
        return [f"{key} {words}" for action, words in does.items() if (key := self.label(action))]

    def rebind(self, table: Mapping[str, object]) -> list[tuple[str, str]]:
        """Apply the user's keys. Each is taken from the action that had it by default.

        Return the entries that are ignored, each with the reason.
        """
        wanted: dict[str, list[str]] = {}
        problems = []
        for name, value in table.items():
            try:
                action = self._action(name)
                wanted[action] = self._names(action, value, wanted)
            except UserError as error:
                problems.append((name, f"{error} It is ignored."))
        # Ignoring one entry gives its defaults back, which another entry may then take.
        while problem := self._last_key_taken(wanted):
            problems.append(problem)
            del wanted[problem[0]]
        taken = self._taken(wanted)
        for action, names in self.keys.items():
            self.keys[action] = wanted.get(action, [name for name in names if name not in taken])
        return problems

    def _action(self, name: str) -> str:
        action = name.strip().lower().replace("_", "-").removeprefix("/")
        if action not in self.keys:
            action = next((c.name for c in REGISTRY if action in c.aliases), action)
        if action not in self.keys:
            raise UserError(f"no action has this name.{did_you_mean(action, self.keys)}")
        return action

    def _names(self, action: str, value: object, earlier: Mapping[str, list[str]]) -> list[str]:
        items = value if isinstance(value, list) else [value]
        names = [read_key_name(item, may_type=self._may_type) for item in items]
        names += [SAME_KEY[name] for name in names if name in SAME_KEY]
        if not names and action in self._needed:
            raise UserError("it needs a key.")
        for other, theirs in earlier.items():
            by_default = set(self.keys[action]).intersection(self.keys[other])
            if shared := [name for name in names if name in theirs and name not in by_default]:
                raise UserError(f"{key_label(shared[0])} clashes with {other}.")
        return list(dict.fromkeys(names))

    def _taken(self, wanted: Mapping[str, list[str]]) -> dict[str, str]:
        """Return the keys that entries take from other actions, each with its new action.

        Two actions that share a key by default take turns, so neither takes it from the other.
        """
        pairs = ((name, action) for action, names in wanted.items() for name in names)
        return {name: action for name, action in pairs if name not in self.keys[action]}

    def _last_key_taken(self, wanted: Mapping[str, list[str]]) -> tuple[str, str] | None:
        """Find the entry that leaves a needed action without a key."""
        taken = self._taken(wanted)
        for needed in self._needed:
            if needed not in wanted and all(name in taken for name in self.keys[needed]):
                last = [name for name in taken if name in self.keys[needed]][-1]
                return taken[last], f"{key_label(last)} clashes with {needed}. It is ignored."
        return None


class Keymap:
    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        commands = {c.name: Key(c.name, c.key, c.help) for c in REGISTRY if c.runs_alone}
        del commands["undo"], commands["redo"]  # As actions, those names are the editor's.
        in_chat = [*CHAT_KEYS, *EDITING_KEYS, *commands.values()]
        self.chat = Scope(in_chat, needed=["send", "stop"])
        self.messages = Scope(MESSAGE_KEYS, needed=["close"], may_type=True)
        self.picker = Scope(PICKER_KEYS, needed=["choose", "close"])
        self.history = Scope(HISTORY_KEYS, needed=["open", "close"])
        self.comparison = Scope(COMPARISON_KEYS, needed=["close"], may_type=True)
        self.panels = {
            "messages": self.messages,
            "picker": self.picker,
            "history": self.history,
            "comparison": self.comparison,
        }

        table, problems = {}, []
        for name, value in settings.keys.items():
            if isinstance(value, dict) and (panel := self.panels.get(name.strip().lower())):
                problems += [(f"{name}.{at}", said) for at, said in panel.rebind(value)]
            else:
                table[name] = value
        problems += self.chat.rebind(table)
        self.warning = "\n".join(f"{settings.file}: keys.{at}: {said}" for at, said in problems)

        self.controls = self.chat.among(key.action for key in CHAT_KEYS)
        self.editing = self.chat.among(key.action for key in EDITING_KEYS)
        self.commands = self.chat.among(commands)
        self.chat_numbers = {key: n for key, n in CHAT_NUMBERS.items() if not self.chat.action(key)}
        self._commands = commands
        every = (self.chat, *self.panels.values())
        self.bound = {name for scope in every for name in scope.among(scope.keys)}
        self.bound.update(CHAT_NUMBERS)

    def explain(self, error: Exception) -> str:
        """Return an error's text, with the key that is the way out of it, if one is."""
        is_busy = isinstance(error, BusyError)
        return f"{error} {self.label('stop')} stops it." if is_busy else str(error)

    def label(self, action: str) -> str:
        """Return how to do something: its key, or the command if it has none."""
        return self.chat.label(action) or (f"/{action}" if action in self._commands else "")
