"""The Gradescope autograder: `bundle` writes the zip, and `autograder` is what it runs there."""
