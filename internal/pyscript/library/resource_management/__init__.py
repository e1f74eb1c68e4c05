"""Howdah's own small library for the scripts of Ambari-style services.

The check in internal/pyscript reads these sources to learn what the library offers. It knows a module's
top-level names, `__all__`, the members of classes, and the parameters of functions.
"""

# Scripts use these three without importing them, because Ambari's star import leaks them.
import os
import re
import sys

from resource_management import _failure
from resource_management.core import *
from resource_management.libraries import *

# A script can fail in its imports, before Script.execute() is there to say why.
sys.excepthook = _failure.excepthook
