"""`zeph-tui doctor`: what works on this machine, and a fix for each thing that does not."""
