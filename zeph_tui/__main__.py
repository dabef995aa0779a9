import sys

from zeph_tui.cli import main

sys.exit(main())
