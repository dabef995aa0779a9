"""The sandbox on macOS: a Seatbelt profile for `sandbox-exec`. It has never been run on a Mac."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zeph_tui.project.access import Access
from zeph_tui.project.sandbox.rules import Rules
from zeph_tui.project.shell import Launcher

PROGRAM = "/usr/bin/sandbox-exec"
IF_MISSING = "It comes with macOS, so repair or update the system."

# The keychain, the clipboard and the services that start programs are Mach services, and so
# stay closed.
_BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow file-read*)
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name "kern.argmax")
  (sysctl-name "kern.hostname") (sysctl-name "kern.version") (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.secure_kernel") (sysctl-name "sysctl.proc_cputype")
  (sysctl-name "vm.loadavg") (sysctl-name "kern.ngroups") (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name-prefix "kern.proc.pgrp.") (sysctl-name-prefix "net.routetable."))
(allow ipc-posix-sem ipc-posix-shm)
(allow pseudo-tty)
(allow file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper"))
"""
_NETWORK = """\
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd") (global-name "com.apple.trustd.agent"))
"""


def if_broken() -> str:
    return "It cannot run inside another sandbox, so start zeph-tui from an ordinary terminal."


def temporary_folder(rules: Rules) -> Path:
    return rules.scratch.temporary


class Loopback:
    """Seatbelt cannot give commands a network of their own, so they get none."""

    def __init__(self, program: str, access: Access) -> None:
        self.arguments: list[str] = []


@contextmanager
def launcher(program: str, rules: Rules) -> Iterator[Launcher]:
    """A later rule outranks an earlier one. Paths go as parameters, so none needs escaping."""
    profile, definitions = _BASE + (_NETWORK if rules.network else ""), list[str]()
    writable = (*rules.writable, rules.scratch.temporary)
    for action, scope, paths in (
        ("allow file-write*", "subpath", writable),
        ("deny file-write-unlink", "literal", (*writable, *rules.pinned)),
        ("deny file-write*", "subpath", rules.read_only),
        ("deny file-read-data file-write*", "subpath", rules.hidden),
        ("allow file-read-data", "subpath", rules.shown),
    ):
        for path in paths:
            name = f"PATH_{len(definitions)}"
            definitions.append(f"-D{name}={path}")
            profile += f'({action} ({scope} (param "{name}")))\n'
    yield Launcher([program, "-p", profile, *definitions, "--"])
