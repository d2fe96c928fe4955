"""What goes out. Start at `writing.write_reports`.

grades     the rows of grades.csv
overview   how the class did
pages      the feedback pages and the class page, from `templates/`
outbox     puts files in the results folder without losing any of the instructor's
"""
