"""The classes that users hold. They check arguments, and call the parts that compute."""
