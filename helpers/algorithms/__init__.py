"""The methods, one a file. They take arrays, and neither read files nor draw."""
