"""Text, locks, logs and the task queue, which every app stands on."""
