#!/usr/bin/env python
"""Django's commands, against the same database as `memoryhub serve`."""

import sys

from memoryhub.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]])
