"""The logs of Codex, which it calls rollouts."""
