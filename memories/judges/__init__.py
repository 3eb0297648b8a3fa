"""Has a model judge how a newer memory bears on an older one. That runs in the background."""
