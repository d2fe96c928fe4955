"""The run. Start at `batch.Batch`.

batch              turns submissions into jobs, and finished jobs into results
jobs               runs and marks one notebook
workers, cluster   spread the jobs over this machine's cores, or over Dask
resume             keeps each finished job, so that a stopped run carries on
scoring            weighs the verdicts, and picks the attempt that counts
"""
