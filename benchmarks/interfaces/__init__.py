"""Every feature through each interface that has it. `rows` lists them, and `table` runs them."""
