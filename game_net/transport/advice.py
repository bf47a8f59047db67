"""Why a dial failed, in words that say what to do about it."""

import errno
import socket
import ssl
from http import HTTPStatus

from websockets.http11 import Response

from game_net.protocol.channel import Failure
from game_net.protocol.text import printable, without_queries

_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_NO_WEBSOCKETS = (HTTPStatus.NOT_IMPLEMENTED, HTTPStatus.HTTP_VERSION_NOT_SUPPORTED)


NOT_OURS = Failure("is not a game-net server", "Check the address and its port", hopeless=True)


def explain_response(response: Response) -> Failure:
    """For an answer that is not our server's handshake: its refusal, a proxy's, or a stranger's."""
    status, headers = response.status_code, response.headers
    if status == HTTPStatus.SWITCHING_PROTOCOLS:
        return NOT_OURS
    if 300 <= status < 400:  # following it would give the token to whoever wrote this answer
        target = _quoted("".join(headers.get_all("Location"))) or "another address"
        return Failure(
            f"redirects (HTTP {status}) to {target}", "If that is right, join there", True
        )
    is_passing = status in _PASSING or (status >= 500 and status not in _NO_WEBSOCKETS)
    if not is_passing and status not in _REFUSALS:
        return NOT_OURS._replace(cause=f"answered HTTP {status}, so it {NOT_OURS.cause}")
    is_plain = "text/plain" in "".join(headers.get_all("Content-Type"))
    said = bytes(response.body[:200]).decode(errors="replace") if is_plain else ""
    cause = f"answered HTTP {status}: {_quoted(said or response.reason_phrase)}"
    return Failure(cause, hopeless=not is_passing)


def scheme_advice(*, is_secure: bool, has_secret: bool) -> str:
    """What to check of the URL's scheme. Dropping TLS would send a secret in the clear."""
    if not is_secure:
        return "whether it needs wss://"
    return "that the server has a certificate" + ("" if has_secret else " (if not, use ws://)")


def explain_error(error: Exception, scheme: str) -> Failure:
    """`scheme` is the `scheme_advice` for this address."""
    if isinstance(error, socket.gaierror):
        advice = "Check the spelling and your network"
        return Failure("names an unknown host", advice, hopeless=error.errno != socket.EAI_AGAIN)
    if isinstance(error, ssl.SSLCertVerificationError):
        return Failure(
            f"has an untrusted certificate ({error.verify_message})",
            "Check this machine's date and its root certificates. For a certificate of your own, "
            "pass ssl=",
            hopeless=True,
        )
    if isinstance(error, ssl.SSLError) and error.reason in _NOT_TLS:
        return Failure("does not speak TLS", f"Check the port, and {scheme}", hopeless=True)
    if isinstance(error, ssl.SSLError):  # an alert, as while a certificate is being issued
        cause = f"broke off the TLS handshake ({error.reason})"
        return Failure(cause, "Check its name and its certificate")
    if isinstance(error, ConnectionRefusedError) or f"Errno {errno.ECONNREFUSED}]" in str(error):
        return Failure("refused the connection", "Check the port, and that the host is running")
    trouble = "did not answer" if isinstance(error, TimeoutError) else "cannot be reached"
    detail = f" ({error})" if str(error) else ""
    return Failure(trouble + detail, f"Check the address, the firewall, and {scheme}")


def _quoted(text: str) -> str:
    return printable(without_queries(text))
