"""Find credentials in text of any language, and judge whether they are real."""
