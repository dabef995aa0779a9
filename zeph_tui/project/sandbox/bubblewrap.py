"""The sandbox on Linux: bubblewrap's mounts and namespaces, and a seccomp filter."""

import errno
import fcntl
import os
import platform
import socket
import struct
import subprocess
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.project.access import Access, is_within, without_loader_variables
from zeph_tui.project.sandbox.rules import Rules
from zeph_tui.project.shell import Launcher

PROGRAM = "bwrap"
IF_MISSING = "Install bubblewrap, as with `sudo apt install bubblewrap`."

_TMP = Path("/tmp")
_NAMESPACES = ("user", "net")  # To enter the second takes rights in the first, which owns it.
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_FIRST_FREE_DESCRIPTOR = 10  # A shell keeps the lower ones for itself.


def if_broken() -> str:
    if os.access(_APPARMOR, os.R_OK) and _APPARMOR.read_text().strip() == "1":
        return (
            "AppArmor keeps it from making namespaces. Install apparmor-profiles, and run `sudo "
            "apparmor_parser /usr/share/apparmor/extra-profiles/bwrap-userns-restrict`."
        )
    return "Allow user namespaces. A container must be started with permission to make them."


def temporary_folder(_: Rules) -> Path:
    return _TMP


class Loopback:
    """A network for one chat's commands, with no way out. Open files keep it, and no process.

    bubblewrap can make one but not enter one, so nsenter does that. Each command then gets a user
    namespace of its own, from which it has no right to change this network.
    """

    def __init__(self, program: str, access: Access) -> None:
        entrances = []
        options = ("--unshare-user", "--unshare-net", "--dev-bind", "/", "/")
        with subprocess.Popen(
            [program, *options, "/bin/sh", "-c", "echo $$; read _"],
            env=without_loader_variables(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as maker:
            if not (pid := maker.stdout and maker.stdout.readline().strip().decode()):
                said = maker.communicate()[1]
                raise subprocess.CalledProcessError(maker.returncode, program, stderr=said)
            for kind in _NAMESPACES:
                descriptor = os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY)
                weakref.finalize(self, os.close, descriptor)
                entrances.append(f"--{kind}=/proc/{os.getpid()}/fd/{descriptor}")
        if not (nsenter := access.program("nsenter")):
            raise UserError("it needs nsenter, which is in the package util-linux")
        self.arguments = [nsenter, "--preserve-credentials", *entrances]


@contextmanager
def launcher(program: str, rules: Rules) -> Iterator[Launcher]:
    code = _seccomp_filter()
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe:  # noqa: PTH123
        os.write(writer, code)
        os.close(writer)
        descriptor = fcntl.fcntl(pipe, fcntl.F_DUPFD_CLOEXEC, _FIRST_FREE_DESCRIPTOR)
    try:
        arguments = [program, "--seccomp", str(descriptor), *map(str, _options(rules)), "--"]
        yield Launcher([*rules.loopback, *arguments], [descriptor], ends_children=True)
    finally:
        os.close(descriptor)


def _options(rules: Rules) -> Iterator[str | Path]:
    """A later mount covers an earlier one."""
    yield from ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent")
    if rules.network or rules.loopback:
        yield "--share-net"
    yield from ("--ro-bind", "/", "/", "--dev", "/dev")
    yield from ("--bind", rules.scratch.temporary, _TMP)
    in_tmp = {_TMP / p.parts[2] for p in rules.needed if p != _TMP and is_within(p, [_TMP])}
    for path in sorted(in_tmp):
        yield from ("--ro-bind-try", path, path)
    yield from _through_unlisted(rules, in_tmp)
    seen, mount = rules.seen, rules.mount
    if mount:
        yield from ("--ro-bind", mount.copy, mount.place)
    elif rules.folder == _TMP or rules.folder.is_relative_to("/dev"):
        yield from ("--ro-bind", rules.folder, rules.folder)
    # A mount point cannot be renamed, even once it is covered. In sight, it would act as another
    # disk, and a rename or a hard link into it would fail.
    writable = [part for path in rules.writable for part in ("--bind", path, seen(path))]
    if pinned := rules.pinned:
        yield from writable
        for path in pinned:  # Read-only, since a running command may just have made it a link.
            yield from ("--ro-bind", path, seen(path))
    yield from writable
    yield from ("--proc", "/proc")
    if os.geteuid() == 0:  # Root needs no capability to change the kernel's settings.
        yield from ("--ro-bind", "/proc/sys", "/proc/sys")
    for path in rules.read_only:
        yield from ("--ro-bind", path, seen(path))
    if mount:
        for path, source in sorted(mount.borrowed.items()):
            yield from ("--bind" if mount.is_private(source) else "--ro-bind-try", source, path)
    for path, stand_in in rules.stand_ins.items():
        yield from ("--ro-bind", stand_in, seen(path))
    in_sight = (*in_tmp, *rules.writable, rules.folder, *([mount.home] if mount else []))
    for path in rules.hidden:
        if is_within(path, [_TMP]) and not is_within(path, in_sight):
            continue
        if shown := [each for each in rules.shown if path in each.parents]:
            binds = (part for each in shown for part in ("--ro-bind", each, each))
            yield from ("--tmpfs", path, *binds, "--remount-ro", path)
        else:
            cover = rules.scratch.empty_folder if path.is_dir() else rules.scratch.blank_file
            yield from ("--ro-bind", cover, seen(path))
    yield from ("--chdir", seen(rules.folder))


def _through_unlisted(rules: Rules, in_tmp: Collection[Path]) -> Iterator[str | Path]:
    """bubblewrap 0.12 mounts nothing below a folder that may be entered but not listed.

    /home often is one. So it is replaced by a folder that has only what the command needs of it.
    """
    ways = defaultdict[Path, set[Path]](set)
    for path in {rules.folder, *rules.needed, *rules.writable, *rules.hidden}:
        if not is_within(path, [_TMP]) or is_within(path, in_tmp):
            for inner, folder in pairwise([path, *path.parents]):
                ways[folder].add(inner)
    for folder, inside in sorted(ways.items()):
        if folder != _TMP and not os.access(folder, os.R_OK) and os.access(folder, os.X_OK):
            yield from ("--tmpfs", folder)
            for path in sorted(inside):
                yield from ("--ro-bind-try", path, path)
            yield from ("--remount-ro", folder)


class _Processor(NamedTuple):
    """Its id in seccomp, and the numbers of its system calls."""

    audit_id: int
    socket: int
    socketpair: int
    keyring: tuple[int, ...]


_PROCESSORS = {
    "x86_64": _Processor(0xC000003E, 41, 53, (248, 249, 250)),
    "aarch64": _Processor(0xC00000B7, 198, 199, (217, 218, 219)),
}
_IO_URING_SETUP, _X32_BIT = 425, 0x40000000
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _PROCESSOR, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _REFUSE, _UNKNOWN = 0x7FFF0000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS

_Instruction = tuple[int, int, int, int]  # Operation, skip if true, skip if false, operand.


def _seccomp_filter() -> bytes:
    """Close what namespaces leave open: the host's Unix sockets, and the kernel's keyring.

    A read-only mount does not stop a connection to Docker or D-Bus, and through those a command
    could do anything. io_uring and the 32-bit calls would be ways around this filter.
    """
    if (processor := _PROCESSORS.get(platform.machine())) is None:
        raise UserError(f"the sandbox does not know the processor {platform.machine()}")

    def when(value: int, *then: _Instruction) -> list[_Instruction]:
        return [(_IF_EQUAL, 0, len(then), value), *then]

    def answer(result: int) -> _Instruction:
        return _RETURN, 0, 0, result

    def allow_only(*values: int) -> list[_Instruction]:
        return [*(i for value in values for i in when(value, answer(_ALLOW))), answer(_REFUSE)]

    families = allow_only(socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)
    # One of a pair of datagram sockets could still send to any address.
    kinds = allow_only(socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
    code = [
        (_LOAD, 0, 0, _PROCESSOR),
        (_IF_EQUAL, 1, 0, processor.audit_id),
        answer(_UNKNOWN),
        (_LOAD, 0, 0, _CALL),
        (_IF_AT_LEAST, 0, 1, _X32_BIT),
        answer(_UNKNOWN),
        *when(_IO_URING_SETUP, answer(_UNKNOWN)),
        *(i for call in processor.keyring for i in when(call, answer(_REFUSE))),
        *when(processor.socket, (_LOAD, 0, 0, _FIRST_ARGUMENT), *families),
        *when(processor.socketpair, (_LOAD, 0, 0, _SECOND_ARGUMENT), (_AND, 0, 0, 0xF), *kinds),
        answer(_ALLOW),
    ]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in code)
