"""Jinja2 templates for reports and prompts."""
