"""What is stored: champions, checkpoints and the run folder."""
