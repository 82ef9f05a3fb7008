"""The algebra behind `rules/arithmetic.lp`. Only a model with a group of prime order imports it."""
