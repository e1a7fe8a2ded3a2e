"""What the front ends hand to the analyses."""
