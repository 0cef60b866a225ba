"""Run the flow rules on what a change reaches: the code that it touches, and the code that depends on that."""
