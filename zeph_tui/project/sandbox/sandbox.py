"""One chat's sandbox: whether it works here, and running a command in it."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache, partial
from itertools import count
from pathlib import Path
from stat import S_ISDIR
from typing import NamedTuple, TypeVar

from zeph_tui.base import links
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line, some_of
from zeph_tui.project.access import Access, is_within, real, without_loader_variables
from zeph_tui.project.sandbox import bubblewrap, seatbelt
from zeph_tui.project.sandbox.mount import Mount
from zeph_tui.project.sandbox.rules import Rules, Scratch, explanation, outermost
from zeph_tui.project.sandbox.survey import CopySurvey, Findings, Survey
from zeph_tui.project.secrets import is_secret_variable, open_folder
from zeph_tui.project.shell import ShellCommand, uninterrupted
from zeph_tui.providers.filters.secret_shapes import unmistakable_secrets_in

T = TypeVar("T")

SET_ASIDE = ".blocked"

_BACKEND = seatbelt if sys.platform == "darwin" else bubblewrap
CAN_MOUNT = _BACKEND is bubblewrap
_TRIAL_SECONDS = 10
_WATCH_SECONDS = 1
# As a comment, it leaves the programs that read such a file working.
_BLANK = "# The sandbox hides this file, since it may hold secrets.\n"
# The caches that do not follow XDG_CACHE_HOME, or that people often move.
_CACHES = "UV_CACHE_DIR PIP_CACHE_DIR npm_config_cache YARN_CACHE_FOLDER GOCACHE CCACHE_DIR"
_TO_MAKE_IT = "To make it, use write_file or an unconfined command, which ask the user."
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
NO_GIT_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_SHA256 = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"


class _Running(NamedTuple):
    in_background: bool
    guarded: Mapping[Path, object]  # The project's secret and protected files, as it found them.
    ended: asyncio.Event


class Sandbox:
    _home: Path | None = None  # Of its private folder. None is the usual place.

    def __init__(self, folder: Path, access: Access, *, network: bool) -> None:
        self._folder = folder
        self._access = access
        self._network = network
        self._survey = Survey(access)
        self._program = ""  # Known once it has been seen to work.
        self._loopback: bubblewrap.Loopback | seatbelt.Loopback | None = None
        self._indexes: dict[Path, tuple[object, dict[Path, Path]]] = {}
        self._running: dict[ShellCommand, _Running] = {}
        self._lock = threading.Lock()  # Commands begin and end at the same time, in threads.

    def problem(self) -> str:
        """Try it. Return why it does not work, with the fix, or "" if it does."""
        with self._lock:
            return "" if self._program else self._try()

    def _try(self) -> str:
        if self._access.is_secret(self._folder):
            return f"{self._folder} holds secrets, so the sandbox hides it. Work in a project."
        if not (program := self._access.program(_BACKEND.PROGRAM)):
            return f"{_BACKEND.PROGRAM} is not installed. {_BACKEND.IF_MISSING}"
        try:
            self._loopback = None if self._network else _BACKEND.Loopback(program, self._access)
            rules = Rules(Path("/"), self._scratch, network=self._network, loopback=self._entrance)
            with _BACKEND.launcher(program, rules) as launcher:
                subprocess.run(
                    [*launcher.arguments, "/bin/sh", "-c", ":"],
                    pass_fds=launcher.descriptors,
                    env=without_loader_variables(os.environ),
                    input=b"",
                    capture_output=True,
                    timeout=_TRIAL_SECONDS,
                    check=True,
                )
        except (OSError, UserError, subprocess.TimeoutExpired) as error:
            return f"{_BACKEND.PROGRAM} cannot be started: {one_line(str(error), 200)}."
        except subprocess.CalledProcessError as error:
            said = one_line(error.stderr.decode(errors="replace"), 200).rstrip(".")
            return f"{_BACKEND.PROGRAM} fails here ({said}). {_BACKEND.if_broken()}"
        self._program = program
        return ""

    async def run(
        self,
        command: ShellCommand,
        environment: Mapping[str, str],
        *,
        is_project_writable: bool,
        read_only: Collection[Path] = (),
        needed: Collection[Path] = (),
        last_seen: Path | None = None,
        on_output: Callable[[], object] | None = None,
        in_background: bool = False,
        warn: Callable[[str], object] = lambda _: None,
    ) -> list[str]:
        """Run a command, once `problem` has found none. Return notes on what was blocked."""
        is_project_writable &= self._access.is_ordinary
        find_rules = partial(self._locked, self._rules, is_project_writable, read_only)
        before, rules = await find_rules()
        while await self._stop_outdated(before):
            before, rules = await find_rules()
        rules = rules._replace(needed=[*rules.needed, *needed], shown=[*rules.shown, *needed])
        inside = _confined(environment, _BACKEND.temporary_folder(rules), network=rules.network)
        outside = without_loader_variables(inside)
        late = [f"{name}={value}" for name, value in inside.items() if name not in outside]
        with self._watching(command, before, in_background=in_background):
            try:
                with _BACKEND.launcher(self._program, rules) as launcher:
                    arguments = [*launcher.arguments, *(["/usr/bin/env", *late] if late else [])]
                    await command.run(
                        self._folder,
                        environment=outside,
                        launcher=launcher._replace(arguments=arguments),
                        last_seen=last_seen,
                        on_output=on_output,
                    )
            finally:
                renamed = []
                if rules.writable:
                    renamed = await uninterrupted(self._locked(self._set_aside, before))
        for sentence in renamed if in_background else ():  # Nothing tells who made it.
            warn(f"{sentence} It appeared while a command ran. If it is yours, rename it back.")
        notes = [f"[Sandbox: {sentence} {_TO_MAKE_IT}]" for sentence in renamed]
        blocked = explanation(command, rules, is_project_writable=is_project_writable)
        return [*notes, blocked] if blocked else notes

    @contextmanager
    def _watching(
        self, command: ShellCommand, before: Findings, *, in_background: bool
    ) -> Iterator[None]:
        async def watch() -> None:
            try:
                while in_background:
                    await asyncio.sleep(_WATCH_SECONDS)
                    # A command in the foreground answers for the files that appear meanwhile.
                    if all(each.in_background for each in self._running.values()):
                        await self._stop_outdated(await self._locked(self._survey.findings))
            except UserError as error:
                command.stop(f"because {error}")

        guarded = self._guarded(before) if in_background else {}
        self._running[command] = _Running(in_background, guarded, asyncio.Event())
        watcher = asyncio.create_task(watch())
        try:
            yield
        finally:
            watcher.cancel()
            self._running.pop(command).ended.set()

    async def _stop_outdated(self, findings: Findings) -> bool:
        """Stop the background commands whose rules no longer fit. Tell whether there were any.

        A command's rules are fixed when it starts. They cover no file that is made later, nor one
        that an editor saves in place of another.
        """
        lasting = {command: each for command, each in self._running.items() if each.in_background}
        now, endings = self._guarded(findings) if lasting else {}, []
        for command, running in lasting.items():
            if paths := {path for path, _ in now.items() ^ running.guarded.items()}:
                names = some_of(sorted(map(self._name_of, paths)), 3)
                command.stop(f"because {names} changed, and the sandbox must guard that afresh")
                endings.append(running.ended)
        for ended in endings:
            await ended.wait()
        return bool(endings)

    def _guarded(self, findings: Findings) -> dict[Path, object]:
        inside = f"{self._access.root}/"
        secrets = findings.hidden - findings.closed if self._access.is_ordinary else ()
        names = [
            *findings.protected,
            *findings.obeyed,
            *(s for s in secrets if s.startswith(inside)),
        ]
        guarded: dict[Path, object] = {}
        for path in outermost(map(Path, names)):
            with suppress(OSError):
                status = path.lstat()  # A new file often gets the number of the one it replaces.
                guarded[path] = status.st_ino, S_ISDIR(status.st_mode) or status.st_ctime_ns
        return guarded

    @property
    def _entrance(self) -> list[str]:
        return self._loopback.arguments if self._loopback else []

    def _locked(self, work: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        def locked() -> T:
            with self._lock:
                return work(*arguments)

        return asyncio.get_running_loop().run_in_executor(None, locked)

    @cached_property
    def _scratch(self) -> Scratch:
        scratch = Scratch(real(Path(tempfile.mkdtemp(prefix="zeph-tui-", dir=self._home))))
        weakref.finalize(self, _remove, scratch.folder)
        scratch.temporary.mkdir()
        scratch.empty_folder.mkdir()
        scratch.blank_file.write_text(_BLANK)
        return scratch

    def _rules(self, is_writable: bool, read_only: Collection[Path]) -> tuple[Findings, Rules]:
        access, findings = self._access, self._survey.findings()
        hidden = outermost(map(Path, findings.hidden))
        places = [access.root, *filter(Path.exists, access.also_writable)] if is_writable else []
        writable = outermost(place for place in places if not is_within(place, hidden))
        if is_within(self._scratch.folder, writable):
            hidden = outermost([*hidden, self._scratch.folder])
        protected = [*map(Path, findings.obeyed), *read_only]
        folders = (sys.prefix, sys.base_prefix, *os.get_exec_path())
        programs = [folder for folder in folders if folder.startswith("/tmp/")]
        needed = [access.root, access.home, *access.also_writable, *map(Path, programs)]
        needed += access.git_paths(access.root)
        skills = open_folder()
        stand_ins: dict[Path, Path] = {}
        for path in map(Path, findings.protected):
            if path.name == ".git":
                stand_ins |= self._index_without(hidden, path.parent)
        return findings, Rules(
            self._folder,
            self._scratch,
            writable,
            outermost(
                path
                for path in protected
                if is_within(path, writable) and path.exists() and not is_within(path, hidden)
            ),
            hidden,
            needed,
            stand_ins,
            self._network,
            self._entrance,
            shown=[skills] if skills.parent in hidden and os.access(skills, os.X_OK) else [],
        )

    def _index_without(self, hidden: list[Path], repository: Path) -> dict[Path, Path]:
        """Show git an index that takes hidden files as unchanged, or its diff would quote them."""
        git, top = partial(self._access.git, repository), f"{repository}/"
        names = [path.removeprefix(top) for path in map(str, hidden) if path.startswith(top)]
        if not names:
            return {}
        index = repository / ".git/index"
        if (repository / ".git").is_file():  # A worktree or a submodule.
            with suppress(OSError):
                link = os.fsdecode((repository / ".git").read_bytes()).removeprefix("gitdir: ")
                index = repository / link.rstrip("\r\n") / "index"
        if not os.path.isfile(index := real(index)) or is_within(index, hidden):  # noqa: PTH113
            return {}
        version, known = (names, index.stat().st_ctime_ns), self._indexes.get(index)
        if known is None or known[0] != version:
            # A git folder of our own, so that no filter or hook of the project's is run.
            own = self._scratch.folder / "git" / index.parent.relative_to("/")
            for name in ("objects", "refs"):
                (own / name).mkdir(parents=True, exist_ok=True)
            (own / "HEAD").write_text("ref: refs/heads/main\n")
            is_sha256 = git("rev-parse", "--show-object-format") == "sha256\n"
            (own / "config").write_text(_SHA256 if is_sha256 else "")
            for file in (index, *index.parent.glob("sharedindex.*")):
                shutil.copy2(file, own)
            start = ("--literal-pathspecs", f"--git-dir={own}", "--work-tree=.")
            tracked = git(*start, "ls-files", "-z", "--", *names, **NO_GIT_CONFIG)
            if files := tracked.split("\0")[:-1]:
                update = ("update-index", "--no-split-index", "--assume-unchanged", "--", *files)
                git(*start, *update, **NO_GIT_CONFIG)
            known = self._indexes[index] = version, {index: own / index.name} if files else {}
        return known[1]

    def _set_aside(self, before: Findings) -> list[str]:
        """Rename the protected files that a command made. No mount can cover a missing path."""
        after, tried = self._survey.findings(), set(before.closed)
        while closed := after.closed - tried:  # The command may have left anything in these.
            tried |= closed
            for folder in closed:
                _open_up(Path(folder))
            after = self._survey.findings()
        now = after.protected
        made = [Path(path) for path in now if before.protected.get(path) != now[path]]
        for path in (Path(name) for name, existed in before.obeyed.items() if not existed):
            if os.path.lexists(path):  # A new link above it may lead out of the project.
                made.append(next(filter(Path.is_symlink, reversed(path.parents)), path))
        sentences = []
        for path in outermost(made):
            names = (Path(f"{path}{SET_ASIDE}{n if n > 1 else ''}") for n in count(1))
            _rename(path, new := next(name for name in names if not os.path.lexists(name)))
            sentences.append(
                f"{self._name_of(path)} could make programs run outside the sandbox, so it was "
                f"renamed {new.name}."
            )
        return sentences

    def _name_of(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)


class CopySandbox(Sandbox):
    """Its commands find a copy where the project would be."""

    def __init__(
        self,
        folder: Path,
        access: Access,
        original: Access,
        mount: Mount,
        *,
        network: bool,
    ) -> None:
        super().__init__(folder, access, network=network)
        self._survey = CopySurvey(access, original, mount)
        self._original, self._mount, self._home = original, mount, mount.home

    def _rules(self, is_writable: bool, read_only: Collection[Path]) -> tuple[Findings, Rules]:
        mount = self._mount
        findings, rules = super()._rules(is_writable, [*read_only, *mount.mount_points])
        needed = [*map(mount.seen, rules.needed), *self._original.also_writable]
        return findings, rules._replace(needed=needed, mount=mount)

    def _index_without(self, hidden: list[Path], repository: Path) -> dict[Path, Path]:
        seen = self._mount.seen
        if not (repository / ".git/index").exists():  # Its git folder is the project's.
            hidden, repository = [*map(seen, hidden)], seen(repository)
        return super()._index_without(hidden, repository)


def _rename(path: Path, new: Path) -> None:
    """The command may have made the folder read-only."""
    mode = path.parent.stat().st_mode
    links.chmod(path.parent, mode | 0o700)
    with links.folder_of(path) as folder:
        os.rename(path.name, new.name, src_dir_fd=folder, dst_dir_fd=folder)
    links.chmod(path.parent, mode)


def _open_up(folder: Path) -> None:
    with suppress(OSError):
        if not folder.is_symlink():
            folder.chmod(folder.stat().st_mode | 0o700)


def _remove(top: Path) -> None:
    """Programs such as Go leave read-only folders."""
    for parent, folders, _ in os.walk(top):
        for name in folders:
            _open_up(Path(parent, name))
    shutil.rmtree(top, ignore_errors=True)


@lru_cache(maxsize=1024)
def _holds_a_secret(name: str, value: str) -> bool:
    return is_secret_variable(name) or any(unmistakable_secrets_in(value))


def _confined(environment: Mapping[str, str], temporary: Path, *, network: bool) -> dict[str, str]:
    cache = temporary / ".cache"
    kept = {
        name: value
        for name, value in environment.items()
        if not _holds_a_secret(name, value)
        # These come as a set, whose keys have just been left out.
        and not name.startswith(("GIT_CONFIG_COUNT", "GIT_CONFIG_VALUE_"))
        # A proxy is out of reach, and programs would send it what is meant for the loopback.
        and (network or name.lower() not in _PROXIES)
    }
    private = {"TMPDIR": temporary, "TMP": temporary, "TEMP": temporary, "XDG_CACHE_HOME": cache}
    private |= {name: cache / name.lower() for name in _CACHES.split()}
    return kept | {name: str(path) for name, path in private.items()} | {"GIT_OPTIONAL_LOCKS": "0"}
