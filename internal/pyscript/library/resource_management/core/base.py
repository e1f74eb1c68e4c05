"""Packs import Fail from here too."""

from resource_management.core.exceptions import Fail
