"""Fits as files and pickles, in this format and every earlier one."""
