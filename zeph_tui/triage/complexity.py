"""Would thinking at length make the answer better?"""

import re
from collections.abc import Container, Sequence

from zeph_tui.triage.features import Features, cue_features, word_features
from zeph_tui.triage.linear import model, vocabulary
from zeph_tui.triage.reading import Reading, Said, Score, family, read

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
_STEPS = re.compile(r",|;|\b(?:and|then|while)\b|^\s*(?:[-*]|\d[.)]) ", re.MULTILINE)
_LEAD_WORDS = 12

_CARRIES_ON = family(
    "go continue keep carry proceed next more further finish now and also but so then why yes yeah "
    "yep sure ok okay no again elaborate expand"
)
_POINTS_BACK = family("it that this those these them above instead same again rest other step")
_CLOSES = family(
    "thanks thank thx cheers bye goodbye hi hello hey great perfect nice cool awesome lol"
)
_LONGEST_FOLLOW_UP, _REMEMBERED = 16, 16


def features(reading: Reading, known: Container[str]) -> Features:
    found = word_features(reading, known) | cue_features(reading, _CUES)
    # The opening says what is wanted, where the rest may only be the material.
    lead = {word for word in reading.words[:_LEAD_WORDS] if word in known}
    found |= dict.fromkeys((f"lead:{word}" for word in lead), max(len(lead), 1) ** -0.5)
    if (parts := len(_STEPS.findall(reading.text[:300]))) > 1:
        found["has several parts"] = min(parts - 1, 4) ** 0.5
    return found


def complexity(prompt: str, history: Sequence[Said] = ()) -> Score:
    reading = read(prompt)
    own = _alone(reading)
    earlier = [said.text for said in history[-_REMEMBERED:] if said.role == "user"]
    if not (earlier and _follows_on(reading)):
        return own
    tasks = (before for before in map(read, reversed(earlier)) if not _follows_on(before))
    task = _alone(next(tasks, None) or read(earlier[0]))
    return (
        Score(task.value, ("goes on with the task before", *task.reasons))
        if task.value > own.value
        else own
    )


def _alone(reading: Reading) -> Score:
    known = vocabulary()
    if not reading.is_english(known):
        return Score(UNKNOWN, ("is not English prose",))
    found, hard = features(reading, known), model("hard")
    value = hard.probability(found)
    return Score(value, hard.reasons(found, 1 if value > UNKNOWN else -1))


def _follows_on(reading: Reading) -> bool:
    words = reading.words
    if not words or words[_LONGEST_FOLLOW_UP:] or _CLERICAL.intersection(words):
        return False
    if (
        _CLOSES.intersection(words)
        and len(_CARRIES_ON.intersection(words) - {"so", "ok", "okay"}) == 0
    ):
        return False
    if words[0] in _CARRIES_ON and words[3:] and words[1] in ("what", "who", "when", "where"):
        words = words[1:]  # "Now" in front of a whole question does not tie it to the last.
    asks_on = words[:2] in (("what", "about"), ("what", "if"), ("how", "about"), ("how", "so"))
    # "Why is the sky blue?" starts afresh, where "why not?" does not.
    opens = words[0] in _CARRIES_ON and (words[0] != "why" or len(words) <= 3)
    return asks_on or opens or not _POINTS_BACK.isdisjoint(words)
