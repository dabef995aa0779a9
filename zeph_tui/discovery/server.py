"""Short questions to one server."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import Json
from zeph_tui.base.text import redacted
from zeph_tui.providers.errors import failures
from zeph_tui.providers.lenient import parsed
from zeph_tui.providers.request import Endpoint
from zeph_tui.providers.transport.http import send

if TYPE_CHECKING:
    import httpx2

_NO_SUCH_PAGE = (404, 405, 501)


class NotOffered(ProviderError):
    """The server is there, and has no such endpoint."""


@frozen
class Server:
    client: "httpx2.AsyncClient"
    endpoint: Endpoint  # Its URL is the base that paths are added to.
    key: str

    @property
    def root(self) -> Self:
        """The same server, above its OpenAI-compatible endpoints."""
        url = self.endpoint.url.removesuffix("/v1")
        return replace(self, endpoint=replace(self.endpoint, url=url))

    async def fetch(self, path: str, body: Json | None = None) -> "httpx2.Response":
        """GET a path, or POST a body to it, and return the response whatever its status."""
        return await send(self.client, self.endpoint, self.key, path, body)

    async def ask(self, path: str, body: Json | None = None) -> Json:
        return self.read(await self.fetch(path, body))

    async def ask_if_offered(self, path: str, body: Json | None = None) -> Json:
        """Like `ask`, but any answer other than a JSON object is an empty one."""
        response = await self.fetch(path, body)
        try:
            return self.read(response)
        except ProviderError:
            return {}

    def read(self, response: "httpx2.Response") -> Json:
        status = response.status_code
        if not response.is_success and status not in _NO_SUCH_PAGE:
            raise failures.refused(self.endpoint, self.key, status, response.text, response.headers)
        answer = parsed(response.content) if response.is_success else None
        if isinstance(answer, list):  # A few servers send the bare list.
            return {"data": answer}
        if not isinstance(answer, dict):
            url = redacted(str(response.url.copy_with(query=None)), *self.endpoint.gateway.hidden)
            raise NotOffered(f"{url} has no list of models. Check the address.", status=status)
        return answer
