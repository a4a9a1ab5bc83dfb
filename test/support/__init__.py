"""What test/run and test/lint do in Python."""
