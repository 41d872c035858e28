"""A Stan program as text, as a typed tree, and as the terms that it adds to its target. Nothing here runs Stan.

Each module reads only what the ones before it made: includes, source, tree, switches, terms, dataflow, numbers,
generated, instrument, program.
"""
