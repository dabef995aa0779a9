import dataclasses
import inspect

import pytest

from zeph_tui.cli.late_methods import late_dataclass_methods


def test_a_dataclass_behaves_as_ever():
    before = dict(vars(dataclasses))
    with late_dataclass_methods():

        @dataclasses.dataclass(frozen=True, order=True)
        class Login:
            user: str
            key: str = dataclasses.field(default="", repr=False, compare=False)

    assert vars(dataclasses) == before
    login = Login("a", "secret")
    assert repr(login).endswith("Login(user='a')")
    assert {login, Login("a")} == {login} and login != Login("b") and login < Login("b")
    assert list(inspect.signature(Login).parameters) == ["user", "key"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        login.user = "b"
    with pytest.raises(dataclasses.FrozenInstanceError):
        del login.user
