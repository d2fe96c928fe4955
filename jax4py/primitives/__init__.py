"""The operations that traces see. All the rules of one primitive stand together.

A primitive trusts its caller: operands are arrays of one dtype, and axes are not negative.
`jax4py.numpy` is the layer that accepts what users write.
"""
