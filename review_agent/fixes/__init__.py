"""Write fixes for findings, and check them before anyone sees them. See docs/fixes.md."""
