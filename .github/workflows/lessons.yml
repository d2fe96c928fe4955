# For instructors: is every output of every lesson still what it should be?
# Add the folder of your own lessons to LESSONS.
name: Lessons

on: [push, pull_request]

permissions:
  contents: read

env:
  LESSONS: lessons docs/example

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - name: Compare each output with the stored one
        run: pytest --nbval ${{ env.LESSONS }}
      - name: Compare each value with its answer key
        run: jax4py check ${{ env.LESSONS }}
