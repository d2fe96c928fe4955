"""The instructor's Canvas or Moodle export. Start at `filling.Gradebook`.

sheet     a CSV file that keeps every byte but the cells that are set
exports   finds the students and the assignments in it
columns   which column takes which lessons
roster    which row is which student's
"""
