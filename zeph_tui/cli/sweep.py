"""`zeph-tui sweep`: run a file of cases at each level, and recommend one."""

import asyncio
import json
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, printable
from zeph_tui.chat.costs.pricing import dollars
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.session import Session
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, can_ask, drop_typed_ahead, notice, write
from zeph_tui.cli.readiness import settle
from zeph_tui.config.files import config_file
from zeph_tui.config.tools import AGENT, PLAN
from zeph_tui.config.writing import effort_changes, save_preset
from zeph_tui.reasoning.levels import spoken
from zeph_tui.selection.launch import CONFIG
from zeph_tui.sweep import report
from zeph_tui.sweep.answers import AnswerSweep
from zeph_tui.sweep.cases import read_cases
from zeph_tui.sweep.jobs import JobSweep
from zeph_tui.sweep.journal import Journal, journal_file
from zeph_tui.sweep.plan import Plan, efforts_to_try
from zeph_tui.sweep.results import gains, recommend
from zeph_tui.sweep.running import Progress, Sweep
from zeph_tui.triage.examples import Outcome

_BAR_WIDTH = 30


def run_sweep(session: Session, arguments: Arguments) -> int:
    if not arguments.operand:
        raise UserError(
            "sweep needs a file of cases, as JSON lines or CSV, with prompt and expect."
        )
    file = Path(arguments.operand).expanduser()
    cases = read_cases(file, arguments.encoding, judge=_judge(arguments))
    for warning in session.launch.opening.warnings:
        notice(warning)
    journal = Journal(None if arguments.no_save else journal_file(file))
    with asyncio.Runner() as runner:
        runner.run(settle(session, sending=True))
        efforts = efforts_to_try(session.selection, arguments.efforts)
        plan = Plan(cases, efforts, arguments.repeat or 1)
        sweep = (
            JobSweep(session, plan, journal, file)
            if arguments.mode == AGENT
            else AnswerSweep(session, plan, journal, arguments.check)
        )
        with closing(sweep):
            with _progress_bar("checks tried") as progressed:
                notices = runner.run(sweep.prepare(progressed))
            for line in notices:
                notice(line)
            if not _confirm(sweep, session, journal, without_asking=arguments.yes):
                notice("Nothing was sent.")
                return Exit.OK
            status = _run(runner, sweep)
    return _report(session, sweep, status, file, arguments)


def _judge(arguments: Arguments) -> str:
    """Return the field that decides a case. Only the flag asks for jobs, never the config."""
    if arguments.mode == PLAN:
        raise UserError("In plan mode no job can be done. For a sweep of jobs, use --mode agent.")
    if arguments.check is None:
        return "check" if arguments.mode == AGENT else "expect"
    if arguments.mode == AGENT:
        raise UserError("--check judges answers. Give each job its command in the file, as check.")
    if not arguments.check.strip():
        raise UserError("--check needs a command, which gets each answer on its standard input.")
    return ""


def _confirm(sweep: Sweep, session: Session, journal: Journal, *, without_asking: bool) -> bool:
    """Say what will be sent and what it is likely to cost, and get permission to start."""
    levels = ", ".join(map(spoken, sweep.efforts))
    cases, unsent = {trial.number for trial in sweep.trials}, sweep.unsent
    to_come, done = ("job", "result") if sweep.is_of_jobs else ("request", "answer")
    notice(f"{counted(len(cases), 'case')} for {session.selection.title}, at {levels}.")
    if kept := len(sweep.trials) - len(unsent):
        notice(f"Using {counted(kept, done)} from before. To start afresh, delete {journal.file}")
    if not unsent:
        return True
    requests, usd = counted(len(unsent), to_come), sweep.budget.likely_cost(unsent)
    if usd is None:
        notice(f"{requests}. The model has no price, so the cost is unknown and has no limit.")
    else:
        notice(f"{requests}, likely to cost {f'about {dollars(usd)}' if usd else 'nothing'}.")
    sweep.budget.check(unsent)
    if not (without_asking or can_ask()):
        raise UserError("Nothing was sent. To start without being asked, add --yes.")
    return without_asking or _ask("Start?")


def _run(runner: asyncio.Runner, sweep: Sweep) -> Exit:
    try:
        with _progress_bar() as progressed:
            runner.run(sweep.run(progressed))
    except KeyboardInterrupt:
        sweep.why_stopped = "Interrupted."
        return Exit.INTERRUPTED
    is_answered = any(tally.runs for tally in sweep.tallies)
    if not (is_answered or sweep.is_at_a_limit):
        return Exit.FAILED
    return Exit.INCOMPLETE if sweep.why_stopped else Exit.OK


def _report(session: Session, sweep: Sweep, status: Exit, file: Path, arguments: Arguments) -> int:
    tallies = sweep.tallies
    advice = recommend(tallies)
    if not (arguments.no_save or sweep.is_of_jobs):  # A job adds to auto's record as it ends.
        _teach_auto(session.runtime, sweep)
    if arguments.json:
        write(json.dumps(report.as_json(tallies, advice)) + "\n")
    else:
        write(report.as_text(tallies, advice, of_jobs=sweep.is_of_jobs))
    doubts = [*report.changed_tests(tallies), *(report.doubts(advice) if advice else ())]
    problems = report.problems(tallies, of_jobs=sweep.is_of_jobs)
    warnings = [*sweep.warnings, *session.store.pop_warnings()]
    for line in (*warnings, *problems, *(doubts if arguments.json else ())):
        notice(line)
    if sweep.why_stopped:
        again = "" if arguments.no_save else " The same command goes on from there."
        notice(
            f"{sweep.why_stopped} Stopped after {len(sweep.results)} of {len(sweep.trials)}.{again}"
        )
    elif advice and can_ask() and not (arguments.json or arguments.yes or arguments.no_save):
        _offer_preset(session, advice.effort, file)
    return status


def _teach_auto(runtime: Runtime, sweep: Sweep) -> None:
    outcomes = [Outcome(sweep.cases[case].prompt, gain) for case, gain in gains(sweep.tallies)]
    try:
        if outcomes:
            runtime.triager.examples.learn(outcomes, "sweep")
    except UserError as error:
        notice(f"auto has learned nothing from this sweep. {error}")


def _offer_preset(session: Session, effort: str, file: Path) -> None:
    """Offer to save the level with what it was measured on: provider, model and system prompt."""
    settings = session.launch.settings
    stem = re.sub(r"\W+", "-", file.stem.lower()).strip("-") or "sweep"
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    name = next(name for name in names if name not in map(str.lower, settings.presets))
    selection, system = session.selection, session.setup.system
    if not _ask(f"Save {spoken(effort)} on {selection.model} as the preset {name}?"):
        return
    provider, config = selection.provider, settings.file or config_file()
    preset = {
        # An address from the command line has no entry to name.
        "provider": None if provider.for_this_run else provider.name,
        "model": provider.lasting_id(selection.model),
        "system": None if system.source == CONFIG else system.value or None,
    }
    save_preset(config, name, preset | dict(effort_changes(effort)))
    notice(f"Saved to {config}. Use it with --preset {name}, or /preset {name}.")


def _ask(question: str) -> bool:
    drop_typed_ahead()
    print(printable(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def _progress_bar(label: str = "") -> Iterator[Progress]:
    def show(done: int, total: int) -> None:
        bar = ("#" * (_BAR_WIDTH * done // total)).ljust(_BAR_WIDTH, ".")
        _draw(f"[{bar}] {done} of {total} {label}".rstrip())

    try:
        yield show
    finally:
        _draw("")


def _draw(line: str) -> None:
    if sys.stderr.isatty():
        with suppress(OSError):
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
