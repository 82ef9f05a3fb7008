"""The verifier proper. It returns data, never prints, and never imports the interface."""

from elench.engine import compilation

VERSION = "0.1.0"

compilation.choose()
