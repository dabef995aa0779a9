"""Run the tests. Arguments go to pytest, with paths read from the top of the checkout."""

import os
import sys

from environment import ROOT, run_in_environment

ON_EVERY_CORE = ["--numprocesses", "logical", "--dist", "worksteal"]

os.chdir(ROOT)
sys.exit(run_in_environment(["dev"], "-m", "pytest", *sys.argv[1:] or ON_EVERY_CORE))
