"""The release's number, for parts that may not import the package's root."""

VERSION = "0.3.0"
