"""The environment variables that say where the services are and who asks."""

import os

_PREFIXES = ("AWS_", "CLOUDSDK_", "GOOGLE_", "GCE_", "HF_", "HUGGING_FACE_", "SSL_CERT_", "STORAGE_EMULATOR_")
_SUFFIXES = ("_PROXY", "_proxy", "NO_GCE_CHECK")


def settings() -> dict[str, str]:
    """Return all that are set. They hold secrets."""
    return {name: os.environ[name] for name in os.environ if name.startswith(_PREFIXES) or name.endswith(_SUFFIXES)}


def setting(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def endpoint_in(variable: str) -> str:
    """Emulators are often named without a scheme."""
    endpoint = setting(variable).rstrip("/")
    return f"http://{endpoint}" if endpoint and "://" not in endpoint else endpoint
