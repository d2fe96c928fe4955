"""The run. Start at `batch.Batch`.

batch              turns submissions into jobs, and finished jobs into results
jobs, examiner     one notebook's grading as a value, and what does it
workers, cluster   spread the jobs over this machine's cores, or over Dask
resume             keeps each finished job, so that a stopped run carries on
scoring            weighs the verdicts, and picks the attempt that counts
"""
