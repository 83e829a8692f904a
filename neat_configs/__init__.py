"""One tuned neat-python config per task, and a general one."""
