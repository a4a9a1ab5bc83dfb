"""What the commands in test/ do in Python, and what the test modules share."""
