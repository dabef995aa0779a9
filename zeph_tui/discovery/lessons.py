"""The choices that servers have refused, by address and model."""

import time
from pathlib import Path
from typing import NamedTuple

from zeph_tui.config.files import recall_json, remember_json
from zeph_tui.config.folders import data_folder
from zeph_tui.providers.lenient import objects_at, size_at, text_at

# Models gain levels and gateways get fixed, so a refusal is tried again in time.
KEPT_DAYS = 14


class Lesson(NamedTuple):
    server: str
    model: str
    choice: str
    at: int


def _file() -> Path:
    return data_folder() / "refusals.json"


def recall_lessons() -> list[Lesson]:
    lessons = (
        Lesson(
            text_at(item, "server"),
            text_at(item, "model"),
            text_at(item, "choice"),
            size_at(item, "at") or 0,
        )
        for item in objects_at(recall_json(_file()), "refusals")
    )
    return [lesson for lesson in lessons if abs(time.time() - lesson.at) < KEPT_DAYS * 24 * 3600]


def refused_at(server: str, lessons: list[Lesson]) -> dict[str, tuple[str, ...]]:
    refused: dict[str, tuple[str, ...]] = {}
    for lesson in lessons:
        if lesson.server == server:
            refused[lesson.model] = (*refused.get(lesson.model, ()), lesson.choice)
    return refused


def remember_lesson(server: str, model: str, choice: str) -> None:
    others = [old for old in recall_lessons() if old[:3] != (server, model, choice)]
    _store([*others, Lesson(server, model, choice, int(time.time()))])


def forget_lessons() -> None:
    if _file().exists():
        _store([])


def _store(lessons: list[Lesson]) -> None:
    remember_json(_file(), {"refusals": [lesson._asdict() for lesson in lessons]})
