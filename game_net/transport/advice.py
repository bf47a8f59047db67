"""Why a dial failed, in words that say what to do about it."""

import errno
import socket
import ssl
from http import HTTPStatus
from typing import NamedTuple

from websockets.http11 import Response

from game_net.protocol.text import printable, without_queries

_NOT_OURS = "is not a game-net server. Check the port, and that `game-net serve` runs there"
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_NO_WEBSOCKETS = (HTTPStatus.NOT_IMPLEMENTED, HTTPStatus.HTTP_VERSION_NOT_SUPPORTED)


class Failure(NamedTuple):
    cause: str
    """It follows the address in a sentence."""
    hopeless: bool


NOT_OURS = Failure(_NOT_OURS, hopeless=True)


def explain_response(response: Response) -> Failure:
    """For an answer that is not our server's handshake: its refusal, a proxy's, or a stranger's."""
    status, headers = response.status_code, response.headers
    if status == HTTPStatus.SWITCHING_PROTOCOLS:
        return NOT_OURS
    if 300 <= status < 400:  # following it would give the token to whoever wrote this answer
        target = _quoted("".join(headers.get_all("Location"))) or "another address"
        return Failure(f"redirects (HTTP {status}) to {target}. If that is right, join there", True)
    is_passing = status in _PASSING or (status >= 500 and status not in _NO_WEBSOCKETS)
    if not is_passing and status not in _REFUSALS:
        return Failure(f"answered HTTP {status}, so it {_NOT_OURS}", hopeless=True)
    is_plain = "text/plain" in "".join(headers.get_all("Content-Type"))
    said = bytes(response.body[:200]).decode(errors="replace") if is_plain else ""
    return Failure(
        f"answered HTTP {status}: {_quoted(said or response.reason_phrase)}", not is_passing
    )


def scheme_advice(*, is_secure: bool, has_secret: bool) -> str:
    """What to check of the URL's scheme. Dropping TLS would send a secret in the clear."""
    if not is_secure:
        return "whether it needs wss://"
    return "that the server has a certificate" + ("" if has_secret else " (if not, use ws://)")


def explain_error(error: Exception, scheme: str) -> Failure:
    """`scheme` is the `scheme_advice` for this address."""
    if isinstance(error, socket.gaierror):
        cause = "names an unknown host. Check the spelling and your network"
        return Failure(cause, hopeless=error.errno != socket.EAI_AGAIN)
    if isinstance(error, ssl.SSLCertVerificationError):
        return Failure(
            f"has an untrusted certificate ({error.verify_message}). Check this machine's date "
            "and its root certificates. For a certificate of your own, pass ssl=",
            hopeless=True,
        )
    if isinstance(error, ssl.SSLError) and error.reason in _NOT_TLS:
        return Failure(f"does not speak TLS. Check the port, and {scheme}", hopeless=True)
    if isinstance(error, ssl.SSLError):  # an alert, as while a certificate is being issued
        cause = f"broke off the TLS handshake ({error.reason}). Check its name and its certificate"
    elif isinstance(error, ConnectionRefusedError) or f"Errno {errno.ECONNREFUSED}]" in str(error):
        cause = "refused the connection. Check the port, and start the server (`game-net serve`)"
    else:
        trouble = "did not answer" if isinstance(error, TimeoutError) else "cannot be reached"
        detail = f" ({error})" if str(error) else ""
        cause = f"{trouble}{detail}. Check the address, the firewall, and {scheme}"
    return Failure(cause, hopeless=False)


def _quoted(text: str) -> str:
    return printable(without_queries(text))
