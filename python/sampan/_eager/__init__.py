"""Eager mode behind `sampan.ops`: the tensor type, the context of a thread, and saved state."""
