"""Links and footnotes that are defined apart from where they are used."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.common.utils import normalizeReference

from zeph_tui.base.markdown import LINK_DEFINITION
from zeph_tui.ui.render.outline import Leaf

_FOOTNOTE_DEFINITION = re.compile(r"^\[\^([^\s\[\]]{1,100})\]:", re.MULTILINE)
# Code is matched only to be passed over. A label before ( or [ is the text of another link.
_USE = re.compile(r"`[^`\n]*+`|(?<!\\)\[([^\[\]]{1,200}+)\](?!\(|\[[^\]])")


class References(NamedTuple):
    links: Mapping[str, Mapping[str, str]]  # By label, in the form that markdown-it reads.
    footnotes: Mapping[str, int]  # Each label's number.

    def without_definitions(self, leaves: Sequence[Leaf]) -> list[Leaf]:
        """Drop the definitions that are shown where they are used. Any other stays in view."""
        kept: list[Leaf] = []
        waiting, gap = set(self.links), False
        for leaf in leaves:
            if (definition := _definition(leaf)) and definition[0] in waiting:
                waiting.remove(definition[0])
                gap = gap or leaf.gap
            else:
                kept.append(leaf._replace(gap=bool(kept) and (gap or leaf.gap)))
                gap = False
        return kept


NO_REFERENCES = References({}, {})


def references_in(leaves: Sequence[Leaf]) -> References:
    """Return what is both defined and used. The first definition of a label counts."""
    links = dict(filter(None, map(_definition, reversed(leaves))))
    prose = [leaf.text for leaf in leaves if leaf.kind in ("text", "table") and "[" in leaf.text]
    notes = {f"^{label}" for text in prose for label in _FOOTNOTE_DEFINITION.findall(text)}
    used = dict.fromkeys(label for text in prose for label in _USE.findall(text))
    return References(
        {label: links[label] for label in map(normalizeReference, used) if label in links},
        {label[1:]: n for n, label in enumerate(filter(notes.__contains__, used), 1)},
    )


def _definition(leaf: Leaf) -> tuple[str, dict[str, str]] | None:
    if leaf.kind != "definition" or not (match := LINK_DEFINITION.match(leaf.text)):
        return None
    link = {"href": normalizeLink(match["target"]), "title": match["title"] or ""}
    return normalizeReference(match["label"]), link
