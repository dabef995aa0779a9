import pytest

from tests.support.real_servers import named_by


@pytest.fixture(scope="session")
def gguf():
    return named_by("ZEPH_TEST_GGUF")


@pytest.fixture(autouse=True)
def empty_home(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
