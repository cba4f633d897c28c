"""Decision trees on binned columns, compiled. A small fit cannot wait for a library's."""
