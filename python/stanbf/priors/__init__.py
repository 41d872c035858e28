"""Which terms of a program are its prior, what that prior integrates to, and what the other terms score.

`check.py` runs the steps in order. Each hands a record to the next, and none looks back:

1. `run`: which terms run under these data.
2. `roles`: prior, likelihood or in doubt, each by one of the `rules`.
3. `bounds`: whose the bounds are that come from data.
4. `choice`: settles the doubts, or asks. It gets the `constant` of each reading that is left.
5. `scoring`: what the likelihood scores, for `compare`.
6. `reading`: all of that, in words.
"""
