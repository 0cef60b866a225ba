"""The model's half of a review: it words the plan and explains findings, and decides nothing. See docs/model.md."""
