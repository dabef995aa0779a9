"""The picker, as a session's config options: model, mode and effort."""

from acp import schema

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.text import one_line
from zeph_tui.chat.session import Session
from zeph_tui.config.providers import Provider
from zeph_tui.config.tools import MODES
from zeph_tui.config.values import read_model_id
from zeph_tui.locales import description, label
from zeph_tui.reasoning.levels import spoken
from zeph_tui.selection.selection import Selection
from zeph_tui.tools.modes import PURPOSES

MODEL, MODE, EFFORT = "model", "mode", "effort"
_SERVER_DEFAULT = "default"  # No thinking field is sent.

Option = schema.SessionConfigOptionSelect | schema.SessionConfigOptionBoolean


class Options:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._first = session.selection  # Its provider's models keep their plain ids.

    def all(self) -> list[Option]:
        """A model with no levels has no effort to pick."""
        efforts = [self._effort()] if self._session.selection.spec.choices else []
        return [self._model(), self._mode(), *efforts]

    def modes(self) -> schema.SessionModeState:
        """For clients from before config options."""
        modes = [
            schema.SessionMode(id=mode, name=mode.capitalize(), description=PURPOSES[mode])
            for mode in MODES
        ]
        return schema.SessionModeState(
            current_mode_id=self._session.tools.mode, available_modes=modes
        )

    async def pick(self, option: str, value: str) -> None:
        session = self._session
        if option == MODEL:
            provider, model = self._place_of(value)
            session.select(session.selection.on_model(provider, model)[0])
            if not provider.is_embedded:  # To load one could end a reply from the model before.
                await session.connector.ready(provider, model)
        elif option == MODE and value in MODES:
            session.tools.mode = value
        elif option == MODE:
            raise UserError(f"{one_line(value, 40)!r} is not a mode. Use {', '.join(MODES)}.")
        elif option == EFFORT:
            plain = session.selection.without_pick()
            is_default = value == _SERVER_DEFAULT and not plain.effective
            session.select(plain if is_default else session.selection.pick(value))
        else:
            raise UserError(
                f"{one_line(option, 40)!r} is not an option. Use {MODEL}, {MODE} or {EFFORT}."
            )
        session.chat.save()

    def _model(self) -> Option:
        models, now = self._models(), self._session.selection
        here = (now.provider.name, now.model)
        return schema.SessionConfigOptionSelect(
            id=MODEL,
            name="Model",
            category="model",
            current_value=next(value for value, place in models.items() if place == here),
            options=[
                schema.SessionConfigSelectOption(value=value, name=value, description=provider)
                for value, (provider, _) in models.items()
            ],
        )

    def _mode(self) -> Option:
        return schema.SessionConfigOptionSelect(
            id=MODE,
            name="Mode",
            category="mode",
            current_value=self._session.tools.mode,
            options=[
                schema.SessionConfigSelectOption(
                    value=mode.id, name=mode.name, description=mode.description
                )
                for mode in self.modes().available_modes
            ],
        )

    def _effort(self) -> Option:
        """List the model's levels, after auto, a budget or no level if the chat began at that."""
        selection = self._session.selection
        others = (selection.without_pick().effective, selection.effective)
        levels = selection.spec.choices
        choices = dict.fromkeys([*(each for each in others if each not in levels), *levels])
        return schema.SessionConfigOptionSelect(
            id=EFFORT,
            name="Effort",
            description=selection.adjustment or selection.offer,
            category="thought_level",
            current_value=spoken(selection.effective) or _SERVER_DEFAULT,
            options=[
                schema.SessionConfigSelectOption(
                    value=spoken(choice) or _SERVER_DEFAULT,
                    name=label(choice),
                    description=description(choice),
                )
                for choice in choices
            ],
        )

    def _models(self) -> dict[str, tuple[str, str]]:
        """Return each provider and model that is at hand, by its value in the picker."""
        session, first, now = self._session, self._first, self._session.selection
        listed = session.providers.models(first.provider, first.model)
        at_hand = [
            (provider.name, model)
            for provider, model in listed
            if provider.name == first.provider.name or _is_at_hand(session, provider, model)
        ]
        models: dict[str, tuple[str, str]] = {}
        for provider, model in dict.fromkeys([*at_hand, (now.provider.name, now.model)]):
            models[f"{model} on {provider}" if model in models else model] = provider, model
        return models

    def _place_of(self, value: str) -> tuple[Provider, str]:
        """Take one from the list, or any model that the catalog knows."""
        providers, models = self._session.providers, self._models()
        if value in models:
            name, model = models[value]
            return providers[name], model
        model = read_model_id(value)
        provider = providers.for_model(model, self._session.selection.provider)
        if not Selection(provider, model).spec.known:
            raise UserError(
                f"{one_line(model, 80)!r} is not in the list.{did_you_mean(model, models)} "
                "To use another model, start zeph-tui acp with --model."
            )
        return provider, model


def _is_at_hand(session: Session, provider: Provider, model: str) -> bool:
    is_wanted = provider.may_be_assumed or provider.listing.models
    return bool(provider.has_key and is_wanted) and not session.connector.must_download(
        provider, model
    )
