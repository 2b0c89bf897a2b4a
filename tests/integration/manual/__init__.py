"""Runs the examples of README.md and docs/, taken from the pages themselves."""
