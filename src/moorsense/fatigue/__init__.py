"""From tension to the life that it uses."""
