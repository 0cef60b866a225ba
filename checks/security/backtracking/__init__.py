"""Find regular expressions on which Python's matcher takes more than linear time."""

from .analysis import Blowup, Mode, analyse

__all__ = ["Blowup", "Mode", "analyse"]
