"""Render a review as text, JSON, Markdown, HTML or SARIF."""
