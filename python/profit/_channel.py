"""How a client reaches its server."""

from ipaddress import IPv6Address, ip_address
from os import PathLike
from pathlib import Path
from urllib.parse import urlsplit

import grpc

File = str | PathLike[str]

OPTIONS = [
    # Pings find a connection that has died silently, and a server that is back is noticed within a second.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # A stored tick comes with all its fills, however many they are.
    ("grpc.max_receive_message_length", -1),
]


def _is_loopback(target: str) -> bool:
    """Any name but `localhost` could be made to stand for another address, so none is looked up."""
    host = urlsplit(f"//{target}").hostname or ""
    if any(mark in target for mark in "@/,"):
        return False
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return (isinstance(address, IPv6Address) and address.ipv4_mapped or address).is_loopback


def open_channel(
    address: str, ca: File | None, cert: File | None, key: File | None, *, must_be_private: bool
) -> grpc.Channel:
    """Refuses plain text beyond this machine if the traffic `must_be_private`."""
    scheme, _, target = address.removesuffix("/").rpartition("://")
    if scheme.lower() not in ("", "http", "https"):
        raise ValueError(f"address: {scheme!r} is an unknown scheme; use https:// for TLS, or http:// for plain text")
    if scheme.lower() == "https" or ca or cert:
        files = [Path(file).read_bytes() if file else None for file in (ca, key, cert)]
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(*files), OPTIONS)
    if target.startswith("unix:") or _is_loopback(target):
        # gRPC would otherwise send even this through the proxy that `http_proxy` names.
        return grpc.insecure_channel(target, [*OPTIONS, ("grpc.enable_http_proxy", 0)])
    if must_be_private:
        raise ValueError(
            f"token: it would reach {target} in plain text; use https://, or allow_plaintext=True if the network "
            "encrypts it"
        )
    return grpc.insecure_channel(target, OPTIONS)
