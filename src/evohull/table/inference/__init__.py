"""What a column of text holds, and how it writes its numbers and dates."""
