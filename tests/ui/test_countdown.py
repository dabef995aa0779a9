from tests.support.server import passing_failure


async def test_a_retry_counts_down_until_esc(launch, server):
    server.will(passing_failure(529, headers={"Retry-After": "100"}))
    async with launch() as user:
        await user.enter("hi")
        await user.sees("529 Overloaded. Retry 1 of 4 in 9")
        await user.press("escape")
        await user.sees("Stopped")
        assert "Retry 1" not in user.screen
    assert len(server.received) == 1
