"""The part of fang that runs inside the tests' process. Standard library only, Python 3.9+."""
