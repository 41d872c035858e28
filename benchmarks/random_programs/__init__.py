"""Random questions about Stan programs, with answers that are found without stanbf. See benchmarks/README.md."""
