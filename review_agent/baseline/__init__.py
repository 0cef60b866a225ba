"""Compare what the rules see at head with what they see at base."""
