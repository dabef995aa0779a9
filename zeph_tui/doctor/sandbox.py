"""Whether the commands of plan and agent mode can be confined here."""

from zeph_tui.doctor.finding import Finding
from zeph_tui.project.project import Project


def check_sandbox(project: Project) -> Finding:
    if problem := project.sandbox.problem():
        detail = "There is none, so in plan and agent mode each command needs your permission."
        return Finding("warn", "sandbox", detail, problem)
    network = "with the network open" if project.sandbox_entry.network else "with no network"
    return Finding("ok", "sandbox", f"works, {network}")
