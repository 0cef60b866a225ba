"""A team's settings: what they hold, and how they are read from the base side of a change."""

from review_agent.settings.loading import load_settings
from review_agent.settings.values import LlmSettings, Settings

__all__ = ["LlmSettings", "Settings", "load_settings"]
