from resource_management.libraries import functions
from resource_management.libraries.functions import check_process_status, default, format, is_empty
from resource_management.libraries.resources import PropertiesFile, TemplateConfig, XmlConfig
from resource_management.libraries.script import ConfigDictionary, Script, UnknownConfiguration
