import dataclasses
import inspect
import sys

import pytest

from zeph_tui.cli.late_methods import late_dataclass_methods


def test_a_dataclass_behaves_as_ever():
    before = dict(vars(dataclasses))
    with late_dataclass_methods():

        @dataclasses.dataclass(frozen=True, order=True)
        class Login:
            user: str
            key: str = dataclasses.field(default="", repr=False, compare=False)

        @dataclasses.dataclass(slots=True)
        class Base:
            """Documented, so that nothing reads its signature yet."""

            items: list = dataclasses.field(default_factory=list)

    assert inspect.isfunction(vars(Login)["__eq__"]) == (sys.version_info >= (3, 13))

    class Derived(Base):
        def __init__(self):
            super().__init__(items=[self])

    assert repr(Derived()).endswith("Derived(items=[...])") and Base() == Base([])
    with pytest.raises(TypeError, match=r"Base\.__init__"):
        Base(1, 2)
    assert vars(dataclasses) == before
    login = Login("a", "secret")
    assert repr(login).endswith("Login(user='a')")
    assert {login, Login("a")} == {login} and login != Login("b") and login < Login("b")
    assert list(inspect.signature(Login).parameters) == ["user", "key"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        login.user = "b"
    with pytest.raises(dataclasses.FrozenInstanceError):
        del login.user
