"""The transforms. Each has a core that works on flat lists of arrays, and a face that takes trees.

Read them in this order: forward, reverse, vmap, jacobian, jit, static, emit, and the three on
custom rules. Then come programs within programs: bodies, checkpoint, cond, scan, while_loop.
"""
