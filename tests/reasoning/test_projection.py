from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zeph_tui import reasoning as r
from zeph_tui.reasoning.options import choices_in

TIERS = r.ordered_efforts()
CLAUDE, OPENAI = "anthropic-messages", "openai-responses"
RANGE = r.Budget(1024, 64_000, "default")


@dataclass(frozen=True)
class Model:
    mode: str = "toggle"
    advertised: tuple = ()
    wire: str = OPENAI
    off_support: str = ""
    budget: r.Budget | None = None

    @property
    def options(self):
        return r.options_for(
            self.mode, self.advertised, self.wire, self.off_support, budget=self.budget
        )

    def resolve(self, stored="", requested=""):
        return r.resolve_config(
            self.mode, self.advertised, self.options, stored, requested, self.wire
        )


models = st.builds(
    Model,
    st.sampled_from(["toggle", "toggle", "adaptive", "only_adaptive", "always", "none", ""]),
    st.lists(st.sampled_from([*TIERS, "disable", "none", "ultra"]), max_size=6).map(tuple),
    st.sampled_from([CLAUDE, OPENAI, "openai-completions", "google-generative-ai", "ollama"]),
    st.sampled_from(["", "accepted", "low_effort_only", "rejected"]),
    st.sampled_from([None, RANGE]),
)
words = st.one_of(
    st.sampled_from([*TIERS, "", "off", "none", "disable", "on", "auto", "think", "adaptive"]),
    st.integers(0, 70_000).map("budget:{}".format),
    st.text(max_size=8),
)
often = settings(max_examples=500)


@often
@given(models)
def test_options_hold_only_advertised_tiers_in_order(model):
    options = model.options
    if model.mode in ("none", "", "always"):
        assert options == r.Options(supported=model.mode == "always")
        return
    advertised = model.advertised or ("low", "medium", "high")
    assert options.efforts == tuple(tier for tier in TIERS if tier in advertised)
    assert options.default_effort in (options.efforts or ("",))
    assert set(options.efforts_without_off) == (
        {"xhigh", "max"} & set(advertised) if model.off_support == "low_effort_only" else set()
    )
    if model.off_support:
        assert options.can_disable == (model.off_support != "rejected")


@often
@given(models, words, words)
def test_nothing_resolves_to_what_is_not_offered(model, stored, requested):
    options, config = model.options, model.resolve(stored, requested)
    assert (config is None) == (not choices_in(options))
    if config is None:
        return
    assert config.active != config.disabled
    assert config.off_effort == ("none" if {"none", "disable"} & set(model.advertised) else "")
    if config.disabled:
        assert options.can_disable
        assert (config.effort, config.budget, config.adaptive) == ("", None, False)
    elif config.budget is not None:
        assert 1024 <= config.budget <= 64_000
        assert model.budget and not config.effort and not config.adaptive
    else:
        assert config.effort in (options.efforts or ("",))


@often
@given(models, words)
def test_every_offered_choice_resolves_to_itself_whatever_is_stored(model, stored):
    for choice in choices_in(model.options):
        assert r.normalize_selection(f" {choice.upper()} ", model.options) == choice
        assert r.reconcile_stored(choice, model.options) == choice
        for config in (model.resolve(stored, choice), model.resolve(choice)):
            if choice == "on":
                assert config.active
            else:
                assert ("disable" if config.disabled else config.effort) == choice


@often
@given(models, words)
def test_reconciling_settles_on_what_would_have_been_sent(model, stored):
    options = model.options
    settled = r.reconcile_stored(stored, options)
    assert r.reconcile_stored(settled, options) == settled
    assert model.resolve(settled) == model.resolve(stored)
    if choices_in(options) and settled != "auto":
        assert r.normalize_selection(settled, options) == settled


@pytest.mark.parametrize(
    ("model", "can_disable"),
    [
        (Model(), False),
        (Model(advertised=("none", "low")), True),
        (Model(wire=CLAUDE), True),
        (Model("adaptive", wire=CLAUDE), False),
    ],
)
def test_off_without_a_declaration(model, can_disable):
    assert model.options.can_disable is can_disable


@pytest.mark.parametrize(
    ("stored", "requested", "effort", "budget"),
    [
        ("high", "off", "high", None),
        ("high", "on", "high", None),
        ("budget:8000", "adaptive", "", 8000),
        ("low", "max", "low", None),
        ("max", "xhigh", "medium", None),
        ("high", "think", "medium", None),
        ("high", "budget:2000", "", 2000),
        ("high", "budget:100", "high", None),
        ("budget:8000", "low", "low", None),
        ("disable", "", "medium", None),
    ],
)
def test_a_request_falls_back_to_the_stored_choice_then_the_default(
    stored, requested, effort, budget
):
    config = Model(budget=RANGE).resolve(stored, requested)
    assert (config.active, config.effort, config.budget) == (True, effort, budget)


def test_on_wakes_a_model_that_is_stored_off():
    model = Model(advertised=("disable", "low", "high"))
    assert model.resolve("disable").disabled
    assert model.resolve("disable", "on").effort == "low"


def test_when_thinking_is_adaptive():
    newer = Model(advertised=("low", "max"), wire=CLAUDE)
    assert newer.resolve().adaptive
    assert not replace(newer, budget=RANGE).resolve().adaptive
    assert not replace(newer, wire=OPENAI).resolve().adaptive
    assert not replace(newer, advertised=("low",)).resolve().adaptive
    assert Model("only_adaptive").resolve().adaptive


def test_reconciling():
    assert r.reconcile_stored("max", Model().options) == "medium"
    assert r.reconcile_stored("auto", Model().options) == "auto"
    assert r.reconcile_stored("high", Model("none").options) == ""
    assert r.reconcile_stored("high", Model("always").options) == "high"
    assert r.reconcile_stored("none", Model("always").options) == "disable"
    assert r.reconcile_stored("high", Model(advertised=("disable",)).options) == "on"


def test_selections_that_depend_on_the_model():
    switch, single = Model(advertised=("disable",)).options, Model(advertised=("high",)).options
    assert choices_in(switch) == ("disable", "on")
    assert r.normalize_selection("auto", switch) == "auto"
    assert r.normalize_selection("auto", single) is None
    assert r.normalize_selection("on", single) is None
    assert r.normalize_selection("think", Model().options) == "medium"
    assert r.normalize_selection("budget:8000", Model().options) is None
