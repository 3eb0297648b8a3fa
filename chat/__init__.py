"""Everything that reads or writes messages."""

from accounts import moved

moved.install()
