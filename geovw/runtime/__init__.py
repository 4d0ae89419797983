"""What every other package stands on: safe writes, threads, compiled code and saved arrays."""
