"""Grading a class: from the download that an instructor has to the files that they upload."""
