"""Compiling, threads, random numbers and time limits: what every search runs on."""
