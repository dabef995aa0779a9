"""One queue carries every question of a chat to its user."""

import asyncio

import pytest

from zeph_tui.base.questions import Confirmation, QuestionQueue

FIRST, SECOND = Confirmation("First?"), Confirmation("Second?")


@pytest.fixture
def queue():
    queue = QuestionQueue(lambda: None)
    queue.is_present = True
    return queue


async def asking(queue, *questions):
    tasks = [asyncio.create_task(queue.ask(question)) for question in questions]
    await asyncio.sleep(0)
    return tasks


async def test_a_second_question_waits_for_the_first(queue):
    first, second = await asking(queue, FIRST, SECOND)
    assert queue.current is FIRST
    queue.answer(FIRST, True)
    assert queue.current is SECOND
    queue.answer(SECOND, False)
    assert (await first, await second, queue.current) == (True, False, None)


async def test_the_same_words_twice_are_two_questions(queue):
    first, second = await asking(queue, Confirmation("Go on?"), Confirmation("Go on?"))
    queue.answer(queue.current, True)
    assert await first and not second.done()
    second.cancel()


async def test_a_late_answer_to_a_withdrawn_question_settles_no_other(queue):
    first, second = await asking(queue, FIRST, SECOND)
    first.cancel()
    queue.answer(FIRST, True)
    await asyncio.sleep(0)
    assert queue.current is SECOND and not second.done()
    second.cancel()


async def test_with_nobody_there_the_answer_is_no(queue):
    queue.is_present = False
    assert await queue.ask(FIRST) is False
