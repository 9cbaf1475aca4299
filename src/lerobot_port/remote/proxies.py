"""Which proxy leads to a host, by the variables that curl reads."""

import ipaddress
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit
from urllib.request import getproxies

from lerobot_port.errors import SourceError

_KINDS = ("http", "https", "socks5", "socks5h")


@lru_cache(maxsize=256)
def proxy_for(scheme: str, host: str, port: int | None) -> str | None:
    proxies = getproxies()
    name = scheme if proxies.get(scheme) else "all"
    exempt = proxies.get("no", "").lower().replace(",", " ").split()
    if not (proxy := proxies.get(name, "").strip()) or any(_covers(rule, host.lower(), port) for rule in exempt):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    with suppress(ValueError):
        url = urlsplit(proxy)
        kind = "socks5" if url.scheme == "socks" else url.scheme
        if kind in _KINDS and url.hostname and url.port != 0:
            return f"{kind}://{url.netloc}{':1080' if url.port is None and kind.startswith('socks') else ''}"
    raise SourceError(
        f"{name.upper()}_PROXY names no proxy that can be used.",
        f"Write it as KIND://HOST:PORT, where KIND is one of {', '.join(_KINDS)}; or unset it.",
    )


def _covers(rule: str, host: str, port: int | None) -> bool:
    """Return whether an entry of NO_PROXY, which is a domain, an address or a range of addresses, covers the host."""
    rule = rule.rpartition("://")[2].rstrip("/")
    if rule.count(":") == 1 or "]:" in rule:
        rule = rule.removesuffix(f":{port}")
    rule = rule.replace("[", "").replace("]", "")
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(rule, strict=False)
    return rule == "*" or f".{host}".endswith(f".{rule.lstrip('*.')}")
