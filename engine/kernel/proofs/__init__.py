"""The check of proofs: a translation of the model, and the rules that `docs/kernel.md` states and argues."""
