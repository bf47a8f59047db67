"""The only I/O and the only locks: WebSockets on asyncio, and a thread to run them on."""
