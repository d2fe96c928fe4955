"""The answer keys of the six lessons, written with the same interface as any author's.

Every value is a NumPy formula worked out by hand. None comes from the engine.
"""
