"""Puts a finished review on a pull request and on a runner. It is the only layer that writes to GitHub."""
