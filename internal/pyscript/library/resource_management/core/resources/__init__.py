from resource_management.core.resources.accounts import Group, User
from resource_management.core.resources.packaging import Package
from resource_management.core.resources.system import Directory, Execute, File, Link
