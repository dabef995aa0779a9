"""A file of cases, as JSON lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.decoding import json_fault, read_file
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable, one_line
from zeph_tui.project.attachments import BinaryError, decoded

MAX_CASES = 10_000
_MAX_FILE_BYTES = 20_000_000
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 20
_THOUSANDS_OR_DECIMAL = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_MAX_CHECK_CHARACTERS = 20_000
Row = tuple[int, Mapping[str, object]]


class Case(NamedTuple):
    prompt: str
    expect: str | None
    check: str = ""  # A job's, with the commit that it starts from.
    commit: str = ""


def read_cases(file: Path, encoding: str | None = None, *, judge: str = "expect") -> list[Case]:
    """`judge` is the field that each case needs beside its prompt: expect, check or none."""
    try:
        text, has_stray_bytes = decoded(
            read_file(file, _MAX_FILE_BYTES, "Split it."), str(file), encoding
        )
    except BinaryError:
        raise UserError(f"{file} is binary, as a workbook is. Save it as CSV UTF-8.") from None
    if has_stray_bytes:  # One wrong letter in what is expected would fail every answer.
        raise UserError(
            f"{file} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its "
            "encoding, as in --encoding cp1252."
        )
    columns = ("prompt", judge) if judge else ("prompt",)
    is_json = text.lstrip().startswith(("{", "[")) or file.suffix.lower() == ".jsonl"
    rows = _json_rows(text, file, columns) if is_json else _csv_rows(text, file, columns)
    cases = [
        _case(row, f"Line {line} of {file}", columns) for line, row in islice(rows, MAX_CASES + 1)
    ]
    if not cases:
        raise UserError(f"{file} has no cases. Each needs {' and '.join(columns)}.")
    if len(cases) > MAX_CASES:
        raise UserError(f"{file} has more than {MAX_CASES:,} cases. Split it.")
    return cases


def _case(row: Mapping[str, object], place: str, columns: tuple[str, ...]) -> Case:
    for name in columns:
        if name not in row:
            raise UserError(f"{place} has no {name}. It has: {_listed(row)}.{_advice(name, row)}")
    names = (*columns, "commit" if "check" in columns else "expect")
    texts = {name: _text(row.get(name), name, place) or "" for name in names}
    for name in columns:
        if not texts[name]:
            raise UserError(f"{place} has an empty {name}.{_advice(name, ())}")
    check = texts.get("check", "").replace("\xa0", " ")  # Pasted from a page, it parts no words.
    if "\0" in check or len(check) > _MAX_CHECK_CHARACTERS:
        raise UserError(
            f"{place}: check must be a command of up to {_MAX_CHECK_CHARACTERS:,} characters, "
            "with no NUL. Put a longer one in a script."
        )
    return Case(texts["prompt"], texts.get("expect") or None, check, texts.get("commit", ""))


def _text(value: object, name: str, place: str) -> str | None:
    if isinstance(value, list | dict):
        raise UserError(f"{place}: {name} must be text or a number.")
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value)
    return encodable(text).strip() or None


def _json_rows(text: str, file: Path, columns: tuple[str, ...]) -> Iterator[Row]:
    form = f"Each line is {json.dumps(dict.fromkeys(columns, '…'), ensure_ascii=False)}."
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line.strip(), parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise UserError(
                f"Line {number} of {file} is not valid JSON.{json_fault(error)} {form}"
            ) from None
        if not isinstance(row, dict):
            raise UserError(f"Line {number} of {file} is not a JSON object. {form}")
        yield number, {_name(key): value for key, value in row.items()}


def _csv_rows(text: str, file: Path, columns: tuple[str, ...]) -> Iterator[Row]:
    if not text.strip():
        return
    separator, header_line, header = _header(text, file, columns)
    names = list(map(_name, header))
    for name in (*columns, *({"commit"} & set(names) if "check" in columns else ())):
        if names.count(name) != 1:
            fault = f"two {name} columns" if name in names else f"no {name} column"
            raise UserError(f"{file} has {fault}. It has: {_listed(header)}.{_advice(name, names)}")
    for line, cells in _records(text, separator, file):
        if line <= header_line or list(map(_name, cells)) == names:
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            raise UserError(
                f"Line {line} of {file} has more cells than the header. "
                f'Put "double quotes" around any text that holds {separator!r}.'
            )
        row = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        # Spreadsheets write semicolons where the comma is the decimal mark.
        if separator == ";" and _THOUSANDS_OR_DECIMAL.fullmatch(row.get("expect", "").strip()):
            raise UserError(
                f"Line {line} of {file}: {row['expect']} may have a decimal or a thousands mark. "
                "Leave out a thousands mark, or add a 0 after the decimals."
            )
        yield line, row


def _header(text: str, file: Path, columns: tuple[str, ...]) -> tuple[str, int, list[str]]:
    """Find the row that names the columns, below any title, and the separator that it uses."""
    tops: list[tuple[str, int, list[str]]] = []
    for separator in _SEPARATORS:
        with suppress(UserError):  # Under the wrong separator, quotes look misplaced.
            for line, cells in islice(_records(text, separator, file), _ROWS_ABOVE_HEADER):
                tops.append((separator, line, cells))
    if not tops:
        raise UserError(f"{file} has no header row. Its columns must be {' and '.join(columns)}.")

    def fit(top: tuple[str, int, list[str]]) -> tuple[int, int, int]:
        return len({*columns, "expect"} & set(map(_name, top[2]))), -top[1], len(top[2])

    return max(tops, key=fit)


def _records(text: str, separator: str, file: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not blank, with the line that it starts on."""
    csv.field_size_limit(_MAX_FILE_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"Line {line} of {file} has a double quote that is not closed, or text after one. "
            'Within quotes, write each " twice.'
        ) from None


def _name(heading: str) -> str:
    return heading.strip().lower()


def _listed(names: Iterable[str]) -> str:
    return one_line(", ".join(name.strip() for name in names if name.strip()), 200) or "nothing"


def _advice(missing: str, present: Collection[str]) -> str:
    if missing == "check":
        return " A job needs a command that passes once it is done."
    if missing == "expect" and "check" in present:
        return " For a sweep of jobs, add --mode agent."
    return " Add it, or judge the answers with --check." if missing == "expect" else ""
