"""Prompts kept as files: the user's own, beside the config, and the project's."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.decoding import as_text, read_file
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.text import one_line
from zeph_tui.config.files import config_file
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import Preset, Settings
from zeph_tui.config.toml_file import TomlFile
from zeph_tui.config.validation import keys_at
from zeph_tui.project.attachments import AttachmentError, is_group, start_of
from zeph_tui.project.mentions import find, mentions_in, without_lines
from zeph_tui.project.project import Project
from zeph_tui.reasoning.levels import spoken

ARGUMENTS = "$ARGUMENTS"
PROJECT_FOLDER = Path(".zeph-tui", "prompts")
_MAX_FILE_BYTES = 300_000
_MAX_TEMPLATES = 500
_MAX_WARNINGS = 5
_FENCE = r"(?m)^[ \t]*\+\+\+[ \t]*$"


class Template(NamedTuple):
    name: str
    body: str
    preset: Preset
    project: Path | None = None  # The root of the project that it came with.
    warnings: tuple[str, ...] = ()
    path: Path | None = None

    def filled(self, prompt: str) -> str:
        """Put the prompt in place of $ARGUMENTS, or at the end if there is none."""
        if ARGUMENTS not in self.body:
            return f"{self.body}\n\n{prompt}" if prompt.strip() else self.body
        if self.body.count(ARGUMENTS) * len(prompt) > 100 * _MAX_FILE_BYTES:
            raise AttachmentError(f"With this prompt, the template {self.name} is far too long.")
        return self.body.replace(ARGUMENTS, prompt).strip()

    @property
    def choosing_file(self) -> Path | None:
        """Its file, if it is a project's and chooses a provider or a model."""
        return self.path if self.project and (self.preset.model or self.preset.provider) else None

    def without_choice(self) -> "Template":
        """Return this for the user's own model. The effort goes too, as it was for another."""
        return self._replace(preset=Preset(system=self.preset.system))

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
        for name in added if self.project else ():
            file = without_lines(name, project)[0]
            path = find(
                start_of(name, project) or "." if is_group(name, project) else file, project
            )
            if path and (objection := project.access.objection_to_reading(path)):
                raise AttachmentError(
                    f"The project's template {self.name} names {name}, which is "
                    f"{objection.reason}. If you do mean to send it, mention it yourself."
                )
        return added


class TemplateFile(NamedTuple):
    name: str
    path: Path
    project: Project | None = None  # None for the user's own.

    def summary(self, settings: Settings) -> str:
        """Name the model and effort that it chooses, and then the first line of its prompt."""
        try:
            template = self.read(settings)
        except UserError:
            return "A template with a fault. Run it to see which"
        preset, first = template.preset, template.body.partition("\n")[0].lstrip("# ")
        parts = (preset.provider, preset.model, spoken(preset.choice), one_line(first, 60))
        return " · ".join(filter(None, parts)) + (" (this project's)" if self.project else "")

    def read(self, settings: Settings) -> Template:
        top, body = self._parts()
        toml = TomlFile.parse(self.path, top.encode()).spelled_as(Preset)
        faults = _faults(toml, settings)
        if faults and not self.project:
            raise toml.error(((key,), fault) for key, fault in faults.items())
        kept = {key: value for key, value in toml.data.items() if key not in faults}
        preset = toml._replace(data=kept).validated(Preset)
        if not top.strip() and (setting := _stray_setting(body)):
            raise UserError(
                f"{self.path} has a setting in its prompt: {one_line(setting, 40)}. Settings go "
                "between two +++ lines, with nothing above the first."
            )
        if not body.strip():
            raise UserError(f"{self.path} has no prompt. Write one, with {ARGUMENTS} for yours.")
        ignored = list(faults.items())[:_MAX_WARNINGS]
        warnings = tuple(f"{toml.where([key])} is ignored: {fault}" for key, fault in ignored)
        root = self.project.root if self.project else None
        return Template(self.name, body.strip(), preset, root, warnings, self.path)

    def _parts(self) -> tuple[str, str]:
        """Return the TOML, on the lines that it has in the file, and the prompt."""
        read = self.project.access.read_own if self.project else read_file
        text = as_text(read(self.path, _MAX_FILE_BYTES, "Shorten it."), self.path)
        if re.match(r"---[ \t]*\n[\w-]+ *[:=]", text.lstrip()):
            raise UserError(f"{self.path} begins with ---. Write settings as TOML, between +++.")
        before, *rest = re.split(_FENCE, text, maxsplit=2)
        if before.strip() or not rest:
            return "", text
        if len(rest) == 1:
            raise UserError(f"{self.path} has no second +++ line to end its settings.")
        return before + rest[0], rest[1]


def users_folder(settings: Settings) -> Path:
    return (settings.file or config_file()).parent / "prompts"


def template_files(settings: Settings, project: Project) -> dict[str, TemplateFile]:
    """List the templates by name, reading none. The user's own come before a project's."""
    found: dict[str, TemplateFile] = {}
    for folder, owner in ((users_folder(settings), None), (project.root / PROJECT_FOLDER, project)):
        for path in _markdown_files(folder):
            name = re.sub(r"[^\w-]+", "-", path.stem).lower()
            found.setdefault(name, TemplateFile(name, path, owner))
    return found


def load_template(name: str, settings: Settings, project: Project) -> Template:
    files = template_files(settings, project)
    if file := files.get(re.sub(r"[^\w-]+", "-", name.strip().lower().removesuffix(".md"))):
        return file.read(settings)
    raise UserError(f"{name[:40]!r} is not a template.{_advice(name, files, settings)}")


def _advice(name: str, known: Collection[str], settings: Settings) -> str:
    if known:
        return f"{did_you_mean(name, known)} Use {one_line(', '.join(known), 200)}."
    return f" Write it as {users_folder(settings) / 'NAME.md'}."


def _markdown_files(folder: Path) -> list[Path]:
    try:
        paths = [path for path in folder.iterdir() if path.suffix.lower() == ".md"]
    except OSError:
        return []
    # Editors and macOS leave hidden files beside the real ones.
    return sorted(p for p in paths if p.name[0] != "." and os.path.isfile(p))[:_MAX_TEMPLATES]  # noqa: PTH113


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
