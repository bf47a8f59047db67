"""Addresses as people type them."""

import ipaddress
import re
from urllib.parse import quote, unquote, urlsplit

from game_net.protocol.codes import is_code, tidy_code

DEFAULT_PORT = 8765
_SCHEMES = {"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}


def normalise_url(typed: str) -> str:
    """A `ws://` or `wss://` URL. An address with neither scheme nor port gets the default port."""
    if not isinstance(typed, str):
        raise TypeError(f"the URL must be text, such as 'localhost', not {type(typed).__name__}")
    text, _, query = typed.strip().strip("'\"<>").strip().partition("#")[0].partition("?")
    text = re.sub(r"(?i)^(wss?|https?)(:/|//)(?!/)", r"\1://", text)  # a slip of the finger
    scheme, has_scheme, rest = text.partition("://")
    if not has_scheme:
        scheme, rest = "ws", text
    site, slash, path = rest.partition("/")
    if is_code(text) and text[4:5] in "- ":
        raise ValueError(f"{text} is a room's code: put its server first, as in host:8765/{text}")
    is_link_to_page = scheme.lower().startswith("http") and not path and query.startswith("room=")
    if is_link_to_page:
        slash, (path, _, query) = "/", query.removeprefix("room=").partition("&")
    site = ":".join(part.strip() for part in site.split(":"))
    try:
        if scheme.strip().lower() not in _SCHEMES:
            raise ValueError("it must start with ws:// or wss://")
        if "@" in site:
            raise ValueError("pass token=... instead of a user and password")
        parts = urlsplit(f"//{f'[{site}]' if _is_ipv6(site) else site}{slash}{path}")
        host, port = parts.hostname, parts.port or (None if has_scheme else DEFAULT_PORT)
        if not host or " " in host or parts.port == 0:
            raise ValueError("it names no host and port")
        host = f"[{host}]" if ":" in host else host.encode("idna").decode()
    except ValueError as error:
        shown = without_query(typed).rpartition("@")[2]  # a query or a password is a secret
        raise ValueError(f"{shown!r} is not an address like ws://host:8765/room: {error}") from None
    room = quote(tidy_code(unquote(parts.path).strip("/ ")))
    address = f"{_SCHEMES[scheme.strip().lower()]}://{host}{f':{port}' if port else ''}"
    query = quote(query, safe="=&%+")
    return address + (f"/{room}" if room or query else "") + (f"?{query}" if query else "")


def room_url(url: str, room: str) -> str:
    """For another room of the same server."""
    return urlsplit(url)._replace(path=f"/{quote(room)}").geturl()


def without_query(url: str) -> str:
    """A URL for messages. Its query may hold a secret."""
    return url.partition("?")[0]


def _is_ipv6(site: str) -> bool:
    try:
        ipaddress.IPv6Address(site)
    except ValueError:
        return False
    return True
