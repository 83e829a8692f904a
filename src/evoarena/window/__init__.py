"""Windows: live training, watching a champion, and playing. They need the extra `window`."""
