"""Getting lessons to students: their own copies, stored outputs, new lessons and a static site."""
