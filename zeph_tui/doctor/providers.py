"""Checks on each provider's key and reach. They list models, which costs nothing."""

import asyncio
from http import HTTPStatus

from zeph_tui import embedded
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.text import counted
from zeph_tui.catalog.hosts import SIGN_IN
from zeph_tui.chat import Session
from zeph_tui.config.providers import Provider
from zeph_tui.discovery.server import NotOffered
from zeph_tui.doctor.finding import Finding
from zeph_tui.embedded.weights import find_weights
from zeph_tui.providers.request import Endpoint
from zeph_tui.providers.transport.clouds import check_sign_in
from zeph_tui.selection.listings import key_of

_WAIT_SECONDS = 8
_SIGN_IN_SECONDS = 30


async def check_providers(session: Session) -> list[Finding]:
    findings = list(await asyncio.gather(*(_check(session, p) for p in session.providers)))
    if not any(finding.state in ("ok", "warn") for finding in findings):
        fix = "Set a key, start a local server, or run zeph-tui and agree to the embedded model."
        findings.append(Finding("FAIL", "any", "No provider is ready.", fix))
    return findings


async def _check(session: Session, provider: Provider) -> Finding:
    name, listings, launch = provider.name, session.connector.listings, session.launch
    chosen = launch.flags.provider or launch.workspace.default_provider
    chosen = (chosen or launch.settings.default_provider).strip().lower()
    wanted = provider.configured or name.lower() == chosen
    if provider.is_embedded:
        return _embedded(provider, session.selection.model, wanted=wanted)
    if not provider.has_key:
        if provider.host.cloud and wanted and (problem := _address_problem(provider)):
            return problem
        fix = f"Set {provider.key_source}, or run zeph-tui --init." if wanted else ""
        return Finding("FAIL" if wanted else "-", name, f"{provider.key_source} is not set.", fix)
    if provider.key_source == SIGN_IN and not wanted:
        return Finding("-", name, f"Not checked. zeph-tui doctor --provider {name} signs in.")
    try:
        await key_of(provider)
        address, gateway = provider.base_url(), provider.gateway()
    except UserError as error:
        is_optional = provider.host.cloud and not wanted
        return Finding("-" if is_optional else "FAIL", name, *_cause_and_fix(str(error)))

    key = f"{provider.key_source} holds a key. " if provider.key_source else ""
    if provider.key_source == SIGN_IN:
        try:
            endpoint = Endpoint(address, provider.host, SIGN_IN, gateway=gateway)
            await asyncio.wait_for(check_sign_in(endpoint), _SIGN_IN_SECONDS)
        except ProviderError as error:
            return Finding("FAIL", name, *_cause_and_fix(str(error)))
        except TimeoutError:
            late = f"The sign-in did not end within {_SIGN_IN_SECONDS} s."
            return Finding("FAIL", name, late, "Sign in with the cloud's own tool, or set a key.")
        key = "Signed in. "
    if not provider.host.lists_models:
        return Finding("ok", name, f"{key}{address} has no list of models, so it was not called.")
    await listings.whole_list(provider, provider.entry.model, _WAIT_SECONDS)
    provider, trouble = session.providers[name], listings.trouble.get(name)
    is_locked = getattr(trouble, "status", None) == HTTPStatus.UNAUTHORIZED
    if trouble and provider.host.key_has_other_uses and not wanted:
        return Finding("-", name, key + str(trouble))
    if trouble and provider.host.self_hosted and not (wanted or is_locked):
        return Finding("-", name, f"Not running at {address}.")
    if isinstance(trouble, NotOffered):
        fix = "Check the address. If it is right, name the model yourself."
        return Finding("warn", name, f"{key}{address} answers, but has no list of models.", fix)
    if trouble:
        cause, fix = _cause_and_fix(str(trouble))
        return Finding("FAIL", name, key + cause, fix)
    kind = f" ({provider.host.title})" if provider.host.name != provider.type else ""
    listed = f"{key}{address}{kind} lists {counted(len(provider.listing.models), 'model')}."
    if not provider.listing.models:
        fix = "ollama pull MODEL" if provider.host.name == "ollama" else "Load a model on it."
        return Finding("warn", name, listed, fix)
    return Finding("ok", name, listed)


def _address_problem(provider: Provider) -> Finding | None:
    try:
        provider.base_url()
    except UserError as error:
        return Finding("FAIL", provider.name, *_cause_and_fix(str(error)))
    return None


def _embedded(provider: Provider, selected: str, *, wanted: bool) -> Finding:
    name = provider.name
    model = selected if wanted and not provider.entry.model else provider.default_model
    if not embedded.is_installed():
        return Finding("FAIL" if wanted else "-", name, *_cause_and_fix(embedded.NOT_INSTALLED))
    try:
        weights = find_weights(model)
    except UserError as error:
        return Finding("FAIL", name, *_cause_and_fix(str(error)))
    if weights:
        return Finding("ok", name, str(weights))
    offer = f"{model} is not downloaded. zeph-tui --provider {name} offers it."
    return Finding("warn" if wanted else "-", name, offer)


def _cause_and_fix(message: str) -> tuple[str, str]:
    """Our errors end with their fix. A server's own may have none."""
    cause, _, fix = message.rpartition(". ")
    if fix.startswith("If ") and ". " in cause:  # A second thing to try.
        cause, _, first = cause.rpartition(". ")
        fix = f"{first}. {fix}"
    return (f"{cause}.", fix) if cause else (message, "Check the address, or try again later.")
