"""Whether a reply gives the expected answer: finding its final answer, and reading that."""

import re
import unicodedata
from decimal import Decimal

ASK_FOR_MARK = 'End your reply with a line of the form "Final answer: X", where X is the answer.'

# A model that is asked in another language may translate the mark.
_ANSWER = (
    r"answer|antwort|r[ée]ponse|respuesta|resposta|risposta|antwoord|odpowiedź|ответ|відповідь"
)
_MARK = re.compile(
    rf"(?:(?:{_ANSWER})(?: finale?)?(?: is)?|答案|答え|回答|정답|답변)[_\"]* ?:"
    r"|final answer(?: is\b| ?[-–—=] )|^[#_ ]*(?:final )?answer[_ ]*$|<answer>|\\boxed(?=\{)",
    re.IGNORECASE | re.MULTILINE,
)
_PLAIN = str.maketrans("‘’“”−§", "''\"\"-¶") | str.maketrans({"ß": "ss"})
_FORMATTING = [
    (re.compile(pattern, re.MULTILINE), plain)
    for pattern, plain in (
        (r"[^\S\n]+", " "),
        (r"^ | $|^ ?```\w*$|~~[^~\n]+~~|\\[()\[\]]|\\(?:text|math)\w*", ""),
        (r"(?<=\d)(?:\{,\}|\\,)", ","),
        (r"\\[dt]?frac\{(\w+)\}\{(\w+)\}", r"\1/\2"),
        (r"(?<=\w)\*(?=\w)|(?<=\d )\*(?= \d)|\\times|\\cdot", "×"),
        (r"(?<=\])\(http[^()\s]*\)", ""),
    )
]
_LIST = re.compile(r"(?:^(?:[-*+•]|\d{1,2}[.)]) .*\n?){2,}", re.MULTILINE)
_SENTENCE_END = re.compile(
    r"\n|[。।]|(?:(?<=[!?])|(?<=\.)(?<!\.\.)(?<!\b[^\W\d]\.)(?<!\b(?:mr|ms|dr|st|mt|vs)\.)"
    r"(?<!\bmrs\.)(?<!\bapprox\.))[\"')]* |(?<=\.) (?=(?:it|the|that|so|no|but)\b)",
    re.IGNORECASE,
)

# Chinese, Thai and their like put no spaces between words. India's scripts have marks within them.
_LETTER = r"(?:[^\W_\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7a3]|[\u0900-\u0963])"
_SYMBOL = r"[-+#=<>!&|/%^~]"
_WITHIN = rf"(?<={_LETTER}){_LETTER}|(?<={_SYMBOL}){_SYMBOL}"
# Where text is only the end of non-toxic or 1.5x, or only the start of C++, Node.js or can't.
_RUNS_IN = re.compile(rf"{_WITHIN}|(?<={_LETTER}[-_/]){_LETTER}|(?<=\d[.,])\d")
_RUNS_ON = re.compile(rf"{_WITHIN}|(?<={_LETTER})(?:[+#]|-(?!-)|[_./]{_LETTER}|'t\b)|(?<=\d),\d")
_DIGITS = r"(?:\d{1,3}(?:[, ]\d{3})+(?!\d)|\d+)(?:\.\d+)?|\d+,\d+|(?<!\.)\.\d+"
_EXPONENT = r"(?:[eE][-+]?\d{1,3})?"
# A part of a fraction, a time or a version is not a whole number, and 3-5 holds no -5.
_NUMBER = re.compile(
    rf"(?<!{_LETTER})(?<!\d[./:,])(?<!{_LETTER}-)"
    rf"(?:(?<![-)])-\$?|(?<!\.)|(?<=\.\.)|(?<={_LETTER}\.))"
    rf"(?>\d+,(?:\d\d?|\d{{4,}})(?!\d)|(?:{_DIGITS}){_EXPONENT})(?![./:,]\d)"
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905

# Below, § stands where a sentence has the expected text. That text's own words then mean nothing.
_CLAUSE_END = re.compile(
    r"[,;:()、—–]| - |\b(?:and|but|so|sondern|mais|sino|mas|ma|maar|а|но)\b|而是|ではなく|아니라"
)
_NOT = (
    r"(?:\b(?:not|cannot|never|neither|nor|nicht|kein\w*|weder|pas|ni|não|non|niet|geen|nie|не)\b"
    r"|n't\b|\bno (?:es|era|fue|son|está)\b|不是|并非|不在)"
)
_DENIED = re.compile(
    rf"^(?:(?!\b(?:who|that|which)\b .*{_NOT}.* (?:is|was|are) ).)*?{_NOT}.*§"
    r"|(?:\b(?:no|than|except|unlike|instead of|statt)|[≠<>≤≥]|!=|\\neq?) ?(?:an? |the )?§"
    r"|^ ?§ (?:(?:is|was|are|would be) (?:wrong|incorrect)|(?:is|was|are|can) ?(?:not|n?'t)\b"
    r"|ist (?:es )?nicht|n'est pas|no es)|§(?:ではな|ではありま|じゃな|[이가] 아[니닙]|不是)"
)
_OR = r"(?:\b(?:or|oder|ou|oppure|lub|или|maybe|perhaps|possibly)\b|或者?|还是|または|또는)"
_AND = r"(?:and|und|et|y|и|&|/)"
_OPERATOR = r"(?:[-–+×÷/^]|\b(?:x|to|plus|minus|times|divided by)\b)"
_AMONG_OTHERS = re.compile(
    rf"§(?: \w+)?(?:, [^,]{{1,30}}){{0,9}}[, (]*{_OR} ?(?!so\b)\S"
    rf"|\w[, (]*{_OR} ?(?:(?:an?|the|maybe|it is|(?:it )?\w+ be) )?(?:[A-Z]\w+ )?§"
    rf"|§ {_AND} (?!(?:not|it|that|this|so)\b)\w|\w,? {_AND} §|§[和か]\w|\w和§"
    r"|§ o \w|(?:[A-Z]\w+|\d) o §|(?:could|might) be .+(?:could|might) be "
    r"|^(?:[A-Z§], )+[A-Z§]\.?$|^(?:[\w§]+, ){2,}[\w§]+\.?$"
    r"|§[,. ]+(?:no|wait|sorry|actually|I mean|but (?:it is|it's|actually))\b[, ]+(?!doubt)\w"
)
_IN_A_SUM = re.compile(
    rf"§ ?(?:{_OPERATOR}|\bis\b) ?\d|(?:\d ?{_OPERATOR}|minus|negative|√|sqrt) ?§"
    r"|§ (?:hundred|thousand|[mb]illion)|^[\W\d]*(?:\d[,;] §|§[,;] \d)[\W\d]*$"
)
_ASIDE = re.compile(
    r"(?:\bbecause|, since|^since(?=.*,)|\b(?:al)?though)\b[^,]*|(?<=\w )\(§ (?:is|was) [^)]*\)",
    re.IGNORECASE,
)
_MAX_CHARACTERS = 1000  # Of a longer sentence, only the end is read.


def is_marked(reply: str) -> bool:
    return _marked(_plain(reply)) is not None


def is_right(reply: str, expect: str) -> bool:
    """Judge the answer that a reply marks as final, or else its last sentence."""
    # What is expected may itself be made of Markdown's marks, as the operator ** is.
    marks = "*`" if expect.strip("*`") else ""
    text, expect = _plain(reply, marks), " ".join(_plain(expect, marks).split()) or expect
    marked = None if _MARK.search(expect) else _marked(text)
    sentences = _sentences(_with_places(marked or text, expect))
    if marked:  # In "It is not Ann. It is Bob.", the second sentence is the answer.
        sentence = next((s for s in sentences if "§" in s or not re.search(_NOT, s)), "")
    else:
        sentence = next((s for s in reversed(sentences) if not s.endswith(":")), "")
    return _asserts(sentence[-_MAX_CHARACTERS:], is_number=_number(expect) is not None)


def _plain(text: str, marks: str = "*`") -> str:
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    for pattern, plain in _FORMATTING:
        text = pattern.sub(plain, text)
    text = _LIST.sub(lambda items: " or ".join(re.findall(r"\S+ (.*)", items[0])) + "\n", text)
    return text.translate(str.maketrans("", "", marks))


def _marked(text: str) -> str | None:
    """Return what follows the last mark. One that is called final outranks a plain "Answer:"."""
    marks = [mark for mark in _MARK.finditer(text) if text[mark.end() : mark.end() + 99].strip()]
    finals = [mark for mark in marks if "final" in _lead(text, mark).lower() + mark[0].lower()]
    if not marks:
        return None
    mark = (finals or marks)[-1]
    if mark[0] == r"\boxed":  # Its line may deny it, or box another.
        return text[mark.start() - len(_lead(text, mark)) :]
    return text[mark.end() :].partition("</answer>")[0]


def _lead(text: str, mark: re.Match[str]) -> str:
    """Return the words of a mark's sentence that come before it."""
    return _SENTENCE_END.split(text[max(mark.start() - 60, 0) : mark.start()])[-1]


def _with_places(text: str, expect: str) -> str:
    """Put § wherever the expected text stands as whole words, or as a whole number."""
    text = re.sub(r"\\boxed|</?(?:answer|b|strong|em|code)>", "", text)
    if (wanted := _number(expect)) is not None:
        text = _NUMBER.sub(lambda found: "§" if _number(found[0]) == wanted else found[0], text)
        if wanted in range(len(_NUMBER_WORDS)):
            text = re.sub(rf"(?im)^ ?{_NUMBER_WORDS[int(wanted)]}\.?$", "§", text)
        return text
    expect = expect.rstrip(".") or expect
    pattern = r"\s+".join(map(re.escape, expect.split()))
    if expect in ("A", "I"):  # As a choice, these are not the words in "A cat" and "I think".
        pattern = rf"(?-i:{expect}(?!'| (?!is\b|or\b|and\b|because\b)[a-z]))"

    def place(found: re.Match[str]) -> str:
        is_a_part = _RUNS_IN.match(text, found.start()) or _RUNS_ON.match(text, found.end())
        return found[0] if is_a_part else "§"

    return re.sub(pattern, place, text, flags=re.IGNORECASE)


def _number(text: str) -> Decimal | None:
    text = text.replace("-$", "-")
    if re.fullmatch(r"[-+]?(?:0,\d+|\d+,(?:\d\d?|\d{4,}))", text):  # As many write decimals.
        return Decimal(text.replace(",", "."))
    if re.fullmatch(rf"[-+]?(?:{_DIGITS}){_EXPONENT}", text):
        return Decimal(re.sub("[, ]", "", text))
    return None


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if re.search(r"[^\W_]|§", part)]


def _asserts(sentence: str, *, is_number: bool) -> bool:
    """Tell whether § is given as the answer: not denied, asked, or offered among others."""
    sentence = re.sub(r"\(§\)", "§", re.sub(r"[\"«»「」{}\[\]$_]", "", sentence))
    sentence = _ASIDE.sub("", sentence)
    if sentence.endswith("?") or _AMONG_OTHERS.search(sentence):
        return False
    if is_number:  # A number that is worked with is not the result.
        sentence = _IN_A_SUM.sub("0", sentence.lower())
    clauses = [clause for clause in _CLAUSE_END.split(sentence.lower()) if "§" in clause]
    return bool(clauses) and not _DENIED.search(clauses[-1])
