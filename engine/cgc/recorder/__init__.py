"""Run a Linux program under ptrace, an instruction at a time, and record what it does."""
