"""Which terms of a program are its prior, what that prior integrates to, and what the other terms score.

`check.py` runs the steps in order. Each hands a record to the next, and none looks back:

1. `running.run`: which terms run under these data.
2. `roles`: prior, likelihood or in doubt, each by a named rule.
3. `running.bounds`: whose the bounds are that come from data.
4. `choice`: settles the doubts, or asks. It gets the `integral` of the prior under each reading that is left.
5. `reading`: all of that, in words.
6. `improper` and `scored`: what `compare` needs to know.
"""
