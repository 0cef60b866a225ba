"""What is known of the project as a whole. Each fact is worked out lazily and shared by all rules."""
