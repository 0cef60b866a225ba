"""What Python code means: its syntax, its names across files, its data flow, and facts about the project."""
