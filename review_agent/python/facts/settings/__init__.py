"""The settings of the reviewed application, as they stand where it is deployed."""

from review_agent.python.facts.settings.evaluation import Setting
from review_agent.python.facts.settings.literals import UNKNOWN_VALUE
from review_agent.python.facts.settings.table import Configuration, Settings, SettingsSource

__all__ = ["UNKNOWN_VALUE", "Configuration", "Setting", "Settings", "SettingsSource"]
