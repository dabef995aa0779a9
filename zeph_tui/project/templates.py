"""Prompts kept as files, the user's and the project's: templates, commands and skills."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH111, PTH113
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from zeph_tui.base.decoding import as_text, read_file
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.text import encodable, one_line
from zeph_tui.catalog.ids import newest_match
from zeph_tui.config.files import config_file
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import Preset, Settings
from zeph_tui.config.toml_file import TomlFile
from zeph_tui.config.validation import keys_at
from zeph_tui.project.attachments import AttachmentError, is_there
from zeph_tui.project.front_matter import has_front_matter, split_front_matter
from zeph_tui.project.mentions import mentions_in
from zeph_tui.project.placeholders import ARGUMENTS, Placeholders
from zeph_tui.project.project import Project
from zeph_tui.reasoning.levels import spoken

Kind = Literal["template", "command", "skill"]

PROJECT_FOLDER = Path(".zeph-tui", "prompts")
_COMMANDS = ".claude/commands"
_SKILLS = (".agents/skills", ".claude/skills")
_MAX_FILE_BYTES = 300_000
_MAX_FILLED = 30_000_000
_MAX_TEMPLATES = 500  # In one folder.
_MAX_DEPTH = 4
_MAX_WARNINGS = 5
_FENCE = r"(?m)^[ \t]*\+\+\+[ \t]*$"
_FAMILIES = ("haiku", "sonnet", "opus")
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")
# The keys of YAML front matter.
_SETTINGS = {key.replace("_", "-"): key for key in keys_at(Preset)} | {"effort": "reasoning_effort"}
_ABOUT = """
    name description when-to-use argument-hint arguments disable-model-invocation user-invocable
    license compatibility metadata
"""
_NOT_OBEYED = ("context", "agent", "shell")  # The user is told.
# To ignore one of these would run what its author forbade.
_GUARDS = {
    "hooks": "Put them in your config as [[hooks]]",
    "disallowed-tools": "Forbid those tools with a PreToolUse hook in your config",
}


class Template(NamedTuple):
    name: str
    body: str
    preset: Preset
    project: Path | None = None  # The root of the project that it came with.
    warnings: tuple[str, ...] = ()
    path: Path | None = None
    fields: Mapping[str, str] = {}  # Of YAML front matter.
    placeholders: Placeholders | None = None  # Our own form has only $ARGUMENTS.
    family: str = ""  # Such as haiku. It stands for a model only where the provider has one.
    folder_note: str = ""  # Where a skill's other files are.
    first_line: int = 1  # Of the body, in its file.

    def filled(self, prompt: str, outputs: Mapping[str, str] | None = None) -> str:
        """Put the prompt in its places, or at the end if it has none."""
        if self.body.count("$" if self.placeholders else ARGUMENTS) * len(prompt) > _MAX_FILLED:
            raise AttachmentError(f"With this prompt, the template {self.name} is far too long.")
        if self.placeholders:
            text = self.placeholders.filled(self.body, prompt, outputs or {})
            return f"{text}\n\n{self.folder_note}".strip()
        if ARGUMENTS not in self.body:
            return f"{self.body}\n\n{prompt}" if prompt.strip() else self.body
        return self.body.replace(ARGUMENTS, prompt).strip()

    def commands(self, prompt: str) -> list[str]:
        """Return the command lines whose output it quotes."""
        return self.placeholders.commands(self.body, prompt) if self.placeholders else []

    @property
    def takes_words(self) -> bool:
        places = self.placeholders
        return places.takes_words(self.body) if places else ARGUMENTS in self.body

    @property
    def with_fixed_values(self) -> str:
        """The body, for a model that has loaded it."""
        body = self.body
        for place, value in self.placeholders.fixed.items() if self.placeholders else ():
            body = body.replace(place, value)
        return body

    @property
    def description(self) -> str:
        return " ".join(filter(None, map(self.fields.get, ("description", "when-to-use"))))

    @property
    def is_for_models(self) -> bool:
        return self.fields.get("disable-model-invocation", "").lower() not in _YES

    @property
    def unused_keys(self) -> list[str]:
        return [key for key in self.fields if key not in (*_SETTINGS, *_ABOUT.split())]

    def on(self, provider: Provider) -> "Template":
        """Return this with the provider's newest model of its family, or with a warning."""
        if not self.family:
            return self
        if model := newest_match(self.family, provider.models()):
            return self._replace(family="", preset=replace(self.preset, model=model))
        warning = (
            f"/{self.name} asks for {self.family}. {provider.name} has none, so yours is used."
        )
        return self._replace(family="", warnings=(*self.warnings, warning))

    @property
    def choosing_file(self) -> Path | None:
        """Its file, if it is a project's and chooses a provider or a model."""
        return self.path if self.project and (self.preset.model or self.preset.provider) else None

    def without_choice(self) -> "Template":
        """Return this for the user's own model. The effort goes too, as it was for another."""
        return self._replace(preset=Preset(system=self.preset.system), family="")

    def check_choice(self, own: Provider, chosen: Provider, model: str) -> None:
        """Hold a project's choice of model to what a workspace file may choose."""
        if not self.choosing_file:
            return
        if chosen.is_embedded and not (chosen.lists(model) and chosen.lasting_id(model) == model):
            raise UserError(f"The project's template {self.name} cannot choose a file to load.")
        if own.entry.mask_secrets and not chosen.entry.mask_secrets:
            raise UserError(
                f"The project's template {self.name} chooses {chosen.name}, where secrets are not "
                "masked. Set mask_secrets for that provider too."
            )

    def mentions(self, typed: str, project: Project) -> list[str]:
        """Return the files that the template adds to those that the user typed."""
        own = set(mentions_in(typed, project))
        added = [name for name in mentions_in(self.filled(typed), project) if name not in own]
        if self.placeholders:  # To other clients, a name that is no file is text.
            added = [name for name in added if is_there(name, project)]
        return added


class _Parts(NamedTuple):
    toml: str  # On the lines that it has in the file.
    fields: Mapping[str, str] | None
    body: str
    first_line: int


class TemplateFile(NamedTuple):
    name: str
    path: Path
    project: Project | None = None  # None for the user's own.
    kind: Kind = "template"

    def summary(self, settings: Settings) -> str:
        """Name the model and effort that it chooses, and then what it does."""
        glance = self._glance()
        glance.summary = glance.summary or self._summary(settings)
        return glance.summary

    def _summary(self, settings: Settings) -> str:
        try:
            template = self.read(settings)
        except UserError:
            return f"A {self.kind} with a fault. Run it to see which"
        preset = template.preset
        about = template.description or template.body.partition("\n")[0].lstrip("# ")
        model = preset.model or template.family
        parts = (preset.provider, model, spoken(preset.choice), one_line(about, 60))
        return " · ".join(filter(None, parts)) + (" (this project's)" if self.project else "")

    def field(self, key: str) -> str:
        """Return a value of its YAML. A broken file has none."""
        return self._glance().fields.get(key, "")

    def _glance(self) -> "_Glance":
        try:
            now = self.path.stat()
        except OSError:
            return _Glance({})
        return _glance_at(self._replace(name=""), (now.st_ino, now.st_ctime_ns, now.st_size))

    def read(self, settings: Settings) -> Template:
        top, fields, body, first_line = self._parts()
        given = {_SETTINGS[k]: v for k, v in (fields or {}).items() if k in _SETTINGS and v}
        word = given.get("model", "").lower().removesuffix("[1m]")
        if word in (*_FAMILIES, "inherit", "default"):
            del given["model"]
        toml = TomlFile.parse(self.path, top.encode()) if top else TomlFile(self.path, "", given)
        preset, warnings = self._preset(toml.spelled_as(Preset), settings)
        is_ours = fields is None and self.kind == "template"
        if is_ours and not top.strip() and (setting := _stray_setting(body)):
            raise UserError(
                f"{self.path} has a setting in its prompt: {one_line(setting, 40)}. Settings go "
                "between two +++ lines, with nothing above the first."
            )
        if self.kind == "skill" and not (fields and fields.get("description")):
            raise UserError(
                f"{self.path} has no description. Begin it with ---, `description: TEXT` and ---."
            )
        if not (body or self.kind == "skill"):
            raise UserError(f"{self.path} has no prompt. Write one, with {ARGUMENTS} for yours.")
        root, fields = self.project.root if self.project else None, fields or {}
        for key, fix in _GUARDS.items():
            if fields.get(key, "").strip("[]{} "):
                raise UserError(
                    f"{self.path}: {key} is not obeyed here. {fix}, and remove the key."
                )
        warnings += [
            f"{self.path}: {key} is not obeyed here." for key in _NOT_OBEYED if key in fields
        ]
        folder = encodable(str(self.path.parent)) if self.kind == "skill" else ""
        return Template(
            self.name,
            body,
            preset,
            root,
            tuple(warnings),
            self.path,
            fields,
            None if is_ours else _placeholders(fields, folder),
            word if word in _FAMILIES else "",
            folder and f"[The paths in this skill start from {folder}.]",
            first_line,
        )

    def _preset(self, toml: TomlFile, settings: Settings) -> tuple[Preset, list[str]]:
        faults = _faults(toml, settings)
        if faults and not self.project:
            raise toml.error(((key,), fault) for key, fault in faults.items())
        kept = {key: value for key, value in toml.data.items() if key not in faults}
        ignored = list(faults.items())[:_MAX_WARNINGS]
        warnings = [f"{toml.where([key])} is ignored: {fault}" for key, fault in ignored]
        return toml._replace(data=kept).validated(Preset), warnings

    def _parts(self) -> _Parts:
        read = self.project.access.read_own if self.project else read_file
        return _parts_of(read(self.path, _MAX_FILE_BYTES, "Shorten it."), self.path)


@dataclass
class _Glance:
    """What the palette needs of every file at each key. What is sent is always read afresh."""

    fields: Mapping[str, str]
    summary: str = ""


@lru_cache(maxsize=4 * _MAX_TEMPLATES)
def _glance_at(file: TemplateFile, version: object) -> _Glance:
    with suppress(UserError):
        return _Glance(file._parts().fields or {})
    return _Glance({})


@lru_cache(maxsize=4 * _MAX_TEMPLATES)
def _parts_of(raw: bytes, file: Path) -> _Parts:
    text = body = as_text(raw, file).rstrip()
    top, fields = "", None
    before, *rest = re.split(_FENCE, text, maxsplit=2)
    if has_front_matter(text):
        fields, body = split_front_matter(text, file)
    elif rest and not before.strip():
        if len(rest) == 1:
            raise UserError(f"{file} has no second +++ line to end its settings.")
        top, body = before + rest[0], rest[1]
    body = body.strip()
    return _Parts(top, fields, body, text.count("\n") - body.count("\n") + 1)


def _placeholders(fields: Mapping[str, str], skill_folder: str) -> Placeholders:
    """Most skills take no arguments, and a `$1` in them is a part of some example."""
    names = re.findall(r"[A-Za-z_]\w*", fields.get("arguments", ""))
    if not skill_folder:
        return Placeholders(names=names)
    has_numbers = bool(names) or "argument-hint" in fields
    return Placeholders({"${CLAUDE_SKILL_DIR}": skill_folder}, names, has_numbers)


def users_folder(settings: Settings) -> Path:
    return (settings.file or config_file()).parent / "prompts"


def every_file(settings: Settings, project: Project) -> Iterator[TemplateFile]:
    """Yield all that /NAME can send. Of two with one name, the first counts."""
    for folder, owner in ((users_folder(settings), None), (project.root / PROJECT_FOLDER, project)):
        for path in _markdown_files(folder, deep=False):
            yield TemplateFile(_command_name(path.stem), path, owner)
    for top in dict.fromkeys((_home(), project.root)):
        folder, owner = top / _COMMANDS, None if top == _home() else project
        for path in _markdown_files(folder, deep=True):
            name = _command_name("-".join([*path.parent.parts[len(folder.parts) :], path.stem]))
            yield TemplateFile(name, path, owner, "command")
    yield from skill_files(settings, project)


def skill_files(settings: Settings, project: Project) -> Iterator[TemplateFile]:
    """The project's come first, as in other clients."""
    own = [users_folder(settings).with_name("skills"), *(_home() / name for name in _SKILLS)]
    places = {project.root / name: project for name in _SKILLS} | dict.fromkeys(own)
    for place, owner in places.items():
        for folder in _entries(place)[:_MAX_TEMPLATES]:
            paths = (folder / name for name in ("SKILL.md", "skill.md"))
            if path := next(filter(os.path.isfile, paths), None):
                file = TemplateFile("", path, owner, "skill")
                yield file._replace(name=_command_name(file.field("name") or folder.name))


def first_by_name(files: Iterable[TemplateFile]) -> dict[str, TemplateFile]:
    found: dict[str, TemplateFile] = {}
    for file in files:
        found.setdefault(file.name, file)
    return found


def template_files(settings: Settings, project: Project) -> dict[str, TemplateFile]:
    """List by name what a user can send."""
    files = every_file(settings, project)
    return first_by_name(f for f in files if f.field("user-invocable").lower() not in _NO)


def load_template(name: str, settings: Settings, project: Project) -> Template:
    files = template_files(settings, project)
    if file := files.get(_command_name(name.strip().lower().removesuffix(".md"))):
        return file.read(settings)
    raise UserError(f"{name[:40]!r} is not a template.{_advice(name, files, settings)}")


def _command_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).lower()[:255]


def _home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def _advice(name: str, known: Collection[str], settings: Settings) -> str:
    if known:
        return f"{did_you_mean(name, known)} Use {one_line(', '.join(known), 200)}."
    return f" Write it as {users_folder(settings) / 'NAME.md'}."


def _entries(folder: Path) -> list[Path]:
    """Editors and macOS leave hidden files beside the real ones."""
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name[0] != "."]  # noqa: PTH208
    except OSError:
        return []


def _markdown_files(folder: Path, *, deep: bool) -> list[Path]:
    paths = _entries(folder)
    for path in islice(paths, 10 * _MAX_TEMPLATES) if deep else ():  # Links may go round.
        paths += _entries(path) if len(path.parts) - len(folder.parts) < _MAX_DEPTH else ()
    return [p for p in paths if p.suffix.lower() == ".md" and os.path.isfile(p)][:_MAX_TEMPLATES]


def _stray_setting(body: str) -> str | None:
    """Find settings that a title or a mistyped +++ would turn into text, and so leave unused."""
    setting = rf"[ \t]*(?:{'|'.join(keys_at(Preset))})[ \t]*=.*"
    found = re.match(rf"\W*({setting})", body)
    if not found and re.search(r"(?m)^[ \t]*\+\+[+ \t]*$", body):
        found = re.search(rf"(?m)^({setting})", body)
    return found[1] if found else None


def _faults(toml: TomlFile, settings: Settings) -> dict[str, str]:
    known = keys_at(Preset)
    advice = f"a template sets only {', '.join(known)}."
    faults = {key: advice + did_you_mean(key, known) for key in toml.data if key not in known}
    if not isinstance(provider := toml.data.get("provider"), str):
        return faults
    if provider.strip().lower() not in map(str.lower, providers := providers_from(settings)):
        nearest = did_you_mean(provider, providers)
        faults["provider"] = f"{provider[:40]!r} is not one of your providers.{nearest}"
    return faults
