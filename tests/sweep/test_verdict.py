import pytest

from zeph_tui.sweep.verdict import is_marked, is_right

# What is expected, then replies that give it, then replies that do not. | parts them.
WHOLE = [
    (
        "42",
        "42|It is **42**.|$42.00|\\boxed{42}|答案是42。|so...42|42km|٤٢|４２|42%|$$42$$",
        "142|420|42.5|42,5|4.42|-42|−42|1,042|42,000|42 000|1/42|x42|.42|42e3|B-42|-$42|",
    ),
    ("4.2E+07", "42,000,000|4.2e7", "4.2"),
    ("42", "42 in all", "42 million"),
    ("1234", "1,234|1{,}234|1 234|1\\,234", "1,2345|11,234"),
    ("1,234", "1234|1,234", "1,234,567|21,234"),
    ("-5", "x = -5|(−5)|-$5", "5|3-5"),
    ("0.5", "0.50|about .5|0,5", "10.5|0.55"),
    ("3,5", "3.5|3,5", "13,5|3,55"),
    ("10", "Ten.|Final answer: ten", "ten thousand|often"),
    ("3/4", "It is 3/4.|$\\frac{3}{4}$", "13/4|3/40"),
    ("cat", "A Cat.|*cat*|_cat_|the cat's", "category|bobcat|cat_food|cat.py|non-cat"),
    ("can", "I can.", "I can't"),
    ("New  York", "new\nyork", "New Yorker"),
    ("C", "C|It is C.|(C)|C) Paris", "C++|C#|Objective-C|C/C++|C-"),
    ("C++", "Use C++.|`C++`", "Use C.|C+++"),
    ("==", "Use ==.|`==`", "===|!=="),
    ("**", "Final answer: **", "Final answer: ^"),
    ("a.b", "a.b", "axb"),
    ("A", "(A)|A is right.|A.", "B, a cat|A cat is in B.|A+"),
    ("I", "I", "I think II.|I'm for II."),
    ("北京", "首都是北京市", "上海"),
    ("राम", "राम", "रामायण"),
    ("Straße", "STRASSE", "Strasser"),
    ("Vi", "Vi", "Việt"),
    ("O'Neil", "O’Neil", "Neil"),
    ("St. Louis", "It is St. Louis.", "Louis"),
    ("Washington, D.C.", "It is Washington, D.C.|Washington, D.C", "Washington"),
    ("Rowling", "Final answer: J. K. Rowling|Answer: Mrs. Rowling", "It is not Mrs. Rowling."),
]
FINAL = [
    (
        "Bob",
        "It is not Ann. It is Bob.|Ann is short.\n\nSo it is Bob.\n\n---|It is Bob! 🎉"
        "|Bob\n\nFinal answer:"
        "|Final answer: Bob\n\nAnn was close.|Final answer: Ann\nNo.\nFinal answer: Bob"
        "|Answer: It is not Ann. It is Bob.|Final answer: Bob\nThe other answer: Ann"
        "|My final answer is Bob. Ann was close.|<answer>Bob</answer> Ann was close.",
        "It is not Bob. It is Ann.|Bob is tall. Ann is taller.|Final answer: Ann\nBob was close."
        "|Final answer: Ann. Bob was close.|Ann.\nFinal answer:|Is it Bob?"
        "|<answer>Ann</answer> Bob|It is Ann, because Bob is short.",
    ),
    (
        "Bob",
        "**Final answer:** Bob\nBye.|**Final Answer**: *Bob*\nBye.|### Final answer\n\nBob\n\nBye."
        "|> __Final answer:__ `Bob`\nBye.|Final answer:\n```text\nBob\n```\nBye."
        "|Final answer: [Bob](https://b.example/ann)|Final answer: ~~Ann~~ Bob"
        "|So \\(\\boxed{\\text{Bob}}\\). Bye.|Final answer: Bob\r\nBye."
        '|{"why": "Not Ann.", "answer": "Bob"}|Réponse finale : Bob\nVoilà.|最终答案：Bob\n谢谢',
        "Final answer: ~~Bob~~ Ann|Final answer: [Ann](https://b.example/?Bob)"
        "|**Final answer:** Ann\n\n**Bob** lost.|Respuesta final: Ann\nBob pierde.",
    ),
    (
        "42",
        "6 × 7 = 42|42 = 6 * 7|It is 42, not 43.|There are 42 legs on 12 animals."
        "|The sum of 40 and 2 is 42.|Final answer: 42 (6 × 7)|40 + 2 = \\boxed{42}",
        "42 + 1 = 43|Half of 42 is 21.|2^42|minus 42|42 is too small. It is 43.|\\frac{1}{42}",
    ),
]
DENIED = [
    (
        "Ann",
        "Ann, not Bob.|Not Bob but Ann.|Ann (not Bob)|It is Ann and not Bob.|No, it is Ann."
        "|The one who did not go is Ann.|Ann rather than Bob|Nicht Bob, sondern Ann."
        "|不是Bob，而是Ann。|Ann, no doubt.",
        "Not Ann.|It isn't Ann.|It is Bob, not Ann.|Final answer: not Ann|It cannot be **Ann**."
        "|I don't think that it is Ann.|Ann is not the one.|Ann is wrong.|Neither Bob nor Ann."
        "|Bob rather than Ann|Bob is taller than Ann.|Ann, no wait, Bob.|That is not Ann."
        "|I thought of Ann, but it is Bob.|Es ist nicht Ann.|Ce n'est pas Ann.|No es Ann."
        "|Это не Ann.|不是Ann。|Annではありません。",
    ),
    ("no", "No.|No, it is not.|Final answer: No", "Yes.|Yes or no.|I do not know."),
    ("not guilty", "He is not guilty.", "He is guilty."),
    ("42", "Not 41 but 42.", "It is not 42.|x ≠ 42|More than 42.|It does not equal 42."),
    ("A", "It is not B. It is A.", "It is not (A)."),
]
SEVERAL = [
    (
        "Ann",
        "Maybe Ann.|Of Bob and Cy and her, it is Ann.|Ann, from Leeds",
        "Ann or Bob|Either Bob or Ann.|Ann, Bob or Cy|Ann and Bob|Bob/Ann|Ann (or Bob)"
        "|Maybe Ann, maybe Bob.|Final answer:\n- Ann\n- Bob|1. Bob\n2. Ann|Ann oder Bob|Ann或Bob"
        "|Ann o Bob|Bob, Ann, Cy|It could be Bob; it could be Ann.|Bob (Ann was second)",
    ),
    ("42", "On 4 July, 42.|42 or so", "41 or 42|40-42|42 to 44|41, 42, 43|Between 40 and 42."),
    ("A", "A", "A or B|A, B|(A) or (B)|A and C"),
    ("Pride and Prejudice", "Pride and Prejudice", "Emma or Pride and Prejudice"),
]


@pytest.mark.parametrize(("expect", "right", "wrong"), WHOLE + FINAL + DENIED + SEVERAL)
def test_a_reply_is_right_if_its_final_answer_is_what_was_expected(expect, right, wrong):
    assert [reply for reply in right.split("|") if not is_right(reply, expect)] == []
    assert [reply for reply in wrong.split("|") if is_right(reply, expect)] == []


def test_a_mark_needs_an_answer_after_it():
    assert is_marked("**Final answer:** 42") and not is_marked("42\nFinal answer:")
