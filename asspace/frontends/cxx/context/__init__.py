"""The state and the types that the rest of the front end shares, and the two interfaces between its parts."""
