"""Which words and phrases of a premise and a hypothesis correspond."""
