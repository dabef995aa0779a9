"""Will more thinking change the answer?"""

import re
from collections.abc import Container, Sequence

from zeph_tui.triage.examples import Example, ExampleIndex, Outcome, Source, example_of
from zeph_tui.triage.features import content_features, cue_features, shape_of
from zeph_tui.triage.linear import Features, model, vocabulary
from zeph_tui.triage.reading import NOT_PROSE, Reading, Said, Score, family, read
from zeph_tui.triage.wishes import stated_wish

UNKNOWN = 0.45  # Between the two thresholds, wherever a user might put them.
_CLERICAL = family(
    "translate proofread summarize summarise rewrite rephrase reword shorten shorter tldr format "
    "reformat extract classify alphabetize typos grammar spelling bullet bullets table rename"
)
_CUES = {
    "calls for a proof": family(
        "prove proof derive derivation disprove theorem rigorous rigorously formally"
    ),
    "weighs trade-offs": family(
        "tradeoff tradeoffs trade offs weigh justify evaluate versus optimal"
    ),
    "is about architecture": family(
        "architecture architect distributed microservices sharding sharded replication consensus "
        "failover region regions tenant consistency protocol compiler scheduler"
    ),
    "has constraints": family(
        "latency throughput scalable scale performance security secure guarantee guarantees "
        "without constraints constraint must minimize maximize efficient"
    ),
    "involves concurrency": family(
        "concurrent concurrency race deadlock lock locks atomic threads parallel"
    ),
    "is hard debugging": family(
        "intermittent intermittently leak leaks corruption nondeterministic diagnose"
    ),
    "is clerical": _CLERICAL,
}
_SEARCHES = {
    "asks for the best of many ways": family(
        "minimum maximum minimize maximize minimized maximized fewest optimal optimally shortest "
        "longest possible lexicographically"
    ),
    "counts or searches combinations": family(
        "ways modulo queries query subsequence subsequences subarrays permutations partition "
        "graph edges paths expected"
    ),
}
_JOINING = family("and then while")
_BREAKS = re.compile(r"[,;，、；،]|^\s*(?:[-*]|\d[.)]) ", re.MULTILINE)
_LEAD_WORDS = 8

_CARRIES_ON = family(
    "go continue keep carry proceed next more further finish now and also but so then why yes yeah "
    "yep sure ok okay no again elaborate expand"
)
_POINTS_BACK = family("it that this those these them above instead same again rest other step")
_CLOSES = family(
    "thanks thank thx cheers bye goodbye hi hello hey great perfect nice cool awesome lol"
)
_MAX_FOLLOW_UP_WORDS, _MAX_HISTORY = 16, 16


def wording_features(prompt: str, known: Container[str]) -> Features:
    reading = read(prompt)
    found = content_features(reading, known) | cue_features(reading, _CUES)
    # The opening says what is wanted, where the rest may only be the material.
    lead = dict.fromkeys(word for word in reading.content[:_LEAD_WORDS] if word in known)
    found |= dict.fromkeys((f"lead:{word}" for word in lead), max(len(lead), 1) ** -0.5)
    joints = sum(word in _JOINING for word in reading.words[:50])
    if (parts := joints + len(_BREAKS.findall(reading.text[:300]))) > 1:
        found["has several parts"] = min(parts - 1, 4) ** 0.5
    return found


def problem_features(prompt: str, known: Container[str]) -> Features:
    words = content_features(read(prompt), known)
    unsized = {name: n for name, n in words.items() if not name.startswith("length:")}
    return unsized | cue_features(read(prompt), _SEARCHES) | shape_of(prompt)


def complexity(
    prompt: str, history: Sequence[Said] = (), examples: ExampleIndex | None = None
) -> Score:
    if wish := stated_wish(prompt):
        return wish
    own = _base_score(prompt)
    if examples:
        own = examples.adjusted(prompt, own)
    if (before := _task_before(prompt, history)) is None:
        return own
    task = complexity(before, (), examples)
    if task.value <= own.value:
        return own
    return task._replace(reasons=("goes on with the task before", *task.reasons))


def example_from(outcome: Outcome, source: Source) -> Example:
    """The outcome of "go on" tells of the task that it went on with, not of those words."""
    task = _task_before(outcome.prompt, outcome.history) or outcome.prompt
    return example_of(outcome._replace(prompt=task), _base_score(task).value, source)


def _task_before(prompt: str, history: Sequence[Said]) -> str | None:
    earlier = [said.text for said in history[-_MAX_HISTORY:] if said.role == "user"]
    if not (earlier and _follows_on(read(prompt))):
        return None
    return next((text for text in reversed(earlier) if not _follows_on(read(text))), earlier[0])


def _base_score(prompt: str) -> Score:
    """Judge a problem by its size and an open task by its wording. Blend the two when unsure."""
    known = vocabulary()
    shape = problem_features(prompt, known)
    is_problem = model("problem").probability(shape)
    size, task = model("size").probability(shape), _open_task(prompt)
    value = is_problem * size + (1 - is_problem) * task.value
    if is_problem < 0.5:
        return Score(value, task.reasons)
    if size < UNKNOWN:
        return Score(value, ("is a small problem, of few steps",))
    return Score(value, ("is a problem to work out", *model("size").described(shape, 1)))


def _open_task(prompt: str) -> Score:
    if not read(prompt).language:
        return Score(UNKNOWN, (NOT_PROSE,))
    found, hard = wording_features(prompt, vocabulary()), model("hard")
    value = hard.probability(found)
    return Score(value, hard.reasons(found, 1 if value > UNKNOWN else -1))


def _follows_on(reading: Reading) -> bool:
    words = reading.words
    if not words or words[_MAX_FOLLOW_UP_WORDS:] or _CLERICAL.intersection(words):
        return False
    if _CLOSES.intersection(words) and _CARRIES_ON.intersection(words) <= {"so", "ok", "okay"}:
        return False
    if words[0] in _CARRIES_ON and words[3:] and words[1] in ("what", "who", "when", "where"):
        words = words[1:]  # "Now" in front of a whole question does not tie it to the last.
    asks_on = words[:2] in (("what", "about"), ("what", "if"), ("how", "about"), ("how", "so"))
    # "Why is the sky blue?" starts afresh, where "why not?" does not.
    opens = words[0] in _CARRIES_ON and (words[0] != "why" or len(words) <= 3)
    return asks_on or opens or not _POINTS_BACK.isdisjoint(words)
