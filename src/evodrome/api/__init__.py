"""The Python interface. `evodrome` re-exports it, and the command line is a layer over it."""
