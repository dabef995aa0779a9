"""Large pastes, which stand in the composer as one line each."""

import re

from zeph_tui.base.text import counted

_MAX_LINES, _MAX_CHARACTERS = 10, 1000
_FOLD = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._count = 0

    def folded(self, text: str) -> str:
        """Return what to put in the composer for a paste."""
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= _MAX_LINES and len(text) <= _MAX_CHARACTERS:
            return text
        self._count += 1
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        self._texts[fold := f"[Pasted #{self._count}: {size}]"] = text
        return fold

    def unfold(self, typed: str) -> str:
        return _FOLD.sub(lambda match: self._texts.get(match[0], match[0]), typed)

    def adopt(self, typed: str, pastes: dict[str, str]) -> str:
        """Return another run's draft with its pastes folded here."""
        return _FOLD.sub(lambda match: self.folded(pastes.get(match[0], match[0])), typed)

    def broken_in(self, typed: str) -> str:
        """Return a fold that has been edited, and would be sent in place of its paste, or ""."""
        rest = _FOLD.sub(lambda match: "" if match[0] in self._texts else match[0], typed)
        return next((fold for fold in self._texts if fold[1 : fold.index(":") + 1] in rest), "")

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
