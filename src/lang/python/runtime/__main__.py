"""Entry point of a test process. Standard input is a socket to fang."""

import sys

from _fang.driver import Driver

sys.exit(Driver.connect().run())
