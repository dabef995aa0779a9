"""Would any answer be a guess?"""

from collections.abc import Mapping, Sequence

from zeph_tui.triage.features import content_features, cue_features, word_features
from zeph_tui.triage.linear import Features, model, vocabulary
from zeph_tui.triage.reading import ENGLISH, NOT_PROSE, Reading, Said, Score, family, read
from zeph_tui.triage.references import open_reference

NO_TECHNOLOGY = "names no language or tool"
UNSEEN = "points at something that is not shown"
FAULT = "reports a fault"
NO_MEASURE = "wants it better, by no measure"
SHORT = "is very short"
OTHER = 'says "the other", and the chat does not tell which'

TOOLS = family(
    "python java javascript js typescript ts rust go golang c c++ c# ruby php swift kotlin scala "
    "haskell lua perl r julia elixir dart bash zsh shell powershell sql html css regex git vim "
    "emacs tmux linux ubuntu debian macos windows docker kubernetes k8s nginx react vue angular "
    "svelte node express django flask fastapi rails laravel spring pandas numpy pytorch postgres "
    "postgresql mysql sqlite redis excel npm pip cargo curl awk sed grep jq terraform latex"
)
_CUES = {
    UNSEEN: family("it this that these those them thing things stuff our everything"),
    FAULT: family(
        "fix broken broke bug bugs failing fails crash crashes crashing wrong working debug"
    ),
    NO_MEASURE: family(
        "improve better faster nicer cleaner optimize optimise refactor polish clean tidy"
    ),
    "names its means": family("with using via in from by into"),
}
# Details that are left open, but could be assumed, order prompts and never pass the threshold.
_MAX_FOR_OPEN_DETAILS = 0.4
_SURELY_SMALL_TALK = 0.85
_RARE = 9000  # As a word's rank.
_SMALL_TALK_POWER = 2  # A mere chance of small talk should hardly hold a question back.
_MAX_HISTORY = 12


def cues_in(reading: Reading) -> set[str]:
    return set(cue_features(reading, _CUES))


def features(reading: Reading, known: Mapping[str, int]) -> Features:
    last = {f"last:{word}": 1 for word in reading.words[-1:] if word in known}
    detail = _detail(reading.words, known)
    return word_features(reading, known) | cue_features(reading, _CUES) | detail | last


def translated_features(reading: Reading, known: Mapping[str, int]) -> Features:
    cues = cue_features(
        reading, {cue: _CUES[cue] - {"it", "that"} for cue in (UNSEEN, FAULT, NO_MEASURE)}
    )
    return content_features(reading, known) | cues | _detail(reading.content, known)


def _detail(words: Sequence[str], known: Mapping[str, int]) -> Features:
    found: Features = {}
    exact = sum(word not in known or not (word.isalpha() or word.isdigit()) for word in words)
    found["uses exact terms"] = min(exact, 3) ** 0.5
    found["names a language or tool" if TOOLS.intersection(words) else NO_TECHNOLOGY] = 1
    # A rare word pins a request down, the more so the fewer words there are around it.
    rare = sum(word in TOOLS or known.get(word, _RARE) >= _RARE for word in set(words))
    found[f"rare words, by length:{min(rare, 3)} in {min(len(words).bit_length(), 5)}"] = 1
    if len(words) <= 4:
        found[SHORT] = 1
    return found


def vagueness(prompt: str, history: Sequence[Said] = ()) -> Score:
    reading, known = read(prompt), vocabulary()
    if not reading.language:
        return Score(0, (NOT_PROSE,))
    if _has_a_subject(history[-_MAX_HISTORY:]):
        if open_reference(reading, history) is not None:
            return Score(0.8, (OTHER,))
        return Score(0.05, ("follows on from the chat",))
    is_english = reading.language == ENGLISH
    found = features(reading, known)
    assumable = _MAX_FOR_OPEN_DETAILS * model("open-details").probability(found)
    if len(reading.words) < 2 or (is_english and len(reading.text.split()) < 2):
        return Score(assumable, ("is one word",))
    if reading.has_code or reading.length > 600:
        return Score(assumable, ("brings its own detail",))
    small_talk = model("small-talk").probability(found)
    if not is_english:
        found = translated_features(reading, known)
    guess = model("guess" if is_english else "guess-translated")
    chance = guess.probability(found) * (1 - small_talk**_SMALL_TALK_POWER)
    reasons = guess.reasons(found, 1 if chance > 0.3 else -1)
    if chance > 0.3:  # The weight of these cues lies with their words, which `reasons` quotes.
        cues = (cue for cue in (FAULT, NO_MEASURE) if found.get(cue))
        reasons = tuple(dict.fromkeys([*cues, *reasons]))
    # Below even odds it says little, so it gives way quickly to the other model.
    return Score(max(assumable, min(chance, 8 * chance**4)), reasons)


def _has_a_subject(history: Sequence[Said]) -> bool:
    """After nothing but greetings, a request is as much on its own as a first one."""
    if not any(said.role == "assistant" for said in history):
        return False
    known, small_talk = vocabulary(), model("small-talk")
    prompts = [said.text for said in history if said.role == "user"]
    answers_at_length = any(len(said.text) > 400 for said in history)
    return (
        answers_at_length
        or not prompts
        or any(
            small_talk.probability(features(read(prompt), known)) < _SURELY_SMALL_TALK
            for prompt in reversed(prompts)
        )
    )
