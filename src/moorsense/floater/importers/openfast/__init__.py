"""Read a floater from an OpenFAST deck of version 3.5 or 4. `deck.read_deck` puts the parts together."""
