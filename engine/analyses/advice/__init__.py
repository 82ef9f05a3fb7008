"""What to say and to try where a query is not proved: edits that are tried out, and its plain form."""
