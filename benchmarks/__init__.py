"""Speed and accuracy measurements, and the fitting of the model's constants. See docs/benchmarks.md."""
