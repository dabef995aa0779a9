"""Signing in to a cloud with the user's usual credentials.

An SDK finds the credentials, renews them and signs a request, which we catch before it leaves.
Only its proof of identity is kept, and our own transport sends the request that was shown.
"""

import logging
import re
import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.errors import ProviderError
from zeph_tui.providers import limits
from zeph_tui.providers.network import is_loopback
from zeph_tui.providers.request import Endpoint

if TYPE_CHECKING:
    import httpx2

_ENTRA_SCOPE = "https://ai.azure.com/.default"
_IDENTITY_HEADERS = ("authorization", "x-goog-user-project")


def _entra_tokens() -> Callable[[], str]:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    # With no handler, its long warning about each source that it tried would go to the screen.
    logging.getLogger("azure").addHandler(logging.NullHandler())
    tokens: Callable[[], str] = get_bearer_token_provider(DefaultAzureCredential(), _ENTRA_SCOPE)
    return tokens


def _azure(endpoint: Endpoint, **settings: Any) -> Any:
    import openai

    return openai.OpenAI(api_key=_entra_tokens(), base_url=_origin(endpoint), **settings)


def _foundry(endpoint: Endpoint, **settings: Any) -> Any:
    import anthropic

    tokens, url = _entra_tokens(), _origin(endpoint)
    return anthropic.AnthropicFoundry(azure_ad_token_provider=tokens, base_url=url, **settings)


def _bedrock(endpoint: Endpoint, **settings: Any) -> Any:
    import openai
    from openai.providers import bedrock

    url = _origin(endpoint)
    provider = bedrock(
        endpoint="mantle" if "//bedrock-mantle." in url else "runtime",
        region=endpoint.gateway.region,
        base_url=url,
        api_key=None,
    )
    return openai.OpenAI(provider=provider, **settings)


def _vertex(endpoint: Endpoint, **settings: Any) -> Any:
    import openai
    from openai.providers import vertex

    return openai.OpenAI(provider=vertex(base_url=_origin(endpoint)), **settings)


class _Cloud(NamedTuple):
    signer: Callable[..., Any]
    extra: str  # Of this package.
    libraries: tuple[str, ...]
    login: str


_CLOUDS = {
    "azure": _Cloud(_azure, "azure", ("azure.identity",), "az login"),
    "foundry": _Cloud(_foundry, "azure", ("azure.identity",), "az login"),
    "bedrock": _Cloud(_bedrock, "bedrock", ("botocore",), "aws sso login or aws configure"),
    "vertex": _Cloud(
        _vertex, "vertex", ("google.auth", "requests"), "gcloud auth application-default login"
    ),
}
_signers: dict[tuple[str | None, str, str | None], Any] = {}
_one_at_a_time = threading.Lock()


def is_installed(cloud: str) -> bool:
    try:
        return all(map(find_spec, _CLOUDS[cloud].libraries))
    except ModuleNotFoundError:
        return False


def credentials(endpoint: Endpoint, url: str, content: bytes | None) -> dict[str, str]:
    """Return the headers that prove who sends this request. It blocks."""
    host = endpoint.host
    cloud = _CLOUDS[host.cloud or ""]
    by_key = "".join(f", or set {name} to use a key" for name in host.api_key_envs)
    if not is_installed(host.cloud or ""):
        raise ProviderError(
            f"Signing in to {host.title} needs a library that is not installed. "
            f"Run pip install 'zeph-tui[{cloud.extra}]'{by_key}."
        )
    if urlsplit(url).scheme != "https" and not is_loopback(url):
        raise ProviderError(f"A cloud's sign-in is never sent unencrypted. Use https://{by_key}.")
    try:
        signed = _signed(cloud, endpoint, url, content).headers
    except Exception:  # Their words are left out, since they can quote a private key.
        sign_out(endpoint)
        raise ProviderError(
            f"Could not sign in to {host.title}: no credentials were found, or they have expired. "
            f"Run {cloud.login}{by_key}."
        ) from None
    covered = re.search(r"SignedHeaders=([^,]+)", signed.get("authorization", ""))
    names = (*_IDENTITY_HEADERS, *(covered[1].split(";") if covered else ()))
    return {name: signed[name] for name in names if name in signed}


def sign_out(endpoint: Endpoint) -> None:
    """Forget the credentials, so that the next request looks for them again."""
    _signers.pop(_account(endpoint), None)


async def check_sign_in(endpoint: Endpoint) -> None:
    """Raise ProviderError, with the fix, if there are no credentials to be had."""
    await in_thread(lambda: credentials(endpoint, endpoint.url, None))


def _signed(cloud: _Cloud, endpoint: Endpoint, url: str, content: bytes | None) -> "httpx2.Request":
    import httpx2

    with _one_at_a_time:
        if (signer := _signers.get(_account(endpoint))) is None:
            catcher = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200)))
            signer = _signers[_account(endpoint)] = cloud.signer(
                endpoint, http_client=catcher, max_retries=0, timeout=limits.CONNECT_SECONDS
            )
        # AWS signs the headers too, so the SDK must see the ones that will be sent.
        options = {"headers": endpoint.headers_with("")}
        if content is None:
            response = signer.get(url, cast_to=httpx2.Response, options=options)
        else:
            response = signer.post(url, cast_to=httpx2.Response, content=content, options=options)
    request: httpx2.Request = response.request
    return request


def _origin(endpoint: Endpoint) -> str:
    parts = urlsplit(endpoint.url)
    return f"{parts.scheme}://{parts.netloc}"


def _account(endpoint: Endpoint) -> tuple[str | None, str, str | None]:
    return endpoint.host.cloud, _origin(endpoint), endpoint.gateway.region
