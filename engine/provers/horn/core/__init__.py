"""The core of resolution: syntactic unification and matching, indexes, subsumption, and the given-clause loop.

It knows no attacker, no sums and no queries. It keeps notes in the terms themselves, so one thread uses it at a time.
"""
