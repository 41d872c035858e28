"""`stanbf formula`: from a formula and a table to Stan programs, and to the Bayes factor of each term.

| File | Step |
|---|---|
| `syntax` | The formula's terms. `variables` reads each name or transform in it |
| `rows` | Their values in the table's complete rows. `outcome` checks the outcome against one of the `families` |
| `design` | The columns of each term |
| `distributions` | A prior distribution. `stated` reads those that the user gives |
| `regression` | The model and its parameters. `specification` puts it together, with the default priors |
| `program` | The model as a Stan program and its data. `identifiers` gives Stan names to the user's |
| `questions` | What is tested, and the model without it |
| `command` | The fits. `widths` and `predictive` show what the priors do, and `project` writes the files |
| `result` | The answer, which `words` and `figures` show |
"""
