"""Making huggingface_hub's own client fit for any proxy setting, and for a server that falls silent."""

from functools import cache
from typing import Any

from huggingface_hub import get_session, set_client_factory
from huggingface_hub.utils import httpx

from .proxies import proxy_for

_SILENCE_S = 30.0


def prepare_hub_client() -> None:
    """Call this before huggingface_hub is asked anything. Its client is replaced only if it cannot be made."""
    try:
        client = get_session()
    except (httpx.InvalidURL, ValueError, ImportError):  # httpx refuses `fd00::/8` and `[::1]` in NO_PROXY
        set_client_factory(_client)
        client = get_session()
    if _time_listings not in client.event_hooks["request"]:
        client.event_hooks["request"].append(_time_listings)


def _time_listings(request: Any) -> None:
    """huggingface_hub would wait for ever for a page of a listing."""
    if request.method == "GET" and "/tree" in request.url.path and not any(request.extensions["timeout"].values()):
        request.extensions["timeout"] = httpx.Timeout(_SILENCE_S).as_dict()


def _client() -> Any:
    from huggingface_hub.utils._http import hf_request_event_hook

    through = cache(lambda proxy: httpx.HTTPTransport(proxy=proxy))

    class ByHost(httpx.BaseTransport):
        def handle_request(self, request: Any) -> Any:
            url = request.url
            port = url.port or (443 if url.scheme == "https" else 80)
            return through(proxy_for(url.scheme, url.host, port)).handle_request(request)

    hooks = {"request": [hf_request_event_hook]}
    return httpx.Client(transport=ByHost(), event_hooks=hooks, follow_redirects=True, timeout=None)
