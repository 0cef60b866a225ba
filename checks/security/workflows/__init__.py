"""Read GitHub workflows and composite actions."""
