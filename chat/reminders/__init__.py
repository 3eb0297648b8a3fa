"""Reminders and scheduled prompts: when they fall due, and how their owner is told."""
