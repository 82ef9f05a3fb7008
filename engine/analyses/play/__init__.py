"""Play the attacker by hand. `simulator.py` is the entry, and `data.py` has what it answers."""
