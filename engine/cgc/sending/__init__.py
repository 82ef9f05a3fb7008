"""What a program sends: where each byte came from, and which bytes are leaks."""
