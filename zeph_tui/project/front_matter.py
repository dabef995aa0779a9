"""The YAML between two `---` lines at the top of a command or a skill."""

import re
from collections.abc import Mapping
from pathlib import Path

from zeph_tui.base.decoding import look_alike_in
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line, size_in_words

MAX_CHARACTERS = 20_000
_FENCE = r"(?m)^---[^\S\n]*$"
_KEY = r"[\w-]+[^\S\n]*"
_OPENING = rf"\s*---[^\S\n]*\n(?:[^\S\n]*+(?:#.*)?\n)*+[^\S\n]*+(?:[\"']?{_KEY}[\"']?[:=]|---)"
# Other clients take `description: Use when: asked` and `argument-hint: [a] [b]`. YAML does not.
_SLIPS = r"""[^"'\n].*(?:: |:$|[\]}]).*|[*@`].*|"[^"\n]*" +[^#\s].*"""
_UNQUOTED = rf"(?m)^({_KEY}:) ++(?![|>&!#]|[\[{{][^\]}}\n]*$)({_SLIPS})"
_TEXTS = ("name", "description", "model", "effort")


def has_front_matter(text: str) -> bool:
    """A `---` with no key after it is a rule in the prompt."""
    return bool(re.match(_OPENING, text))


def split_front_matter(text: str, file: Path) -> tuple[Mapping[str, str], str]:
    """Return the values as text, by their keys in lower case with hyphens, and the rest."""
    before, *rest = re.split(_FENCE, text.replace("---", "\n---", 1), maxsplit=2)
    if len(rest) < 2:
        raise UserError(f"{file} has no second --- line to end its front matter.")
    if len(rest[0]) > MAX_CHARACTERS:
        limit = size_in_words(MAX_CHARACTERS)
        raise UserError(f"{file} has over {limit} of front matter. Move some below the second ---.")
    return _fields("\n" * (before.count("\n") - 1) + rest[0].replace("\xa0", " "), file), rest[1]


def _fields(source: str, file: Path) -> dict[str, str]:
    """Only the tree of nodes is built. So no tag makes an object, and no alias is ever copied."""
    import yaml

    first_error = None
    for text in (source, _mended(source)):
        try:
            top = yaml.compose(text, yaml.BaseLoader)
            break
        except (yaml.YAMLError, RecursionError) as error:
            first_error = first_error or error
    else:
        raise UserError(f"{file} is not valid YAML{_cause(first_error, source)}")
    if top and not isinstance(top, yaml.MappingNode):
        raise UserError(f"{file} has no `key: value` lines between its --- lines.")
    fields: dict[str, str] = {}
    for key_node, node in top.value if top else ():
        key = text[key_node.start_mark.index : key_node.end_mark.index]
        key = key.strip("\"'").strip().lower().replace("_", "-")
        is_text = isinstance(node, yaml.ScalarNode)
        if key in _TEXTS and (key in fields or not is_text):
            raise UserError(f"{file}: give {key} once, as text in quotes.")
        written = text[node.start_mark.index : node.end_mark.index]
        fields[key] = (node.value if is_text else written).strip()
    return fields


def _mended(source: str) -> str:
    return re.sub(_UNQUOTED, r"\1 >-\n \2", source.replace("\t", " "))


def _cause(error: Exception | None, source: str) -> str:
    if not (mark := getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)):
        return ": it is nested too deeply, or holds a control character."
    advice = look_alike_in(source.split("\n")[mark.line]) or " Check its quotes and indents."
    return f" at line {mark.line + 1}: {one_line(getattr(error, 'problem', ''), 80)}.{advice}"
