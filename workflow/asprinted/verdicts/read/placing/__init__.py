"""The figures of a pasted table, each given the address of ours or a reason why it has none."""
