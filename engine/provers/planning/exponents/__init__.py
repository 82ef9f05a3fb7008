"""The attacker's arithmetic in a group of prime order. Only a model with such a group imports it."""
