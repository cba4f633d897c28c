"""An evaluation as titled tables of text, which the terminal and the report both show."""
