"""The limits that sizes.pxd states."""
