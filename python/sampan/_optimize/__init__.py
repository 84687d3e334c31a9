"""`sampan.opt`, and the samples that it calibrates on."""
