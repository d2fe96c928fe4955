"""What runs in the student's kernel: prediction boxes, verdicts, exercises and the journal."""
