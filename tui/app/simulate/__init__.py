"""The Simulate view, in which the user plays the attacker."""
