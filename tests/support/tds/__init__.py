"""A TDS listener for tests: it answers the few statements of a load, and decodes or discards its bulk stream."""

from .listener import Listener, tls_context

__all__ = ["Listener", "tls_context"]
