from resource_management.libraries.script.config_dictionary import UnknownConfiguration

__all__ = ["is_empty"]


def is_empty(var: object) -> bool:
    """Tells whether the value came from a key that the configuration lacks."""
    return isinstance(var, UnknownConfiguration)
