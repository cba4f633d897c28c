"""What a fit leaves behind, whichever the learner: its protocol, its file, and scoring a file."""
