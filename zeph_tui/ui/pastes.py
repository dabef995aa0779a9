"""Large pastes, which stand in the composer as one line each."""

import re

from zeph_tui.text import counted

_MOST_LINES, _MOST_CHARACTERS = 10, 1000
_FOLD = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._count = 0

    def folded(self, text: str) -> str:
        """Return what to put in the composer for a paste."""
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= _MOST_LINES and len(text) <= _MOST_CHARACTERS:
            return text
        self._count += 1
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        self._texts[fold := f"[Pasted #{self._count}: {size}]"] = text
        return fold

    def unfold(self, typed: str) -> str:
        return _FOLD.sub(lambda match: self._texts.get(match[0], match[0]), typed)

    def within(self, typed: str) -> dict[str, str]:
        return {fold: self._texts[fold] for fold in _FOLD.findall(typed) if fold in self._texts}

    def refold(self, text: str, before: str) -> str:
        """Fold again the pastes of an earlier draft that an editor has left as they were."""
        for fold, pasted in self.within(before).items():
            text = text.replace(pasted.strip("\n"), fold, 1)
        return text

    def ending(self, text: str) -> str:
        """Return the fold that a text ends with, so that Backspace can take it whole."""
        fold = text[text.rfind("[") :]
        return fold if fold in self._texts else ""
