import pytest

from game_net.client.urls import normalise_url


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("localhost:8765", "ws://localhost:8765"),
        ("ws:/localhost:9", "ws://localhost:9"),
        ("localhost", "ws://localhost:8765"),
        ("  WS://LocalHost : 9/Room/ \n", "ws://localhost:9/Room"),
        ("http://10.0.0.2:80/", "ws://10.0.0.2:80"),
        ('"https://example.org/a b?k=v#top"', "wss://example.org/a%20b?k=v"),
        ("example.org/caf%C3%A9", "ws://example.org:8765/caf%C3%A9"),
        ("bücher.example/café", "ws://xn--bcher-kva.example:8765/caf%C3%A9"),
        ("[::1]", "ws://[::1]:8765"),
        ("::1", "ws://[::1]:8765"),
        ("ws://[::1]:9/x", "ws://[::1]:9/x"),
    ],
)
def test_an_address_works_as_people_type_it(typed, meant):
    assert normalise_url(typed) == normalise_url(meant) == meant


@pytest.mark.parametrize(
    "typed", ["", "ftp://host", "host:port", "host:99999", "a b", "ws://me:hunter2@host", "[::1"]
)
def test_anything_else_is_one_line_with_an_example(typed):
    with pytest.raises(ValueError, match=r"^[^\n]*like ws://host:8765/room: [^\n]+$") as error:
        normalise_url(typed)
    assert "hunter2" not in str(error.value)
