"""What every part uses: arguments, messages, storage, text tables and workers."""
