"""Why a server failed, in words that follow its name."""

import httpx2
from mcp import MCPError
from mcp.client import oauth
from pydantic import ValidationError

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.text import one_line


def innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError) and isinstance(error.__cause__, httpx2.HTTPError):
        return error.__cause__
    return error


def cause_of(error: BaseException, server: str) -> str:
    error = innermost(error)
    said = one_line(str(error), 2_000).rstrip(".") or type(error).__name__
    match error:
        case oauth.AuthorizationRequiredError():
            return f"needs you to sign in. In the app, run /mcp login {server}."
        case oauth.PreRegistrationRequiredError():
            return (
                f"takes only registered clients. Register one with {error.issuer}, with the "
                f"redirect {error.redirect_uri}, and set client_id and issuer in its entry."
            )
        case oauth.OAuthError():
            return f"could not be signed in to: {said}."
        case UserError() | ProviderError():
            return f"cannot be started: {said}."
        case httpx2.HTTPError():
            return f"cannot be reached: {said}."
        case OSError(filename=str(command)):
            return f"cannot be started: {command}: {error.strerror}. Check its command."
        case ValidationError():
            return f"sent an answer that is not valid MCP: {error.errors()[0]['msg']}."
    return f"gave an error: {said}."
