"""Files and data frames, as typed and cleaned columns."""
