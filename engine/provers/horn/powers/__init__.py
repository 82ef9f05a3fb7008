"""Resolution in a prime group, which searches with the kernel's own rules."""
