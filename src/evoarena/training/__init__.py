"""Joins harness and optimizer into a run."""
