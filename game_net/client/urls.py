"""Addresses as people type them."""

import ipaddress
import re
from urllib.parse import quote, unquote, urlsplit

DEFAULT_PORT = 8765
_SCHEMES = {"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}


def normalise_url(typed: str) -> str:
    """A `ws://` or `wss://` URL. An address with neither scheme nor port gets the default port."""
    if not isinstance(typed, str):
        raise TypeError(f"the URL must be text, such as 'localhost:8765', not {typed!r}")
    text = typed.strip().strip("'\"<>").strip()
    text = re.sub(r"(?i)^(wss?|https?)(:/|//)(?!/)", r"\1://", text)  # a slip of the finger
    scheme, has_scheme, rest = text.partition("://")
    if not has_scheme:
        scheme, rest = "ws", text
    place, slash, path = rest.partition("/")
    place = ":".join(part.strip() for part in place.split(":"))
    try:
        if scheme.strip().lower() not in _SCHEMES:
            raise ValueError("it must start with ws:// or wss://")
        parts = urlsplit(f"//{f'[{place}]' if _is_ipv6(place) else place}{slash}{path}")
        host, port = parts.hostname, parts.port or (None if has_scheme else DEFAULT_PORT)
        if not host or " " in host or parts.port == 0:
            raise ValueError("it names no host and port")
        if parts.username is not None:
            raise ValueError("pass token=... instead of a user and password")
        host = f"[{host}]" if ":" in host else host.encode("idna").decode()
    except ValueError as error:
        shown = typed.rpartition("@")[2]
        raise ValueError(f"{shown!r} is not an address like ws://host:8765/room: {error}") from None
    room = quote(unquote(parts.path).strip("/ "))
    address = f"{_SCHEMES[scheme.strip().lower()]}://{host}{f':{port}' if port else ''}"
    query = quote(parts.query, safe="=&%+")
    return address + (f"/{room}" if room or query else "") + (f"?{query}" if query else "")


def _is_ipv6(place: str) -> bool:
    try:
        ipaddress.IPv6Address(place)
    except ValueError:
        return False
    return True
