"""Run zeph-tui from the checkout. Arguments are passed on."""

import sys

from environment import run_in_environment

sys.exit(run_in_environment([], "-P", "-m", "zeph_tui", *sys.argv[1:]))
