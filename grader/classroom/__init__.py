"""Grading a class: from the download that an instructor has to the files that they upload.

intake/       what comes in: a zip or a folder becomes each student's submissions
grading/      the run: each submission becomes a result
reports/      what goes out: grades.csv, the feedback pages and the class page
gradebook/    the instructor's own export, filled in
gradescope/   the same run, as an autograder
demo/         a made-up class

`results` holds what passes from one step to the next.
"""
