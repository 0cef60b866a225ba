"""Plan-and-execute beside a ReAct reviewer, on the same change. See docs/compare.md."""
