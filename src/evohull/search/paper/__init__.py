"""CH-MOGP and its seven rivals as published: their operators and their generation loop."""
