"""What every part uses: arguments, messages, progress and workers."""
