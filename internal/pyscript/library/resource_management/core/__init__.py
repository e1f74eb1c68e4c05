from resource_management.core import base, shell
from resource_management.core.environment import Environment
from resource_management.core.exceptions import *
from resource_management.core.logger import Logger
from resource_management.core.resources import *
from resource_management.core.shell import as_sudo, as_user, call, checked_call, quote_bash_args
from resource_management.core.source import InlineTemplate, Source, StaticFile, Template
