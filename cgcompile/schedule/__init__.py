"""The schedule language, the lowering of each query to it, the offsets of its buffers, and its accuracy."""
