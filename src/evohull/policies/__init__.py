"""Rules in order, each with an action."""
