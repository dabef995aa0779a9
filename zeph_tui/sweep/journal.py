"""The replies that a sweep has paid for, so that running it again sends only what is missing."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.config.files import PRIVATE, data_folder
from zeph_tui.providers.lenient import amount_at, count_at, flag_at, text_at, words_at
from zeph_tui.sweep.results import Reply


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def journal_file(cases: Path) -> Path:
    return data_folder() / "sweeps" / f"{digest(str(cases.resolve()))[:12]}.jsonl"


class Journal:
    """A line for each reply, under a digest of its request. With no file, nothing is kept."""

    def __init__(self, file: Path | None) -> None:
        self.file = file
        self.replies: dict[str, Reply] = {}
        self._append("")  # If it cannot be written, say so before anything is paid for.
        for line in file.read_bytes().splitlines() if file else ():
            with suppress(ValueError):  # The last line is cut short if the sweep was killed.
                self._load_row(json.loads(line))

    def add(self, key: str, reply: Reply) -> None:
        self.replies[key] = reply
        row = {
            "key": key,
            "text": reply.text,
            "seconds": reply.seconds,
            "output_tokens": reply.output_tokens,
            "reasoning_tokens": reply.reasoning_tokens,
            "cost_usd": reply.cost_usd,
            "cut_off": reply.is_cut_off,
            "passed": reply.has_passed,
            "changed_tests": reply.changed_tests,
        }
        self._append(f"\n{json.dumps(row)}")

    def _append(self, text: str) -> None:
        if not self.file:
            return
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.file.touch(PRIVATE)
            with self.file.open("a", encoding="utf-8") as stream:
                stream.write(text)
        except OSError as error:
            raise UserError(f"Cannot keep the replies in {self.file}: {error.strerror}.") from None

    def _load_row(self, row: object) -> None:
        if (seconds := amount_at(row, "seconds")) is not None:
            self.replies[text_at(row, "key")] = Reply(
                text_at(row, "text"),
                seconds,
                count_at(row, "output_tokens"),
                count_at(row, "reasoning_tokens"),
                amount_at(row, "cost_usd"),
                bool(flag_at(row, "cut_off")),
                bool(flag_at(row, "passed")),
                tuple(words_at(row, "changed_tests")),
            )
