"""`eigenlab check`: run the checker on the functions that notebooks define.

`grade` reads each notebook, and `lessons` lists its exercises. `processes` starts a `worker`, which
runs only those `statements` that `dependencies` selects. `output` writes the table and the CSV.
"""
