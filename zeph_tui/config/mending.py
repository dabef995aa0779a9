"""Undoing what a word processor, a web page or another language's habits do to TOML."""

import re

_SPACES = r"\xa0\u2000-\u200a\u202f\u3000"
_INVISIBLE = r"\u200b\u2060\ufeff"
_PIECE = re.compile(
    "|".join(
        [
            # Comments and strings are the user's words, so these match first and are kept.
            r"#.*",
            r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}',
            r"'''(?:[^']|'(?!''))*+'{0,5}",
            r'"(?:[^"\\\n]|\\.)*+"?',
            r"'[^'\n]*+'?",
            # With a third quote between them, it is anybody's guess which two are the pair.
            r'(?:[“”]|(?P<low>„))(?P<double>[^“”„"\n]*+)(?(low)[“”]|”)',
            r"[‘’](?P<single>[^‘’'\n]*+)’",
            rf"(?P<space>[{_SPACES}])",
            rf"(?P<invisible>[{_INVISIBLE}])",
            r"(?<![\w.-])(?P<flag>(?i:true|false))(?![\w.-]|[ \t]*+=)",
        ]
    )
)


def mended(text: str) -> str:
    """Return the text with plain quotes, plain spaces and lower-case booleans. No line moves."""
    return _PIECE.sub(_plain, text)


def _plain(piece: re.Match[str]) -> str:
    match piece.lastgroup:
        case "double":
            return f'"{piece["double"]}"'
        case "single":
            return f"'{piece['single']}'"
        case "space":
            return " "
        case "invisible":
            return ""
        case "flag":
            return piece[0].lower()
    return piece[0]
