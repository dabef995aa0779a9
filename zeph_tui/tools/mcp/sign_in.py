"""OAuth for a server at an address. Tokens are kept in a file that only the user can read."""

from collections.abc import Callable
from functools import partial

import httpx2
from mcp.client import oauth

from zeph_tui.base.errors import UserError
from zeph_tui.base.questions import User
from zeph_tui.config.files import APP, data_folder
from zeph_tui.config.tools import McpEntry
from zeph_tui.providers.transport.http import transport_settings
from zeph_tui.tools.mcp.caller import Caller, offer_page


def auth_for(name: str, entry: McpEntry, caller: Callable[[], Caller | None]) -> oauth.UserAuth:
    """`entry` has its variables filled in. `caller` gives whoever could be asked to sign in."""
    url = entry.url or ""

    async def in_browser(
        auth: oauth.UserAuth, challenge: oauth.Challenge | None, user: User
    ) -> bool:
        async def open_url(start: str) -> None:
            title = f"Sign in to {name} ({httpx2.URL(url).host})? This opens your browser."
            if not await offer_page(user, title, start):
                raise oauth.AuthorizationRequiredError

        await oauth.authorize_in_browser(auth, challenge, open_url=open_url)
        return True

    async def sign_in(auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
        waiting = caller()
        is_done = await waiting.attend(partial(in_browser, auth, challenge)) if waiting else None
        if not is_done:
            raise oauth.AuthorizationRequiredError

    settings, document = oauth.ServerSettings(), None
    if entry.client_id and entry.issuer:
        client = oauth.RegisteredClient(
            issuer=entry.issuer, client_id=entry.client_id, client_secret=entry.client_secret
        )
        settings = oauth.ServerSettings(client=client)
    elif entry.client_id:  # A client metadata document lists one redirect for every issuer.
        settings, document = oauth.ServerSettings(allow_fixed_redirect_uri=True), entry.client_id
    app = oauth.OAuthApp(
        APP,
        store=oauth.FileOAuthStore(data_folder(), encryption_key=None),
        authorization_handler=sign_in,
        client_metadata_url=document,
        server_settings={url: settings},
        http_client_factory=lambda: httpx2.AsyncClient(transport=_ByHost(), trust_env=False),
    )
    return app.auth(url, user_id="local")


async def forget_sign_in(name: str, entry: McpEntry) -> None:
    """Delete a server's tokens, and ask their issuer to revoke them."""
    try:
        await auth_for(name, entry, lambda: None).delete_tokens()
    except oauth.OAuthError as error:
        raise UserError(f"Could not sign out of {name}: {error}") from None


class _ByHost(httpx2.AsyncBaseTransport):
    """Signing in visits several hosts, and each has its own proxy and certificates."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # It keeps no connection alive, so it needs no closing.
        transport = httpx2.AsyncHTTPTransport(**transport_settings(str(request.url)))
        return await transport.handle_async_request(request)
