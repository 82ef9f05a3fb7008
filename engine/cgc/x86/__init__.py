"""What i386 and x86-64 instructions do, as far as a timeline needs to know."""
