"""Plays any agent on any env: compiled for our tasks, and through Gymnasium for all others."""
